"""Wrong transcripts and dropped text, under default settings."""

import shutil

import pytest

from corpusmill.formats.decision_file import add_decision
from corpusmill.formats.decisions import Decision
from corpusmill.formats.rejections import read_rejections
from corpusmill.tokenizers import CharTokenizer
from tests.speech.datasets.reading import cuts_of, summary_of
from tests.speech.export.exporting import lines_of
from tests.support import Project
from tests.workflow.corpus import DEMO, add_utterance, small_project

WRONG = "Zebras quickly vex the jumping foxes with ψ"


def test_a_suspect_transcript_teaches_nothing_whatever_the_target_and_stays_in_test(tmp_path):
    project = small_project(tmp_path, text=False)
    (tmp_path / "audio/cori/cori-02.txt").write_text(WRONG, "utf-8")
    said = (tmp_path / "audio/cori/cori-01.txt").read_text()
    (tmp_path / "audio/cori/cori-01.txt").write_text(f"Ω1: {said} [ж]", "utf-8")
    for name in ("john-07", "john-08"):
        add_utterance(tmp_path / "held", DEMO / f"speech/john/{name}.opus")
    (tmp_path / "held/audio/john/john-08.txt").write_text(WRONG, "utf-8")
    project.settings["speech"]["corpora"]["held"] = {"path": "held/audio", "split": "test"}
    project.settings["speech"]["export"] = {"formats": ["lhotse"]}
    project.settings["text"] = {"corpora": {"said": {"format": "transcripts"}}}

    def learned():
        project.build("tokenizers", "vocab")
        [lines] = project.results.glob("text/said/shards/*/spoken.txt")
        letters = CharTokenizer.load(project.results / "tokenizers/char").vocab_dict
        return set("ψωж") & set(letters), set("ψΩж") & set(lines.read_text("utf-8"))

    assert learned() == (set(), set())
    project.build("datasets")
    assert len(cuts_of(project)) == 7 and "cori-02" not in cuts_of(project)
    assert cuts_of(project, "cuts_test").keys() == {"john-07", "john-08"}
    assert summary_of(project)["suspects"] == {"train": [], "test": ["john-08"]}

    project.settings["speech"]["align"]["drop_suspect"] = False
    assert learned() == ({"ψ"}, {"ψ"})


def test_transcripts_whose_speech_is_not_built_lose_their_labels_and_notes(tmp_path):
    add_utterance(tmp_path, DEMO / "speech/john/john-01.opus")
    (tmp_path / "audio/john/john-01.txt").write_text("A: Yes [laughs]\nB: no")
    corpora = {"said": {"path": "audio", "format": "transcripts"}}
    project = Project(tmp_path, {"text": {"corpora": corpora}, "tokenizers": {"kinds": ["char"]}})
    project.build("tokenizers")
    letters = CharTokenizer.load(project.results / "tokenizers/char").vocab_dict
    assert {letter for letter in letters if letter.isalpha()} == set("yesno")


def test_dropped_text_takes_no_audio_from_its_neighbours(shared, tmp_path):
    (tmp_path / "audio").mkdir()
    for file in shared.glob("data/readings/udhr-english.*"):
        shutil.copyfile(file, tmp_path / "audio" / file.name)
    project = Project(tmp_path, {"speech": {"corpora": {"c": {"path": "audio"}}}})
    own, transcript = project.results / "speech/c", tmp_path / "audio/udhr-english.txt"

    def timings():
        project.build("words")
        return [word for line in lines_of(own / "words.jsonl") for word in line["words"]]

    right, text = timings(), transcript.read_text("utf-8")
    aligner = shutil.copytree(project.results / "speech/aligner", tmp_path / "aligner")
    project.settings["speech"]["align"] = {"model": str(aligner)}
    # Nobody says this, and its end fits the audio of the words before it.
    unspoken = "Nobody may be seized or kept unless protected by the rule of law,"
    transcript.write_text(text.replace("rule of law,", f"rule of lore, {unspoken}"), "utf-8")
    spoken = "Now, therefore, The General Assembly,"
    for words in (unspoken, spoken):
        add_decision(project.results, Decision("c", "udhr-english", "drop", "", words, "1 of 1"))
    first = [word["word"] for word in right].index("Now,")
    lost, right[first : first + 5] = right[first : first + 5], []

    assert [w["end"] for w in timings()] == pytest.approx([w["end"] for w in right], abs=0.2)
    rows = [row.detail.split() for row in read_rejections(own / "rejected.tsv")]
    heard_s = [float(row[n]) for row in rows if row[-1] in spoken for n in (0, 2)]
    assert (min(heard_s), max(heard_s)) == pytest.approx(
        (lost[0]["start"], lost[-1]["end"]), abs=0.5
    )

"""Random corpora, splits, decisions and config changes never put a wrong thing into `train`.

Every training output is opened as its consumer opens it, and compared with what the test itself
works out from the corpus that it made and from the timings.
"""

import csv
import hashlib
import random
import shutil
from collections import Counter
from pathlib import Path

import kaldiio
import numpy as np
import pytest
import soundfile
from lhotse import CutSet

from corpusmill.formats.decision_file import add_decision
from corpusmill.formats.decisions import Decision, letters_of, occurrences
from corpusmill.tokenizers import CharTokenizer
from tests.speech.datasets.reading import cuts_of, load_huggingface
from tests.speech.export.exporting import lines_of, table_of
from tests.support import Project
from tests.workflow.corpus import DEMO, small_project

LABEL, NOTE = "Ω1:", "[жж]"
SPOILED = "Zebras quickly vex {} jumping foxes with ψ"
CHANGES = [
    {"filter": {"min_duration_s": 2.6}},
    {"filter": {"max_duration_s": 3.4}},
    {"split": {"dev": 0.15, "test": 0.15, "by": "recording"}},
    {"split": {"test": 0.3, "by": "recording"}},
    {"normalize": {"case": "upper"}},
    {"egs": {"shuffle": True}},
    {"shard_size": 8},
]


@pytest.fixture(scope="module")
def aligner(tmp_path_factory):
    project = small_project(tmp_path_factory.mktemp("aligner"), text=False)
    project.build(str(project.results / "speech/aligner"))
    return str(project.results / "speech/aligner")


def make_project(folder: Path, aligner: str, draw: random.Random) -> Project:
    """Corpus `a` has clips and a long recording. Corpus `b` is held out, and copies some of `a`."""
    files = draw.sample(sorted(DEMO.glob("speech/[cj]*/*.opus")), 20)
    for number, audio in enumerate(files[:14]):
        text = audio.with_suffix(".txt").read_text().strip()
        text = draw.choice([text, f"{LABEL} {text}", f"{text} {NOTE}"])
        places = [f"a/{audio.parent.name}/u{number}"] * (number < 12)
        for place in places + [f"b/{audio.parent.name}/t{number}"] * (number >= 10):
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(audio, folder / f"{place}.opus")
            spoiled = SPOILED.format(place.replace("/", " ")[2:6])
            (folder / f"{place}.txt").write_text(spoiled if number in (0, 1, 13) else text, "utf-8")
    sounds = [soundfile.read(file) for file in files[14:]]
    (folder / "a/both").mkdir()
    sound = np.concatenate([np.r_[samples, np.zeros(rate // 2)] for samples, rate in sounds])
    soundfile.write(folder / "a/both/long.flac", np.c_[sound, sound], sounds[0][1])
    texts = (file.with_suffix(".txt").read_text().strip() for file in files[14:])
    (folder / "a/both/long.txt").write_text(" ".join(texts))
    speech = {
        "corpora": {"a": {"path": "a"}, "b": {"path": "b", "split": draw.choice(["dev", "test"])}},
        "align": {"model": aligner},
        "segments": {"max_s": 6},
        "export": {"formats": ["lhotse", "huggingface", "ljspeech"], "sample_rate": 8000},
    }
    tokenizers = {"kinds": ["char", "sentencepiece"], "vocab_size": 80}
    return Project(folder, {"speech": speech, "tokenizers": tokenizers})


def text_of(line: dict) -> str:
    return " ".join(word["word"] for word in line["words"])


def drop(project: Project, line: dict) -> None:
    """The long recording's sentences all differ, so a segment's words occur once."""
    place = ""
    if line["id"] != line["utterance"]:
        whole = Path(line["audio"]).with_suffix(".txt").read_text()
        place = f"1 of {len(occurrences(text_of(line), whole))}"
    add_decision(
        project.results, Decision("a", line["source_id"], "drop", "", text_of(line), place)
    )


def content_of(audio: str) -> str:
    return hashlib.sha256(Path(audio).read_bytes()).hexdigest()


def expected(project: Project, lines: list[dict], causes: Counter) -> dict[str, str]:
    """The text of each id that `train` should have."""
    speech = project.settings["speech"]
    held_out = {content_of(line["audio"]) for line in lines if line["split"] != "train"}
    held_out |= set(map(content_of, project.folder.glob("b/*/*.opus")))
    bounds, texts = speech.get("filter", {}), {}
    for line in (line for line in lines if line["split"] == "train"):
        length_s = line["end"] - line["start"]
        faults = {
            "suspect": line["suspect"],
            "held out": content_of(line["audio"]) in held_out,
            "filtered": not bounds.get("min_duration_s", 0)
            <= length_s
            <= bounds.get("max_duration_s", 99),
        }
        causes.update(cause for cause, applies in faults.items() if applies)
        if not any(faults.values()):
            said = " ".join(word for word in text_of(line).split() if word not in (LABEL, NOTE))
            texts[line["id"]] = said.upper() if "normalize" in speech else said
    return texts


def texts_in_train(project: Project) -> dict[str, dict[str, str]]:
    own, datasets = project.results / "speech/a", project.results / "datasets"
    with (datasets / "ljspeech/metadata.csv").open(encoding="utf-8") as file:
        piper = {row[0]: row[-1] for row in csv.reader(file, delimiter="|")}
    speakers = table_of(own / "kaldi/utt2spk")
    return {
        "cuts": {c.id: c.supervisions[0].text for c in CutSet.from_file(own / "cuts.jsonl.gz")},
        "kaldi": {
            key.removeprefix(f"{speakers[key]}+"): text
            for key, text in table_of(own / "kaldi/text").items()
        },
        "nemo": {line["id"]: line["text"] for line in lines_of(own / "nemo.jsonl")},
        "lhotse": {id: cut.supervisions[0].text for id, cut in cuts_of(project).items()},
        "huggingface": {row["id"]: row["text"] for row in load_huggingface(project)["train"]},
        "ljspeech": piper,
    }


def check_frames(project: Project, lines: list[dict], texts: dict, dropped: list[dict]) -> None:
    own, trained = project.results / "speech/a", [line for line in lines if line["id"] in texts]
    partial = {line["utterance"] for line in lines + dropped if line["id"] not in texts}
    utterances = {line["utterance"] for line in trained}
    assert set(kaldiio.load_scp(str(own / "ali.scp"))) == utterances - partial
    keys = [key.rpartition("-") for key in table_of(own / "egs.scp")]
    assert {utterance for utterance, _, _ in keys} == utterances
    for utterance, _, frame in (key for key in keys if key[0] in partial):
        at_s = (int(frame) + 0.5) / 100
        spans = [(one["start"], one["end"]) for one in trained if one["utterance"] == utterance]
        assert any(start <= at_s <= end for start, end in spans)
        for line in (line for line in dropped if line["utterance"] == utterance):
            assert not line["words"][0]["end"] < at_s < line["words"][-1]["start"]


def check(project: Project, dropped: list[dict], causes: Counter) -> list[dict]:
    lines = lines_of(project.results / "speech/a/words.jsonl")
    texts = expected(project, lines, causes)
    assert texts and not any("ψ" in text.lower() for text in texts.values())
    for line in (line for line in dropped if line["id"] != line["utterance"]):
        own = (text_of(other) for other in lines if other["utterance"] == line["utterance"])
        assert letters_of(text_of(line)) not in letters_of("".join(own))
    assert texts.keys().isdisjoint(line["id"] for line in dropped)
    for output, found in texts_in_train(project).items():
        assert found == texts, output
    check_frames(project, lines, texts, dropped)
    learned = (project.results / "datasets/lang_bpe/transcript_words.txt").read_text("utf-8")
    assert sorted(learned.splitlines()) == sorted(texts.values())
    characters = CharTokenizer.load(project.results / "tokenizers/char")
    assert characters.vocab_dict.keys() == CharTokenizer([*texts.values()]).vocab_dict.keys()

    held_out = lines + lines_of(project.results / "speech/b/words.jsonl")
    for split in {line["split"] for line in held_out} - {"train"}:
        whole = {line["id"] for line in held_out if line["split"] == split}
        assert cuts_of(project, f"cuts_{split}").keys() == whole
    return lines


@pytest.mark.parametrize("seed", range(3))
def test_train_has_no_held_out_audio_wrong_transcript_label_or_note(aligner, tmp_path, seed):
    draw, dropped, causes = random.Random(seed), [], Counter()
    project = make_project(tmp_path, aligner, draw)
    for change in [{}, *(CHANGES[n] | CHANGES[(n + 3) % 7] for n in draw.sample(range(7), 2))]:
        project.settings["speech"] |= change
        project.build("words", "egs", "datasets", "tokenizers")
        lines = check(project, dropped, causes)
        for is_segment in (True, False):
            alike = [line for line in lines if (line["id"] != line["utterance"]) == is_segment]
            dropped.append(draw.choice(alike))
            drop(project, dropped[-1])
    assert causes["suspect"] and causes["held out"]

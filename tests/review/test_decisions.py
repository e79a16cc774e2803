"""The file of decisions, and what a build makes of it."""

import gzip
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from corpusmill.config.load import load_config
from corpusmill.config.speech.segments import SegmentSettings
from corpusmill.corpora.corrections import fitting
from corpusmill.corpora.decisions.revision import Revision
from corpusmill.corpora.planner import make_plan
from corpusmill.errors import UserError
from corpusmill.formats.alignments import Alignment, Word
from corpusmill.formats.decision_file import add_decision, read_decisions, remove_decision
from corpusmill.formats.decisions import FILE, Decision, audio_mark, text_mark
from corpusmill.formats.rejections import DROPPED, check_rejected_share, read_rejections
from corpusmill.formats.transcripts import read_resolution, read_transcripts
from corpusmill.records import Clip, Correction, Rejection, Utterance, Verdict
from corpusmill.speech.segments.cut import _words_at
from corpusmill.speech.segments.parts import parts_of
from corpusmill.speech.segments.verdicts import VerdictFilter
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import scan
from tests.report.reporting import noise, piece
from tests.support import ROOT, Project

HEADER = "corpus\tid\tdecision\tNew text\n"


def typed(folder, text, encoding="utf-8"):
    (folder / FILE).parent.mkdir(exist_ok=True)
    (folder / FILE).write_bytes(text.encode(encoding))
    return folder


def test_formulas_quotes_and_tabs_come_back_as_text(tmp_path):
    decision = Decision("c", "=1+1\tx", "retype", '"Hi," she said', "-5 degrees")
    add_decision(tmp_path, decision)
    assert read_decisions(tmp_path) == [decision]
    last = (tmp_path / FILE).read_text().splitlines()[-1]
    assert "'=1+1" in last and "\t'-5 degrees" in last


def test_a_persons_own_lines_and_columns_stay(tmp_path):
    own = "\ufeff# mine\r\nID\tCorpus\tDecision\tnote\r\n\t\t\t\r\n"
    own += "a \tc\tDrop\ttoo noisy\r\nb\tc\tkeep"
    added = Decision("c", "d", "retype", "new words", "old words")
    add_decision(typed(tmp_path, own), added)
    assert read_decisions(tmp_path) == [
        Decision("c", "a", "drop"),
        Decision("c", "b", "keep"),
        added,
    ]
    remove_decision(tmp_path, added)
    lines = (tmp_path / FILE).read_text().splitlines()
    assert (lines[0], *lines[3:]) == ("# mine", "a \tc\tDrop\ttoo noisy", "b\tc\tkeep")


def test_writers_at_once_lose_nothing(tmp_path):
    decisions = [Decision("c", str(number), "keep") for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda decision: add_decision(tmp_path, decision), decisions))
    assert set(read_decisions(tmp_path)) == set(decisions)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("corpus,id,decision\nc,a,drop\n", ":1: the header lacks `corpus`"),
        (f"{HEADER}c\ta\tdelete\n", ":2: the decision is 'delete'"),
        (f"{HEADER}c\ta\tretype\n", ":2: a retyped utterance needs"),
        (f"{HEADER}c\ta\tkeep\tnew words\n", ":2: it has `new_text`"),
        (f'{HEADER}c\ta\tretype\t"Hi," she said\n', ':2: a cell that starts with "'),
        (f"{HEADER}c\ta\tretype\tone\ttwo\n", ":2: it has more cells"),
        ("corpus\tid\tdecision\ttext\tplace\nc\ta\tdrop\tyes\t3 of 2\n", ":2: a segment needs"),
        (f"{HEADER}c\ta\tretype\tcafé\n", "is not UTF-8"),
        ("# corpusmill decisions, format 2\n", "Upgrade corpusmill"),
    ],
)
def test_a_line_that_cannot_be_read_is_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read_decisions(typed(tmp_path, text, "cp1252"))


def revised(text, *steps, seen=None):
    """Each step is a decision, a segment's words, its place and any new text."""
    mark = text_mark(seen or " ".join(text.split()))
    decisions = [
        Decision("c", "a", kind, "".join(new), words, place, transcript=mark)
        for kind, words, place, *new in steps
    ]
    revision = Revision(text, decisions)
    return None if revision.refused else revision


def test_repeated_segments_are_told_apart_while_others_are_retyped():
    revision = revised(
        "yes no yes yes",
        ("retype", "yes", "1 of 3", "oh well no"),
        ("retype", "no", "1 of 1", "yes"),
        ("drop", "yes", "2 of 3"),
        ("retype", "yes", "1 of 3", "oh no"),
        ("keep", "yes", "1 of 3"),
    )
    assert revision.text == "oh no yes yes yes"
    assert revision.verdicts == [Verdict(True, 0, 4), Verdict(False, 7, 10)]


def test_a_segments_decision_outlasts_changes_elsewhere_but_not_to_its_words():
    drop = ("drop", "c d", "1 of 1")
    assert revised("new a b c d", drop, seen="a b c d").verdicts == [Verdict(False, 5, 7)]
    assert revised("a b c e", drop, seen="a b c d") is None
    assert revised("c d a b c d", drop, seen="a b c d") is None
    assert revised("a b c d", ("retype", "b c", "1 of 1", "x"), drop) is None


def test_retyping_keeps_the_lines_that_labels_open():
    revision = revised("Ann: hi there\nBob: hi", ("retype", "there Bob: hi", "1 of 1", "Bob: ho"))
    assert revision.text_in_lines == "Ann: hi\nBob: ho"


def test_a_segment_may_end_inside_unspaced_text_or_be_deleted_and_typed_again():
    revision = revised(
        "天下大事分久必合 a b",
        ("retype", "大事", "1 of 1", "大勢"),
        ("drop", "分久", "1 of 1"),
        ("retype", "a", "1 of 1", ""),
        ("retype", "a", "1 of 1", "x y"),
    )
    assert (revision.text, revision.verdicts) == ("天下大勢分久必合 x y b", [Verdict(False, 4, 6)])


def test_words_typed_where_others_were_deleted_are_not_their_neighbours():
    retyping = ("retype", "b", "1 of 1", ""), ("retype", "b", "1 of 1", "x y")
    assert revised("a b c", *retyping, ("drop", "a", "1 of 1")).verdicts == [Verdict(False, 0, 1)]
    assert revised("a b c", *retyping, ("drop", "c", "1 of 1")).verdicts == [Verdict(False, 3, 4)]


def test_a_segment_is_cut_where_a_verdict_starts_and_ends():
    words = [Word(text, n, n + 1, 1) for n, text in enumerate(["one", "two", "three", "four"])]
    alignment = Alignment("u", 0, 1, False, words, None)
    cuts = _words_at(VerdictFilter({"u": [Verdict(False, 3, 11)]}).edges("u"), alignment)
    parts = parts_of(alignment, 4, SegmentSettings(), cuts)
    assert [len(part.words) for part in parts] == [1, 2, 1]


def test_verdicts_follow_the_words_however_a_recording_is_cut(tmp_path):
    source = noise(tmp_path / "a.wav", 1)
    sieve = VerdictFilter({"u": [Verdict(True, 0, 15), Verdict(False, 21, 24)]})
    pieces = [piece(f"u+{n}", source, utterance="u", suspect=True) for n in range(5)]
    sifted = [*map(sieve.sift, pieces)]
    assert [one and one.suspect for one in sifted] == [False, False, True, None, True]
    assert sieve.rejections == [Rejection("u+3", "", DROPPED, "0.000 to 1.000 s: one two")]


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "first", {"speech": {"corpora": {"c": {"path": "corpus"}}}})
    texts = {"ann/1": "one", "bob/1": "uno", "bob/2": "two", "bob/3": "", "bob/4": None}
    for seconds, (name, text) in enumerate(texts.items(), 1):
        path = project.folder / "corpus" / f"{name}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        noise(path, seconds / 10)
        if text is not None:
            path.with_suffix(".txt").write_text(text)
    project.results.mkdir()
    return project


def decide(project, source_id, kind, new_text=""):
    """With the words and the audio that the corpus has now, if it can use them."""
    found = [u for u in scan(project.folder / "corpus").utterances if u.source_id == source_id]
    marks = {"text": found[0].text, "audio": audio_mark(found[0].clip)} if found else {}
    add_decision(project.results, Decision("c", source_id, kind, new_text, **marks))


def built(project):
    """The transcripts that have text, their resolution, and the rejections."""
    project.build("features")
    folder = project.results / "speech/c"
    (shard,) = (folder / "shards").iterdir()
    said = [one for one in read_transcripts(shard / "transcripts.jsonl") if one.text]
    rejected = [(row.id, row.reason) for row in read_rejections(folder / "rejected_audio.tsv")]
    return said, read_resolution([shard / "resolution.json"]), rejected


def test_a_build_drops_keeps_retypes_and_rescues(project, tmp_path):
    decide(project, "ann/1", "drop")
    decide(project, "bob/1", "keep")
    for source_id, text in [("2", "too"), ("3", "three"), ("4", "four")]:
        decide(project, source_id, "retype", text)

    moved = Project(shutil.move(project.folder, tmp_path / "moved"), project.settings)
    said, resolution, rejected = built(moved)

    assert [(t.speaker, t.text) for t in said] == [
        ("bob", text) for text in ("too", "three", "four", "uno")
    ]
    assert (rejected, resolution.rejections[0].detail) == ([("ann/1", DROPPED)], "one")
    assert resolution.verdicts == {said[-1].id: [Verdict(True, 0, 3)]}
    assert resolution.decided.tally == "5 decisions (1 to drop, 1 to keep, 3 to retype)"


def test_a_decision_about_something_else_is_named_whatever_the_target(project):
    for source_id in ("ann/1", "2", "9", "1"):
        decide(project, source_id, "drop")
    decide(project, "bob/1", "retype", "mended")
    (project.folder / "corpus/ann/1.txt").write_text("won")
    noise(project.folder / "corpus/bob/2.wav", 1)
    (project.folder / "corpus/bob/1.txt").write_text("mended")

    assert len(built(project)[0]) == 3
    assert sorted(re.findall(r"line \d, [^;.]*", project.said)) == [
        "line 3, ann/1: the transcript has changed",
        "line 4, 2: the audio has changed",
        "line 5, 9: the corpus has no such record",
        "line 6, 1: several records have this id, such as ann/1",
    ]


def rename(project, old, new):
    corpora = project.settings["speech"]["corpora"]
    corpora[new] = corpora.pop(old)


@pytest.mark.parametrize("name_is_reused", [False, True])
def test_decisions_follow_their_audio_into_another_corpus(project, name_is_reused):
    decide(project, "ann/1", "drop")
    decide(project, "2", "retype", "too")
    rename(project, "c", "new")
    if name_is_reused:
        project.settings["speech"]["corpora"]["c"] = {"path": str(ROOT / "demo/speech/cori")}
    project.build("features")
    (file,) = project.results.glob("speech/new/shards/*/transcripts.jsonl")
    assert [one.text for one in read_transcripts(file) if one.text] == ["too", "uno"]
    assert "Not applied" not in project.said


def test_a_line_without_audio_stops_the_build_that_renames_its_corpus(project):
    typed(project.results, f"{HEADER}c\t2\tdrop\n")
    project.build("features")
    rename(project, "c", "new")
    project.save()
    with pytest.raises(UserError, match=r"decisions.tsv:2: .* corpus 'new'"):
        make_plan(load_config(project.config), ScanCache())
    typed(project.results, f"{HEADER}c\t2\tdrop\nnew\t2\tdrop\n")
    project.build("features")
    assert f"\t{DROPPED}\t" in (project.results / "speech/new/rejected_audio.tsv").read_text()


def test_a_removed_corpuss_decisions_spare_its_namesakes(project):
    decide(project, "2", "drop")
    add_decision(project.results, Decision("c", "2", "drop"))
    project.build("features")
    rename(project, "c", "other")
    noise(project.folder / "corpus/bob/2.wav", 1)
    project.build("features")
    assert DROPPED not in (project.results / "speech/other/rejected_audio.tsv").read_text()


def test_retyped_text_has_the_same_limit_as_the_corpuss(project, monkeypatch):
    monkeypatch.setattr("corpusmill.corpora.speech.utterances.MAX_UTTERANCE_WORDS", 2)
    project.settings["max_rejected_share"] = 1
    decide(project, "2", "retype", "far too long")
    assert ("2", "transcript_too_long") in built(project)[2]


def test_a_recording_is_dropped_from_a_corpus_without_transcripts(project):
    project.settings["speech"]["corpora"]["c"]["format"] = "audio"
    add_decision(project.results, Decision("c", "3", "drop"))
    project.settings["speech"]["corpora"]["talk"] = {"path": str(ROOT / "demo/speech/cori")}
    project.settings["speech"]["export"] = {"formats": ["lhotse"]}
    project.build("features", "words", "datasets")
    cuts = project.results.glob("datasets/lhotse/*.jsonl.gz")
    lines = [line for file in cuts for line in gzip.decompress(file.read_bytes()).splitlines()]
    ids = {json.loads(line)["recording"]["id"] for line in lines}
    assert {"2", "3", "4"} & ids == {"2", "4"}
    folder = project.results / "speech/c"
    keys = [line.split()[0] for line in (folder / "feats.scp").read_text().splitlines()]
    assert (len(keys), "3" in keys) == (4, False)
    (row,) = read_rejections(folder / "rejected_audio.tsv")
    assert (row.id, row.reason) == ("3", DROPPED)


def test_drops_never_stop_a_build_that_keeps_something():
    drops = [Rejection(str(number), "", DROPPED, "") for number in range(9)]
    check_rejected_share("c", drops, 1, 0.0)
    with pytest.raises(UserError, match=f"9 {DROPPED}"):
        check_rejected_share("c", drops, 0, 0.5)


def test_a_clip_that_a_correction_widened_is_still_the_audio_that_was_decided_on():
    utterance = Utterance("u", "u", "", "s", "word", Clip("u", "", "digest", 1.0, offset_s=2.0))
    clip = fitting.widened(utterance, [Correction(0, 1.5, 2.5)], ScanCache())
    assert (clip.offset_s, audio_mark(clip)) == (1.45, audio_mark(utterance.clip))

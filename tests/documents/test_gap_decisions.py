"""Decisions on untranscribed audio outlast new annotations in its recording."""

from dataclasses import replace

import pytest

from corpusmill.config.root import Config
from corpusmill.corpora.decisions.applying import apply_decisions
from corpusmill.corpora.decisions.pairing import divide_and_pair
from corpusmill.corpora.decisions.revision import Revision
from corpusmill.formats.decision_file import add_decision
from corpusmill.formats.decisions import Decision, audio_mark, recording_mark
from corpusmill.formats.hypotheses import Hypothesis
from corpusmill.formats.transcripts import Resolution
from corpusmill.records import Verdict
from corpusmill.speech.transcripts.restoring import restored
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import write_audio
from tests.documents.writing import elan

WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
"""Each is said in the second that it names."""


def paired(folder):
    speech = {"corpora": {"talk": {"path": folder / "talk"}}, "transcribe": {"model": "own"}}
    config = Config.model_validate({"output_dir": folder, "speech": speech})
    division, decisions = divide_and_pair(config, ScanCache())
    found = [u for shard in division.corpora["talk"].shards for u in shard.load()]
    return [u for u in found if u.lacks_text], decisions["talk"]


def outcome(gap, decisions, resolution):
    """Its text, with kept words in capitals and without dropped ones."""
    words = WORDS[round(gap.clip.offset_s) : round(gap.clip.offset_s + gap.clip.expected_s)]
    ends_s, sure = tuple(n + 0.9 for n in range(len(words))), (1.0,) * len(words)
    heard = Hypothesis(gap.id, text=" ".join(words), confidences=sure, ends_s=ends_s)
    heard, anchors = restored(heard, decisions, gap.clip)
    u, _ = apply_decisions(
        replace(gap, text=heard.text, fault=None), decisions, resolution, anchors
    )
    assert resolution.decided.not_applied == []
    at = 0
    for word in u.text.split():
        own = [v.keep for v in resolution.verdicts.get(u.id, ()) if v.start <= at < v.end]
        at += len(word)
        if own != [False]:
            yield word.upper() if own else word


@pytest.mark.parametrize("is_bare", [True, False])
@pytest.mark.parametrize(
    ("kind", "typed", "annotated", "expected"),
    [
        ("drop", "", (1, 2, "one"), "two seven eight nine"),
        ("keep", "", (8, 9, "eight"), "one two THREE FOUR FIVE SIX seven nine"),
        ("retype", "tree for", (1, 2, "one"), "two tree for seven eight nine"),
        ("drop", "", (4, 5, "fore"), "one two seven eight nine"),
        ("keep", "", (4, 5, "Four."), "one two THREE FIVE SIX seven eight nine"),
        ("retype", "tree four fife", (4, 5, "four"), "one two tree fife seven eight nine"),
        ("keep", "", (2, 4, "two three"), "one FOUR FIVE SIX seven eight nine"),
        ("keep", "", (2, 5, "too three four"), "one FIVE SIX seven eight nine"),
        ("keep", "", (4, 5, "fore"), "one two THREE FIVE SIX seven eight nine"),
        ("keep", "", (2, 5, "to tree for"), "one FIVE SIX seven eight nine"),
        ("keep", "", (5, 8, "fife sex seven"), "one two THREE FOUR eight nine"),
        ("retype", "tree four fife", (4, 5, "fower"), "one two tree fife seven eight nine"),
        ("retype", "no no no no", (4, 5, "no"), "one two no no no seven eight nine"),
        ("keep", "", (4, 5, "[laughs]"), None),
        ("drop", "", (3, 7, "three four five six"), None),
    ],
)
def test_a_decision_follows_its_seconds(tmp_path, is_bare, kind, typed, annotated, expected):
    write_audio(tmp_path / "talk/a.wav", 10)
    if not is_bare:
        elan(tmp_path / "talk/a.eaf", {"tx": [(0, 1, "zero")]})
    (gap,), _ = paired(tmp_path)
    facts = "talk", gap.source_id, kind, typed, "three four five six", "1 of 1", "3.000 to 7.000"
    recording = "" if is_bare else recording_mark(gap.clip)  # The release wrote none.
    add_decision(tmp_path, Decision(*facts, audio=audio_mark(gap.clip), recording=recording))
    elan(tmp_path / "talk/a.eaf", {"tx": [(0, 1, "zero"), annotated]})
    gaps, decisions = paired(tmp_path)
    assert len(decisions.others.not_applied) == (expected is None)
    if expected:
        own, resolution = decisions.by_utterance, Resolution()
        words = (w for u in gaps for w in outcome(u, own.get(u.id, []), resolution))
        assert " ".join(words) == expected
        assert resolution.decided.applied == {kind: 1}
    write_audio(tmp_path / "talk/a.wav", 11)
    assert paired(tmp_path)[1].by_utterance == {}


def test_a_word_deleted_from_a_kept_clip_stays_out_until_it_is_kept_by_itself():
    deleted = Decision("", "a", "drop", "", "so", "1 of 1")
    kept, again = Decision("talk", "a", "keep"), replace(deleted, corpus="talk", decision="keep")
    assert Revision("so one", [deleted, kept]).verdicts == [
        Verdict(False, 0, 2),
        Verdict(True, 2, 5),
    ]
    assert Revision("so one", [deleted, kept, again]).verdicts == [Verdict(True, 0, 5)]

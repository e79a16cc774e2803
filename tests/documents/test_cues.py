"""The cues that are written for timings."""

from types import SimpleNamespace

import pytest

from corpusmill.corpora.documents.cues import turns_of_cues
from corpusmill.formats.annotations.subtitles import Cue, Subtitles
from corpusmill.speech.export.documents.subtitles import _new_cues, _retimed
from corpusmill.speech.segments.pieces import TimedPhone, TimedWord


def piece(*words):
    return SimpleNamespace(speaker="", score=1, words=list(words))


def word(text, start, role=None):
    """A second for each letter."""
    letters = [*filter(str.isalpha, text)]
    phones = tuple(TimedPhone(one, at, at + 1) for at, one in enumerate(letters, start))
    return TimedWord(text, start, start + len(letters), 1, False, phones, role)


def rows(cues):
    return [(cue.start_s, cue.end_s, cue.payload.replace("00:00:0", "")) for cue in cues]


def test_text_without_spaces_is_timed_and_cut_by_its_signs():
    said = piece(word("你好。再见", 0), word("hi", 4))
    assert rows(_new_cues(said, False)) == [
        (0, 2, "你<1.000>好。"),
        (2, 6, "再<3.000>见 <4.000>hi"),
    ]
    own = Subtitles([Cue(0, 9, "<i>你好。再见</i> hi")])
    assert rows(_retimed(own, [said]).cues) == [
        (0, 6, "<i>你<1.000>好。<2.000>再<3.000>见</i> <4.000>hi")
    ]


def test_a_label_opens_a_cue_and_is_never_cut():
    said = piece(word("a", 0), word("Dr.", 1, "label"), word("X:", 3, "label"), word("b", 4))
    assert [cue.start_s for cue in _new_cues(said, False)] == [0, 1]


def test_rolling_captions_still_roll():
    cues = [Cue(0, 1, "a"), Cue(1, 1.01, "a"), Cue(1.01, 2, "a\nb"), Cue(2, 2.01, "b")]
    moved = _retimed(Subtitles(cues), [piece(word("a", 2), word("b", 4))]).cues
    assert [cue.start_s for cue in moved] == [2, 3, 4, 5]
    assert [turn.text.split() for turn in turns_of_cues(moved)] == [["a", "b"]]


def test_direction_marks_are_no_words_and_hide_no_dash():
    cue = Cue(0, 1, "&rlm;- ذهب &lrm;\n\u200f - إلى")
    assert [word.text for word in cue.words()] == ["ذهب", "إلى"]


@pytest.mark.parametrize(("second", "cues"), [("c\nd", (0, 3)), ("c d", ())])
def test_cues_are_marked_where_most_have_several_lines(second, cues):
    (turn,) = turns_of_cues([Cue(0, 1, "a a\nb"), Cue(1, 2, second)])
    assert turn.cues == cues

"""From CTC outputs, drawn as one character a frame, to words."""

import string

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.formats.rejections import RecordError
from corpusmill.normalize import written_words
from corpusmill.speech.align.pretrained.ctc.words import CtcLayout, align_ctc
from corpusmill.speech.align.pretrained.spelling import TargetTokens, WordTokenizer
from corpusmill.speech.align.pretrained.windows import windows
from tests.speech.align.pretrained.helpers import check_words

SYMBOLS = ".|'" + string.ascii_uppercase


def speller(symbols=SYMBOLS):
    return WordTokenizer(
        lambda text: [symbols.find(c) for c in text.replace(" ", "|")], lambda i: i > 0
    )


def align(frames, text):
    log_probs = np.full((len(frames), len(SYMBOLS)), -12, np.float32)
    log_probs[range(len(frames)), [SYMBOLS.index(c) for c in frames]] = 0
    target = TargetTokens.of(written_words(text), speller().spell, delimiter=1)
    words, tokens = align_ctc([log_probs], target, CtcLayout(0.02, 0, 1), len(frames) / 50)
    check_words(words, text, len(frames) / 50)
    return words, tokens


def frames_of(words):
    return [(round(word.start_s * 50, 1), round(word.end_s * 50, 1)) for word in words]


def test_short_gaps_are_shared_and_pauses_belong_to_no_word():
    words, tokens = align("..GG.O.|..ON|............AL.L..", "go on, all")

    assert frames_of(words) == [(2, 8), (8, 12), (25, 29)]
    assert "".join(SYMBOLS[i] for i in tokens.ids) == "GO|ON|ALL"
    assert tokens.frames == [2, 5, 7, 10, 11, 12, 25, 26, 28]
    assert [(word.score, word.guessed) for word in words] == [(1, False)] * 3


def test_a_number_gets_the_speech_between_its_neighbours():
    pause = "." * 12
    words, _ = align(f"IN|{pause}TWENTY|TEN|{pause}THE", "in 2010 - the")

    assert frames_of(words) == [(0, 2), (15, 24.5), (24.5, 25), (38, 41)]
    assert [word.guessed for word in words] == [False, True, True, False]


def test_unwritten_speech_does_not_pull_words_apart():
    words, _ = align("THE|CAT|CAN|SIT|ALL|DAY|SO|LOW", "the cat low")

    assert frames_of(words)[1:] == [(3.5, 7), (27, 30)]


def test_a_wrong_word_scores_low():
    words, _ = align("THE|DOG|SAT", "the cat sat")

    assert [round(word.score, 2) for word in words] == [1, 0, 1]


def test_a_transcript_too_long_is_refused_with_both_numbers():
    with pytest.raises(RecordError, match=r"at least 6 frames.* 0\.10 s of audio give 5"):
        align("HELLO", "hello")
    with pytest.raises(RecordError, match=r"3 words do not fit in 0\.02 s of audio"):
        align(".", "- - -")


@given(
    st.text("..AB|", min_size=30, max_size=60),
    st.lists(st.sampled_from(["a", "bb", "7", "—", "[noise]", "é", "\u200b", "я"]), max_size=7),
)
def test_every_written_word_gets_a_span(frames, words):
    found, _ = align(frames, " ".join(words))

    assert all(word.guessed == (word.word not in ("a", "bb", "é")) for word in found)


@pytest.mark.parametrize(
    ("symbols", "word", "spelling", "guessed"),
    [
        (SYMBOLS, "Don´t!", "DON'T", False),
        (SYMBOLS, "well-known", "WELL|KNOWN", False),
        (SYMBOLS, "Straße", "STRASSE", False),
        (SYMBOLS, "cafe\u0301", "CAFE", False),
        (SYMBOLS, "Москва", "MOSKVA", True),
        (SYMBOLS, "3rd", "", True),
        (SYMBOLS, "<unk>", "", True),
        (SYMBOLS, "|", "", True),
        (".|cafeé", "CAFÉ", "café", False),
        (".|3dr", "3rd", "3rd", False),
        (".|\u1112\u1161\u11ab", "한", "\u1112\u1161\u11ab", False),
    ],
)
def test_words_are_matched_to_the_alphabet(symbols, word, spelling, guessed):
    found = speller(symbols).spell(word)

    assert ("".join(symbols[i] for i in found.ids), found.guessed) == (spelling, guessed)


@given(st.integers(400, 3_000_000))
def test_windows_give_every_frame_once(length):
    def frames(inputs):  # As wav2vec2's convolutions count them.
        return range(inputs.start, inputs.stop - 399, 320)

    parts = windows(length, 320, 0.02)

    kept = [start for w in parts for start in frames(range(length)[w.inputs])[w.outputs]]
    assert kept == list(frames(range(length)))
    assert max(len(range(length)[w.inputs]) for w in parts) < 37 * 16_000

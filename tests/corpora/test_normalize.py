import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.normalize import caseless, fold, normalize, tokens, written_words

MESSY = st.text(st.sampled_from("aeİIıΣß’`\u0301\u0307\u200b\u200c\u200d\ufeff\u00a0 .มាم"))


@pytest.mark.parametrize(
    ("written", "clean"),
    [
        ("\ufeffOne\u00a0 TWO\r\n", "one two"),
        ("zero\u200bwidth soft\u00adhy\u200dphen \u200d", "zerowidth softhyphen"),
        ("CAFE\u0301 cafe\u200b\u0301", "café café"),
        ("“Don’t” non\u2011stop", '"don\'t" non-stop'),
        ("İSTANBUL I\u0307ZMİR", "istanbul izmir"),
        ("ΛΟΓΟΣ ΛΟΓΟΣ\u00adΑ", "λογος λογοσα"),
        ("ışık straße", "ışık straße"),
    ],
)
def test_folding_gives_the_clean_spelling(written, clean):
    assert fold(written) == clean


@pytest.mark.parametrize("word", ["می\u200cخواهم", "അവന്\u200d", "हिन्दी", "ẹ̀kọ́", "n'abantu"])
def test_marks_joiners_and_apostrophes_stay_in_their_word(word):
    assert tokens(normalize(f"‘{word}’,")) == ["'", word, "'", ","]


@pytest.mark.parametrize("word", ["ışık", "iki", "straße", "λογος"])
def test_capitals_match_their_word(word):
    assert caseless(word.upper()) == caseless(word)


def test_written_words_stay_as_written():
    assert written_words("“Don’t” \u200b\u00a0— go\u200b!") == ["“Don’t”", "—", "go\u200b!"]


@pytest.mark.parametrize("words", [["ខ្ញុំ", "ស្រឡាញ់", "ភាសា"], ["ฉัน", "ใช้", "Python", "๓", "ปี"]])
def test_a_zero_width_space_ends_a_word_in_scripts_without_spaces(words):
    text = "\u200b".join(words)
    assert written_words(text) == tokens(normalize(text)) == words


@given(MESSY | st.text())
def test_normalising_keeps_every_word_and_is_final(text):
    assert normalize(normalize(text)) == normalize(text)
    assert len(fold(text).split()) == len(written_words(text))
    assert "".join(tokens(normalize(text))) == normalize(text).replace(" ", "")

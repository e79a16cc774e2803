import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.formats.alignments import Event, Segment, Word
from corpusmill.normalize import written_words
from corpusmill.speech.align.hmm.spelling.speller import Speller, is_sounded
from corpusmill.speech.align.hmm.spelling.transcript import read_script
from corpusmill.speech.align.hmm.timings.between import fit_unspoken


def reading(text):
    """Each word's letters, or its role, with a question mark if the audio is to decide."""
    script = read_script(text, Speller())
    doubted = {n for n, term in enumerate(script.without_doubts().terms) if term != script.terms[n]}
    return " ".join(
        (term.role or "".join(unit.sound for unit in term.variants[0]) or "-")
        + "?" * (n in doubted)
        for n, term in enumerate(script.terms)
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a [door slams shut], b", "a door? slams? shut? b"),
        ("{cough} <long sigh> a", "cough? long? sigh? a"),
        ("a (or so) ((I think)) b", "a or? so? i? think? b"),
        ("<i>cup cakes</i> <B>b</B>.", "cup cakes b"),
        ('<font color="red">a</font> <br> {\\an8}b', "- a - b"),
        ("<laugh>oh no</laugh> <laugh>", "oh no laugh?"),
        ("colo(u)r teh[sic] [a]b", "colour? tehsic? ab?"),
        ("a <<p> so soft> <<fm>word>", "a -? so? soft? word?"),
        ("<<laughing> no>", "-? no?"),
        ("[2 so 2] [3it3] [[is]] <VOX oh VOX> <@ no @>", "-? so? -? it? is? -? oh? -? -? no? -?"),
        ("<slow [and> over] >fast< >too<", "slow? and? over? fast too"),
        ("<a b> [>] c (.) [...]", "a? b? note c note note"),
        ("［a］ ｛b｝ ＜c＞ 〔d〕 ⌈e⌉ 「f」", "a? b? c? d? e? f"),
        ("a [ b", "a - b"),
        ("♪ a ♪b ♫♫", "note a b note"),
        ("a *laughs a lot*, f**k *ta *ka", "a laughs? a? lot? fk ta ka"),
        ("Speaker 1 (00:01):\nso", "label label label so"),
        ("Ann: a\nBob Lee: b\nAnn: c", "label a bob? lee? b label c"),
        ("Q: why\nSPEAKER 2: so", "label why label label so"),
        ("<b>Ann:</b> a\n- Ann : b", "label a label label label b"),
        ("He said: no", "he? said? no"),
        ("ta: ka said Ann: no", "ta ka said ann no"),
        ("Ann:", "ann"),
    ],
)
def test_what_is_speech(text, expected):
    assert reading(text) == expected


def test_labels_name_the_speakers():
    assert read_script("Ann: a b\nSpeaker 2: c", Speller()).names == {0: "Ann", 3: "Speaker 2"}


@given(st.lists(st.sampled_from([*"aB1 \n:：[]()<>{}/i\0*♪", "0:04", "**", ": "])).map("".join))
def test_every_written_word_has_a_term(text):
    if written_words(text):
        script = read_script(text, Speller())
        assert [term.written for term in script.terms] == written_words(text)
        assert not any(term.role and is_sounded(term.variants) for term in script.terms)


@pytest.mark.parametrize(
    ("gap_s", "events", "expected"),
    [
        (0, [], [0, 0.998, 0.998, 0.999, 0.999, 1]),
        (1, [], [0, 1, 1, 1.01, 1.01, 1.02]),
        (1, [Event("noise", 1.2, 1.8)], [0, 1, 1.2, 1.5, 1.5, 1.8]),
    ],
)
def test_a_note_covers_the_noise_beside_it_or_takes_next_to_no_time(gap_s, events, expected):
    notes = [Word(word, 1, 1, 1, role="note") for word in ("[a", "bang]")]
    words = [Word("so", 0, 1, 1), *notes, Word("then", 1 + gap_s, 3, 1)]
    fitted = fit_unspoken(words, Segment(0, 3, 0, 4, 1, False), events)
    assert [time for word in fitted[:3] for time in (word.start_s, word.end_s)] == expected
    assert fitted[3] == words[3]

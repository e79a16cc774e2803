"""Transcripts as their traditions and their tools write them."""

import numpy as np
import pytest
import soundfile

from corpusmill.corpora.detect import detect_format
from corpusmill.corpora.first_config import text_advice
from corpusmill.errors import UserError
from corpusmill.formats.annotations.elan.media import media_links, relink
from corpusmill.formats.annotations.elan.writing import new_elan
from corpusmill.formats.annotations.textgrid import read_textgrid
from tests.corpora.writing import RATE, noise, reasons, scan, write, write_audio
from tests.documents.writing import elan, praat, subtitles

ROWS = [(0.25, 1, "one two"), (1.5, 2.5, "three four")]
FIRST, SECOND = "00:00:00,200 --> 00:00:01,000", "00:00:01,000 --> 00:00:02,000"


@pytest.fixture
def corpus(tmp_path):
    write_audio(tmp_path / "field/a.wav", 12)
    return tmp_path / "field"


def said(corpus):
    return " ".join(" ".join(u.text for u in scan(corpus).utterances).split())


def turns(corpus):
    found = scan(corpus).utterances
    return [(u.speaker, u.clip.offset_s, u.clip.expected_s, u.text) for u in found]


@pytest.mark.parametrize(
    "content",
    [
        *(
            f"1\n{FIRST}\none two\n\n2\n{SECOND.replace('-->', arrow)}\nthree"
            for arrow in ("->", "- ->", "-- >", "—>", "–>", "--&gt;", "→", "--->")
        ),
        f"1\n{FIRST.replace(',', ':')}\none two\n\n2\n{SECOND.replace(',', ', ')}\nthree",
        f"7\n{FIRST}\none\n\n8\ntwo\n\n9\n{SECOND}\nthree",
        f'1\n{FIRST}\n< I >one</ i> < font color="red" >two< /font > <sup>three</sup>',
        f"1\n{FIRST}\none\ntwo\n\n2\n{SECOND}\nthree".replace("\n", "\r\r\n"),
        f"1\n{FIRST.replace(':', ': ')}\none two\n\n2\n{SECOND.replace(',', ';')}\nthree",
        f"1\n{FIRST}\none two\n\n2\n{SECOND}\nthree".replace(":", "：").replace(",", "，"),
        f"\u200f1\n\u200f{FIRST}\u200f\none two\n\u200f2\n\u200f{SECOND}\nthree",
        f"1\n-{FIRST} X1:5 X2:9 one\ntwo\n\n2\n{SECOND} three\n",
        f"1\n{FIRST}\none\\htwo\n\n2\n{SECOND}\n{{y:i}}three",
        f"WEBVTT\n\n{FIRST}\none two\n\nWEBVTT\n\n{FIRST}\none two\n\n{SECOND}\nthree\n",
        f"1\n{FIRST}\n-one two\n–three",
        f"1\n{FIRST}\n<i>>>one two\n>> three</i>",
        f"WEBVTT\n\n{FIRST}\n \none\n \ntwo\n \nNOTE aside\n \ncue b\n{SECOND}\nthree\n",
    ],
)
def test_slips_in_subtitles_change_no_word(corpus, content):
    write(corpus / ("a.vtt" if "WEBVTT" in content else "a.srt"), content)
    assert said(corpus) == "one two three"


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (["-Is it? -Yes, well-known.", "-5 degrees"], "Is it? Yes, well-known. -5 degrees"),
        (["see 1:10 -> 1:20"], "see 1:10 -> 1:20"),
        (["<u>a</u> b", "a b", "a <u>b</u>", "<u>a</u> b", "a <u>b</u>"], "a b a b"),
        (['<font color="red">a</font> b', 'a <font color="red">b</font>', "c"], "a b c"),
        (["<b>a</b> b c", "<b>a b</b> c", "<b>a b c</b>"], "a b c"),
        ([r"{\u1}a{\u0} b", r"a {\u1}b{\u0}"], "a b"),
        (["a", "a b", "a b c", "d", "d e"], "a b c d e"),
        (["no more", "<i>no more</i>", "no more"], "no more no more no more"),
        (["I", "I said", "so"], "I I said so"),
    ],
)
def test_what_is_shown_again_is_said_once(corpus, cues, expected):
    subtitles(corpus / "a.srt", [(n, n + 1, text) for n, text in enumerate(cues)])
    assert said(corpus) == expected


def test_in_webvtt_a_number_after_a_line_of_spaces_is_speech(corpus):
    write(corpus / "a.vtt", f"WEBVTT\n\n{FIRST}\n \n42\n\n{SECOND}\nthree\n")
    assert said(corpus) == "42 three"


@pytest.mark.parametrize(("lag_s", "note"), [(0, ""), (1, ""), (7, "7 s late"), (-4, "4 s early")])
def test_cues_that_are_out_of_step_are_looked_for_everywhere(tmp_path, lag_s, note):
    samples, spans = noise(60) / 100, [(5, 8), (14, 15), (22, 27), (40, 42)]
    for start_s, end_s in spans:
        samples[start_s * RATE : end_s * RATE] *= 100
    soundfile.write(tmp_path / "a.wav", samples, RATE)
    subtitles(tmp_path / "a.srt", [(a + lag_s, b + lag_s, f"at {a}") for a, b in spans])
    found = scan(tmp_path)
    assert [one.rpartition("a.srt ")[2] for one in found.notes] == [f"({note})"] * bool(note)
    assert [u.clip.expected_s for u in found.utterances] == ([60] if note else [6, 4, 8, 5])


def test_cues_on_a_video_editors_clock_are_looked_for_everywhere(corpus):
    write(corpus / "a.srt", f"1\n{FIRST.replace('00:00:', '01:00:')}\none two\n")
    assert turns(corpus) == [("field", 0, 12, "one two")]
    assert scan(corpus).notes[0].endswith("a.srt (3600 s late)")


def test_subtitles_that_are_saved_as_text_give_only_their_words(corpus):
    subtitles(corpus / "a.srt", ROWS).rename(corpus / "a.txt")
    assert said(corpus) == "one two three four"


@pytest.mark.parametrize("language", ["pt-BR", "EN", "English", "en.sdh"])
def test_subtitles_with_a_language_in_their_name_make_a_folder_corpus(corpus, language):
    subtitles(corpus / f"a.{language}.srt", ROWS)
    assert (detect_format(corpus), text_advice(corpus)) == ("folder", "")
    assert said(corpus) == "one two three four"


def test_the_tier_that_is_divided_into_words_is_the_transcription(corpus):
    ref, other = [(a, b, "1") for a, b, _ in ROWS], [(0, "uno dos"), (1, "tres cuatro")]
    words = [(0, "one"), (0, "two"), (1, "three"), (1, "four")]
    own = [(n, text) for n, (*_, text) in enumerate(ROWS)]
    for more in ({"word": words}, {"Talu": own, "Kata": words}):
        tiers = {"Castellano": other} | more
        elan(corpus / "a.eaf", {"n": ref} | tiers, parents=dict.fromkeys(tiers, "n"))
        assert said(corpus) == "one two three four"
    tiers = {"Castellano": other, "Kata": words}
    elan(corpus / "a.eaf", {"n": ref} | tiers, parents=dict.fromkeys(tiers, "n"))
    with pytest.raises(UserError, match="may be the transcription"):
        scan(corpus)


@pytest.mark.parametrize("name", ["Melayu", "text"])
def test_the_tier_whose_lengths_follow_the_speech_is_the_transcription(corpus, name):
    lengths, others = np.random.default_rng(0).integers(2, 20, (2, 40))
    own = [(0.25 * n, 0.25 * n + size / 100, "ka " * size) for n, size in enumerate(lengths)]
    other = [(a, b, "lo " * size) for (a, b, _), size in zip(own, others, strict=True)]
    praat(corpus / "a.TextGrid", {name: other, "Abui": own}, 12)
    assert {*said(corpus).split()} == {"ka"}


def test_zero_is_no_utterance_unless_it_is_one_of_the_numbers(corpus):
    blanks = [(3, 4, "0."), (4, 5, "0 [=! cries]."), (5, 6, "0.")]
    elan(corpus / "a.eaf", {"CHI": ROWS[:1] + blanks})
    assert said(corpus) == "one two"
    elan(corpus / "a.eaf", {"tx": [(0, 1, "0."), (1, 2, "1.")]})
    assert said(corpus) == "0. 1."


def test_trigraphs_are_read_as_their_signs_and_written_as_they_were(corpus):
    written = r"\dh\sw \'1k\ae\:ft caf\e' n\0v \a\"r C:\\x \qq".replace(r"\"", '"')
    path = praat(corpus / "a.TextGrid", {"tx": [(0, 1, written)]})
    assert said(corpus) == "ðə ˈkæːt café n\u0325 är C:\\\\x \\qq"
    read_textgrid(path).save(path)
    assert r"\dh\sw" in path.read_text()


def test_a_media_link_is_written_as_elan_reads_it(tmp_path):
    audio = write_audio(tmp_path / "Field [2019]/story #2 100%25.WAV")
    relink(root := new_elan(), str(audio), str(tmp_path), tmp_path)
    relink(root, str(audio), str(tmp_path), tmp_path)
    (link,) = media_links(root)
    assert link[:2] == ("./Field [2019]/story #2 100%25.WAV", f"file://{audio}")
    assert root[0][0].get("MIME_TYPE") == "audio/x-wav"


def chat(path, *lines):
    head = "@UTF8\n@Begin\n@Participants:\tCHI Target_Child,\n\tMOT Mother\n@Media:\ta, audio\n"
    return write(
        path, head + "".join(f"{line}\n" for line in lines).replace("•", "\x15") + "@End\n"
    )


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("<I want> [/] I want &-um (.) that [!] .", "I want I want um that."),
        ("no [x 3] <my turn> [x 2] ↫r-r↫rabbit .", "no no no my turn my turn r-r rabbit."),
        ("(be)cause 0he goed [: went] [* m] &=laughs +...", "cause goed."),
        (
            "+< ice+cream@c an(d) &+fr Santa_Claus ba:na^na +/? [+ bch]",
            "ice cream an fr Santa Claus banana?",
        ),
        ("⌈more⌉ xxx &*MOT:yeah , agua@s:spa\n\tplease !", "more [xxx], agua please!"),
    ],
)
def test_a_chat_line_is_read_as_it_was_spoken(corpus, line, text):
    chat(corpus / "a.cha", f"*CHI:\t{line} •500_2000•", "%mor:\tpro|I v|want\n\tpro|that .")
    assert turns(corpus) == [("CHI", 0.5, 1.5, text)]


def test_chat_lines_without_times_lie_between_their_neighbours(corpus):
    lines = (
        "*MOT:\tlook . •0_900•",
        "*CHI:\tdog .",
        "*CHI:\t0 . •3000_3500•",
        "*CHI:\txxx . •4000_5000•",
    )
    chat(corpus / "visit.cha", *lines, "*MOT:\tyes . •6000_7000•", "*MOT:\tgood .")
    assert turns(corpus) == [("field", 0, 3, "look.\ndog."), ("MOT", 6, 6, "yes.\ngood.")]
    assert scan(corpus).utterances[0].voices == ((0, "MOT"), (1, "CHI"))
    write(path := corpus / "visit.cha", path.read_text().removesuffix("@End\n"))
    path.rename(corpus / "a.cha")
    assert reasons(scan(corpus)) == [("a", "malformed_chat")]

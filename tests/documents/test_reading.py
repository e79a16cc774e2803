"""ELAN files, TextGrids and subtitles as transcripts."""

import re

import numpy as np
import pytest
import soundfile

from corpusmill.corpora.matching import voices_after_edit
from corpusmill.errors import UserError
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import noise, reasons, scan, write, write_audio
from tests.documents.writing import elan, interlinear, link, praat, subtitles

ROWS = [(0.25, 1, "one two"), (1.5, 2.5, "three four")]
SAID = [(0.25, 0.75, "one two"), (1.5, 1, "three four")]
PARTS = [(0.25, 0.5, "one"), (0.5, 1, "two"), (1.5, 2, "three"), (2, 2.5, "four")]
OTHER_VOICE = [(0.5, 0.9, "mhm"), (1, 1.5, "and then")]


@pytest.fixture
def corpus(tmp_path):
    write_audio(tmp_path / "field/a.wav", 3)
    return tmp_path / "field"


def words(utterance):
    return utterance.text.replace("\n", " ")


def said(found):
    return [(u.clip.offset_s, u.clip.expected_s, words(u)) for u in found.utterances]


def test_a_dependent_tier_has_its_parents_times_and_the_choice_is_told(corpus, tmp_path):
    interlinear(corpus / "a.eaf", ROWS)
    found = scan(corpus, cache=(cache := ScanCache(tmp_path / "cache")))
    assert said(found) == SAID
    assert [u.id for u in found.utterances] == ["a-A-00000250", "a-A-00001500"]
    chosen, doubt = found.notes
    assert chosen == "Tiers aligned: 'tx@A'. Not aligned: 'ref@A', 'ft@A'"
    assert doubt.startswith("In 1 file, the audio does not confirm what is on 'tx@A'.")
    cache.save()
    again = scan(corpus, cache=ScanCache(tmp_path / "cache"))
    assert (again.utterances, again.notes) == (found.utterances, found.notes)


def test_a_subdivision_is_read_in_its_own_order_as_one_utterance(corpus):
    tiers = {"ref": [(0.25, 1, "001")], "word": [(0, "two"), (0, "one")]}
    path = elan(corpus / "a.eaf", tiers, participants={"ref": "Zoë"}, parents={"word": "ref"})
    write(path, path.read_text().replace('"t1_0"', '"t1_0" PREVIOUS_ANNOTATION="t1_1"'))
    assert [(u.speaker, u.text) for u in scan(corpus).utterances] == [("Zoë", "one two")]


def test_annotations_that_share_a_slot_with_no_time_are_one_utterance(corpus):
    path = elan(corpus / "a.eaf", {"tx": [(0.25, 0.5, "one"), (0.6, 1, "two")]})
    write(
        path, path.read_text().replace(' TIME_VALUE="500"', "").replace('REF1="ts3"', 'REF1="ts2"')
    )
    assert said(scan(corpus)) == SAID[:1]


@pytest.mark.parametrize("save", [elan, praat])
@pytest.mark.parametrize(
    ("tiers", "speakers"),
    [
        ({"Transcription": ROWS, "Free Translation": ROWS}, {"field"}),
        ({"Ann": ROWS, "Accent": PARTS, "Foot": PARTS}, {"Ann"}),
        ({"Ann": ROWS, "MAU": PARTS}, {"Ann"}),
        ({"Ann": ROWS, "Marks": [(0.3, 0.4, "H*"), (1.6, 1.7, "L+H*")]}, {"Ann"}),
        ({"Phrase": ROWS, "English": [(a, b, "in other words") for a, b, _ in ROWS]}, {"field"}),
        (
            {"Phrase": ROWS, "Spanish": [(a + 0.03, b - 0.04, "y tal") for a, b, _ in ROWS]},
            {"field"},
        ),
        (
            {
                "Ann": ROWS,
                "Mora": [(0.4, 0.6, "ka")],
                "ToBI": [(0.3, 0.4, "H* L-L%")],
                "context": ROWS,
            },
            {"Ann"},
        ),
        ({"MB": ROWS, "PS": OTHER_VOICE}, {"MB", "PS"}),
        ({"Sra. Mora": ROWS, "Tobi": OTHER_VOICE}, {"Sra. Mora", "Tobi"}),
        ({"tx@Ann": ROWS, "tx@Word": OTHER_VOICE, "ge@Ann": ROWS}, {"Ann", "Word"}),
        ({"A_phrase-txt-abz": ROWS, "A_phrase-gls-en": ROWS, "A_word-txt-abz": PARTS}, None),
        ({"default": ROWS, "empty": []}, {"field"}),
    ],
)
def test_only_transcriptions_are_aligned(corpus, save, tiers, speakers):
    save(corpus / ("a.eaf" if save is elan else "a.TextGrid"), tiers)
    found = scan(corpus)
    assert {u.speaker for u in found.utterances} == (speakers or {"A_phrase-txt-abz"})
    assert said(found)[:2] == SAID
    assert len(found.utterances) == 2 * len(speakers or "A")


def test_labels_beside_a_tier_of_words_are_no_transcription(corpus):
    labels = {"Phrase": [(0.25, 2.5, "IP")], "Target": [(0.5, 0.7, "oo")]}
    praat(corpus / "a.TextGrid", labels | {"Word": PARTS})
    assert said(scan(corpus)) == [(0, 3, "one two three four")]


def test_an_unclear_choice_lists_the_tiers_and_stops_until_one_is_named(corpus):
    praat(corpus / "a.TextGrid", {"Abui": ROWS, "Malay": [(a, b, "satu dua") for a, b, _ in ROWS]})
    with pytest.raises(UserError, match=r"(?s)'Abui', such as 'one two'.*'Malay'.*--tier"):
        scan(corpus)
    assert said(scan(corpus, tiers=["abui"])) == SAID
    with pytest.raises(UserError, match=r"no?.*tier 'Abiu'.*'Abui', 'Malay'"):
        scan(corpus, tiers=["Abui", "Abiu"])


def test_text_in_a_named_language_may_be_the_translation(corpus):
    tiers = {"Abui": ROWS, "English text": [(0, "in other words"), (1, "and so on")]}
    elan(corpus / "a.eaf", tiers, parents={"English text": "Abui"})
    assert said(scan(corpus)) == SAID
    elan(corpus / "a.eaf", tiers | {"English text": [(a + 0.03, b, "so on") for a, b, _ in ROWS]})
    with pytest.raises(UserError, match=r"(?s)'Abui', such as 'one two'.*--tier"):
        scan(corpus)


@pytest.mark.parametrize("name", ["ft", "ft@*", "FT@A"])
def test_any_tier_may_be_named_and_its_file_then_outranks_plain_text(corpus, name):
    interlinear(corpus / "a.eaf", ROWS)
    write(corpus / "a.txt", "an export")
    assert scan(corpus).notes == ["Passed over 1 transcript: a.eaf for a.txt"]
    assert {u.text for u in scan(corpus, tiers=[name]).utterances} == {"what it means"}


def test_a_file_with_no_transcription_is_rejected_with_its_tiers(corpus):
    elan(corpus / "a.eaf", {"Free Translation": ROWS})
    (rejection,) = scan(corpus).rejections
    assert (rejection.reason, "'Free Translation'" in rejection.detail) == ("missing_tier", True)


@pytest.mark.parametrize(
    "url", ["../tapes/day 1.wav", "file:///D:/tapes/day%201.wav", "..\\tapes\\day 1.wav"]
)
def test_linked_media_is_found_and_its_offset_counts(tmp_path, url):
    write_audio(tmp_path / "tapes/day 1.wav", 4)
    write(tmp_path / "tapes/camera.mp4", b"")
    media = link("../tapes/camera.mp4", 300, "video/mp4") + link(url, 1000)
    elan(tmp_path / "texts/story.eaf", {"tx": ROWS}, media)
    found = scan(tmp_path)
    assert said(found) == [(start + 1, *rest) for start, *rest in SAID]
    assert reasons(found) == [("camera", "skipped_file")]


def test_a_link_to_the_web_or_to_nothing_is_missing_audio(tmp_path):
    elan(tmp_path / "a.eaf", {"tx": ROWS}, link("https://archive.invalid/tape.wav"))
    (rejection,) = scan(tmp_path).rejections
    assert (rejection.reason, rejection.detail[-8:]) == ("missing_audio", "tape.wav")


def test_two_files_for_one_recording_are_not_guessed_between(corpus):
    for language in ("en", "fr"):
        subtitles(corpus / f"a.{language}.srt", ROWS)
    assert reasons(scan(corpus)) == [("a.en", "duplicate_id"), ("a.fr", "duplicate_id")]
    (corpus / "a.fr.srt").unlink()
    assert said(scan(corpus)) == [(0, 3, "one two three four")]


def test_a_format_that_is_not_read_is_named(corpus):
    write(corpus / "a.trs", "@Begin")
    write_audio(corpus / "b.wav")
    write(corpus / "b.txt", "words")
    (rejection,) = scan(corpus).rejections
    assert rejection.detail.startswith("a.trs is in a format that is not read")


def with_entity(declaration):
    return lambda text: text.replace(
        "<ANNOTATION_DOC", f"{declaration}\n<ANNOTATION_DOC", 1
    ).replace("one two", "&it;")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: "<html></html>", "lacks the header"),
        (lambda text: text.replace('REF2="ts2"', 'REF2="ts9"'), "t0_0 names a time slot"),
        (lambda text: text.replace('_REF="t0_0"', '_REF="t2_0"'), "t1_0 depends on"),
        (lambda text: text.replace('"250"', '"soon"'), "'soon'"),
        (lambda text: text.replace("milliseconds", "PAL-frames"), "PAL-frames"),
        (lambda text: text.replace("UTF-8", "no-such"), "encoding"),
        (with_entity('<!DOCTYPE d [<!ENTITY it "one two">]>'), "entity"),
        (with_entity('<!DOCTYPE d [<!ENTITY it SYSTEM "words.dat">]>'), "entity"),
    ],
)
def test_a_broken_elan_file_is_one_rejection_with_its_cause(corpus, damage, cause):
    write(corpus / "words.dat", "one two")
    path = interlinear(corpus / "a.eaf", ROWS)
    write(path, damage(path.read_text()))
    found = scan(corpus)
    assert (found.utterances, reasons(found)) == ([], [("a", "malformed_elan")])
    assert cause in found.rejections[0].detail


SUBRIP = """1
00:00:00,250 --> 00:00:01,000 X1:1 X2:2
{\\an8}<font color="red"><I>one</I></font> &amp;

two
2
00:00:01,500 --> 00:00:02,500
- 3 < 4
- [a door]
"""
WEBVTT = """WEBVTT - a title
Kind: captions

STYLE
::cue { color: red }

NOTE no speech

opening
00:00.250 --> 00:01.000 align:left
<c.loud>one</c> <00:00:00.500>&amp; <00:00:00.750><ruby>two<rt>2</rt></ruby>

NOTE
nor this

00:01.500 --> 00:02.500
3&nbsp;&lt; 4<br>[a door]"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("name", "content"), [("a.SRT", SUBRIP), ("a.vtt", WEBVTT)])
def test_subtitles_give_their_words_without_markup(corpus, name, content, encoding):
    write(corpus / name, content.replace("\n", "\r\n"), encoding)
    assert said(scan(corpus)) == [(0, 3, "one & two 3 < 4 [a door]")]


@pytest.mark.parametrize(
    "end", ["\n2\n", "\n2\n00:00:01,5", "\n2\n00:00:01,500 --> 00:", "--> 00:00:02,5"]
)
def test_subtitles_that_are_cut_short_are_one_rejection(corpus, end):
    whole = subtitles(corpus / "a.srt", ROWS).read_text()
    write(corpus / "a.srt", whole[: whole.index(end) + len(end)])
    found = scan(corpus)
    assert (found.utterances, reasons(found)) == ([], [("a", "malformed_subtitles")])
    assert re.search(r"line [56]", found.rejections[0].detail)


def test_cues_are_joined_up_to_a_long_pause_and_given_a_margin(tmp_path):
    write_audio(tmp_path / "a.wav", 20)
    rows = [(2, 4, "<v Ann>one two"), (3.5, 5, "<v Bob>three"), (10, 14, "<v Ann>four")]
    subtitles(tmp_path / "a.vtt", [*rows, (11, 14, "<v Bob>at once"), (19, 21, "last")])
    found = scan(tmp_path)
    assert sorted(
        (*row, u.voices) for row, u in zip(said(found), found.utterances, strict=True)
    ) == [
        (0.5, 6, "one two three", ((0, "Ann"), (2, "Bob"))),
        (8.5, 7, "four", ()),
        (9.5, 6, "at once", ()),
        (17.5, 2.5, "last", ()),
    ]


def test_rolling_captions_say_each_line_once(corpus):
    rows = [
        (0, 1, "one two"),
        (1, 1.01, "one two"),
        (1.01, 2, "one two\nthree"),
        (2, 3, "three\nfour"),
    ]
    subtitles(corpus / "a.vtt", rows)
    assert said(scan(corpus)) == [(0, 3, "one two three four")]
    subtitles(corpus / "a.vtt", [(0, 1, "no"), (1, 2, "no"), (2, 3, "no")])
    assert said(scan(corpus)) == [(0, 3, "no no no")]


def test_voices_follow_a_retyped_transcript():
    voices = ((0, "Ann"), (2, "Bob"))
    assert voices_after_edit(voices, "a b c d", "oh a b sea d") == ((0, "Ann"), (3, "Bob"))


@pytest.mark.parametrize(
    ("ann", "bob", "channels"),
    [
        ((0.1, 1), (1, 0.1), [1, 0]),
        ((0.5, 0.05), (0.3, 0.3), [0, 1]),
        ((1, 0.8), (0.8, 1), [None, None]),
        ((1, 0.001), (0.1, 0.001), [0, None]),
    ],
    ids=["a microphone each", "with unequal gains", "one stereo microphone", "a dead channel"],
)
def test_a_speaker_with_a_channel_of_their_own_is_aligned_on_it(tmp_path, ann, bob, channels):
    soundfile.write(tmp_path / "a.wav", np.vstack([noise(1.5) * ann, noise(1.5) * bob]), 16000)
    praat(tmp_path / "a.TextGrid", {"Ann": [(0, 1.7, "one two")], "Bob": [(1.3, 3, "three")]})
    assert [u.clip.channel for u in scan(tmp_path).utterances] == channels
    assert [u.clip.channel for u in scan(tmp_path, channel=1).utterances] == [1, 1]


def test_the_real_recording_with_a_channel_each(shared):
    found = scan(shared / "data/hard-cases/corpus/dr2-faem0")
    own = {u.speaker: u.clip.channel for u in found.utterances if "per-channel" in u.id}
    assert own == {"Zoe": 0, "Adam": 1}

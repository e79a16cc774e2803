import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.corpora import limits
from corpusmill.corpora.speech import clips
from corpusmill.corpora.speech.ids import safe_id
from corpusmill.corpora.speech.scan import scan_speech
from corpusmill.errors import UserError
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import reasons, scan, texts, write, write_audio, write_pair


def save_textgrid(path, tiers, form="long_textgrid", encoding="utf-8"):
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.PointTier("events", [(0.5, "cough")], 0, 3))
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, 3))
    grid.save(str(path), form, includeBlankSpaces=True)
    write(path, path.read_text(encoding="utf-8").replace("\n", "\r\n"), encoding)


def test_the_subfolder_names_the_speaker(tmp_path):
    for stem in ("a", "b", "Zoë/c", "Zoë/day 1/d"):
        write_pair(tmp_path / "corpus", stem)
    speakers = {u.id: u.speaker for u in scan(tmp_path / "corpus").utterances}
    assert speakers == {"a": "corpus", "b": "corpus", "c": "Zoë", "d": "Zoë/day 1"}


def test_files_as_people_save_them(tmp_path):
    write_audio(tmp_path / "LOUD.WAV")
    write(tmp_path / "LOUD.TXT", "\ufeffone\u00a0two \u200b\r\nthree\r\n")
    write_audio(tmp_path / "cafe\u0301.v2.flac")
    write(tmp_path / "café.v2.lab", "four")
    for junk in ("._LOUD.WAV", ".hidden/a.wav", "__MACOSX/b.wav", "README.txt", "photo.jpg"):
        write(tmp_path / junk, "junk")
    found = scan(tmp_path)
    assert texts(found) == {"LOUD": "one two three", "cafe\u0301.v2": "four"}
    assert found.rejections == []


def test_timit_sample_numbers_are_not_words(tmp_path):
    write_pair(tmp_path, "timit/SA1", "0 46797 She had")
    write(tmp_path / "timit/SA1.WRD", "3050 5723 she")
    write_pair(tmp_path, "digits/a", "0 46797 is the code")
    assert texts(scan(tmp_path)) == {"SA1": "She had", "a": "0 46797 is the code"}


def test_each_fault_is_one_rejection(tmp_path):
    for stem in ("good", "latin", "wide", "blank", "wordy", "empty", "junk", "dangling", "pipe"):
        write_pair(tmp_path, stem)
    write_audio(tmp_path / "good.mp3")
    write_audio(tmp_path / "unwritten.wav")
    write(tmp_path / "unspoken.txt", "words")
    write(tmp_path / "latin.txt", "café", "cp1252")
    write(tmp_path / "wide.txt", "words", "utf-16-le")
    write(tmp_path / "blank.txt", "\ufeff \u200b\n")
    write(tmp_path / "wordy.txt", "a " * (limits.MAX_UTTERANCE_WORDS + 1))
    write(tmp_path / "empty.wav", b"")
    write(tmp_path / "junk.wav", b"not audio" * 20)
    (tmp_path / "dangling.wav").unlink()
    (tmp_path / "dangling.wav").symlink_to("gone")
    (tmp_path / "pipe.wav").unlink()
    os.mkfifo(tmp_path / "pipe.wav")
    write_pair(tmp_path, "silent", seconds=0)
    write(tmp_path / os.fsdecode(b"caf\xe9.wav"), b"")
    found = scan(tmp_path)
    assert [u.clip.path for u in found.utterances] == [str(tmp_path / "good.wav")]
    assert dict(reasons(found)) == {
        "good": "duplicate_id",
        "unwritten": "missing_transcript",
        "unspoken": "missing_audio",
        "latin": "bad_encoding",
        "wide": "bad_encoding",
        "blank": "empty_transcript",
        "wordy": "transcript_too_long",
        "empty": "empty_audio",
        "silent": "empty_audio",
        "junk": "corrupt_audio",
        "dangling": "missing_audio",
        "pipe": "unreadable_file",
        r"caf\udce9": "bad_encoding",
    }
    (latin,) = (rejection for rejection in found.rejections if rejection.id == "latin")
    assert re.search(r"latin\.txt is not UTF-8.*`encoding`", latin.detail)
    assert texts(scan(tmp_path, encoding="Windows-1252"))["latin"] == "café"


def test_audio_past_the_limit_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "MAX_UTTERANCE_HOURS", 1.5 / 3600)
    write_pair(tmp_path, "short", seconds=1)
    write_pair(tmp_path, "long", seconds=2)
    assert reasons(scan(tmp_path)) == [("long", "audio_too_long")]


def test_awkward_names_get_safe_ids_that_map_back(tmp_path):
    stems = ["a b", "a_b", "a  b", "it's $x", "-v", "plain-1", "ann/1", "bob/1", "Case", "case"]
    for stem in stems:
        write_pair(tmp_path, stem)
    ids = {u.source_id: u.id for u in scan(tmp_path).utterances}
    assert sorted(ids) == sorted(stems)
    assert len({id.lower() for id in ids.values()}) == len(stems)
    assert all(re.fullmatch(r"\w[\w-]*", id) for id in ids.values())
    assert (ids["a_b"], ids["plain-1"]) == ("a_b", "plain-1")
    write_pair(tmp_path, "cat/1")
    assert ids.items() < {u.source_id: u.id for u in scan(tmp_path).utterances}.items()


@given(st.text(st.sampled_from("aé語\u0301 .-+/\\$'\n\0"), max_size=120) | st.text())
def test_any_name_is_made_safe(name):
    id = safe_id(name)
    assert id == safe_id(id) != safe_id(f"{name} ")
    assert 0 < len(id.encode()) <= 160 and id[0] not in ".-"
    assert min(id) >= "-" and not set(id) & set("/\\:;<>|?") and id.split() == [id]


def test_links_are_followed_once_and_outputs_never(tmp_path):
    corpus = tmp_path / "corpus"
    for stem in ("corpus/real/a", "far/b", "sibling/c", "corpus/out/speech/d", "corpus/old/text/e"):
        write_pair(tmp_path, stem)
    for build in ("old", "out"):
        write(corpus / build / "provenance/plan.json", "{}")
    for link, target in {"alias": "real", "near": "../far", "up": "..", "loop": "loop"}.items():
        (corpus / link).symlink_to(target)
    found = scan_speech(SpeechCorpus(path=corpus), ScanCache(), corpus / "out")
    assert {u.id: u.speaker for u in found.utterances} == {"a": "real", "b": "near"}


@pytest.mark.parametrize("format", ["folder", "librispeech", "table"])
def test_a_link_to_an_unplugged_drive_is_a_rejection(tmp_path, format):
    corpus = tmp_path / "corpus"
    write_pair(corpus / "ann", "a")
    write(corpus / "ann/metadata.csv", "file_name,text\na.wav,some words")
    if format == "librispeech":
        write(corpus / "ann/1.trans.txt", "a some words")
    (tmp_path / "mount point").mkdir()
    (corpus / "dr.bob").symlink_to(tmp_path / "drive/bob")
    (corpus / "cy").symlink_to(tmp_path / "mount point")
    found = scan(corpus, format)
    assert list(texts(found).values()) == ["some words"]
    assert reasons(found) == [("cy", "unreadable_file"), ("dr.bob", "unreadable_file")]
    assert f"links to {tmp_path}/drive/bob" in found.rejections[1].detail


@pytest.mark.parametrize("stem", ["bob/b", "bob/day 1/b", "bob/speech/b"])
def test_a_speakers_folder_is_refused_as_output_dir(tmp_path, stem):
    write_pair(tmp_path, "ann/a")
    write_pair(tmp_path, stem)
    with pytest.raises(UserError, match=f"holds part of the corpus .*{stem}.wav"):
        scan_speech(SpeechCorpus(path=tmp_path), ScanCache(), tmp_path / "bob")


def test_a_speakers_folder_that_once_was_output_dir_is_still_read(tmp_path):
    write_pair(tmp_path, "bob/b")
    for output in ("provenance/plan.json", "speech/c/tokens.txt", "speech/c/textgrids/b.TextGrid"):
        write(tmp_path / "bob" / output, "")
    found = scan(tmp_path)
    assert ([(u.id, u.speaker) for u in found.utterances], found.rejections) == ([("b", "bob")], [])


def test_facts_of_an_earlier_reader_are_not_served(tmp_path, monkeypatch):
    write_pair(tmp_path / "corpus", "a")
    with monkeypatch.context() as earlier:
        earlier.setattr("corpusmill.workflow.planning.cache._FACTS_VERSION", 1)
        earlier.setattr(
            clips, "learn_audio", lambda *_, **__: ["unsupported_audio", "needs ffmpeg"]
        )
        cache = ScanCache(tmp_path / "c")
        assert scan(tmp_path / "corpus", cache=cache).rejections
        cache.save()
    assert not scan(tmp_path / "corpus", cache=ScanCache(tmp_path / "c")).rejections


@pytest.mark.parametrize("time", ["6.25e-005", "6.25E-05", "0.0000625", ".625e-4"])
def test_a_textgrids_time_in_any_notation(tmp_path, time):
    write_audio(tmp_path / "a.wav")
    tier = f'"IntervalTier" "Ann" 0 1. 1 {time} 5e-001 "words"'
    write(tmp_path / "a.TextGrid", f'"ooTextFile" "TextGrid" 0 1e+000 <exists> 1 {tier}')
    (utterance,) = scan(tmp_path).utterances
    assert (utterance.clip.offset_s, utterance.clip.duration_s) == (0.0000625, 0.4999375)


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_textgrid_has_a_tier_for_each_speaker(tmp_path, form, encoding):
    write_audio(tmp_path / "talk.wav", 3)
    tiers = {
        "Zoë": [(0.25, 1, 'she said "item [2]"\nthen 3 more!'), (2, 3, "last")],
        "Al": [(0.5, 1.5, "yes")],
        "notes": [(0, 1, "a door")],
    }
    save_textgrid(tmp_path / "talk.TextGrid", tiers, form, encoding)
    assert [
        (u.id, u.speaker, " ".join(u.text.split()), u.clip.offset_s, u.clip.expected_s)
        for u in scan(tmp_path).utterances
    ] == [
        ("talk-Zoë-00000250", "Zoë", 'she said "item [2]" then 3 more!', 0.25, 0.75),
        ("talk-Zoë-00002000", "Zoë", "last", 2, 1),
        ("talk-Al-00000500", "Al", "yes", 0.5, 1),
    ]


def test_an_aligned_textgrid_is_one_utterance(tmp_path):
    write_audio(tmp_path / "ann/a.wav", 3)
    tiers = {"words": [(0.5, 1, "hi"), (1, 2, "there")], "phones": [(0.5, 0.7, "h")]}
    save_textgrid(tmp_path / "ann/a.TextGrid", tiers)
    (u,) = scan(tmp_path).utterances
    assert (u.id, u.speaker, u.text, u.clip.expected_s) == ("a", "ann", "hi there", 3)


@pytest.mark.parametrize(
    "damage",
    [lambda text: text[:-40], lambda text: text.replace("xmax = 2 ", "xmax = two "), lambda _: ""],
)
def test_a_damaged_textgrid_is_rejected_whole(tmp_path, damage):
    write_audio(tmp_path / "a.wav", 3)
    save_textgrid(path := tmp_path / "a.TextGrid", {"Al": [(0, 1, "one"), (1, 2, "two")]})
    write(path, damage(path.read_text()))
    found = scan(tmp_path)
    assert (found.utterances, reasons(found)) == ([], [("a", "malformed_textgrid")])

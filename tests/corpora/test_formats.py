"""What all speech formats share."""

import sys
from dataclasses import replace
from itertools import permutations
from types import SimpleNamespace

import pytest

from corpusmill.config.corpora import SPEECH_FORMATS
from corpusmill.corpora.detect import detect_format
from corpusmill.corpora.readers import Reader
from corpusmill.errors import UserError
from tests.corpora.writing import WRITERS, Said, reasons, scan, write, write_audio

TEXTS = ['"Well," she said, "no.', "naïve; isn’t it?", 'A 6" nail']


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    root = tmp_path_factory.mktemp("it's $HOME")
    corpus = []
    for number, text in enumerate(TEXTS):
        speaker = f"{number % 2}9"
        audio = root / "folder" / speaker / f"{speaker}-1-000{number}.flac"
        write_audio(audio, 1.0034 + number * 0.1033, seed=number)
        write(audio.with_suffix(".txt"), text)
        corpus.append(Said(audio.stem, speaker, text, audio))
    paths = {name: writer(root / name, corpus) for name, writer in WRITERS.items()}
    return {"folder": root / "folder", **paths}


def what_alignment_sees(found):
    return {
        u.id: (u.source_id, u.speaker, u.text, replace(u.clip, path="")) for u in found.utterances
    }


@pytest.mark.parametrize("format", WRITERS)
def test_every_format_gives_the_folders_utterances(corpora, format):
    expected, found = scan(corpora["folder"]), scan(corpora[format], format)
    assert sorted(utterance.text for utterance in expected.utterances) == sorted(TEXTS)
    assert what_alignment_sees(found) == what_alignment_sees(expected)
    assert found.rejections == []


def test_each_format_is_detected(corpora):
    assert [detect_format(path) for path in corpora.values()] == list(corpora)


def test_a_wrong_format_names_the_right_one(corpora):
    for actual, configured in permutations(corpora, 2):
        with pytest.raises(UserError, match=f"Set `format: {actual}`"):
            scan(corpora[actual], configured)


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(UserError, match="nowhere does not exist"):
        scan(tmp_path / "nowhere")


@pytest.mark.parametrize(
    ("path", "format", "kept", "rejected"),
    [
        ("librispeech-test-other", "librispeech", 100, []),
        ("timit-sample/corpus", "folder", 160, []),
        ("lhotse-fixtures/ami/cuts.json", "lhotse", 2, []),
        ("lhotse-fixtures/ljspeech", "lhotse", 2, []),
        ("lhotse-fixtures/libri/cuts_no_feats.json", "lhotse", 0, ["missing_transcript"]),
        ("lhotse-fixtures/mini_librispeech2", "kaldi", 0, ["command_not_allowed"] * 3),
        ("lhotse-fixtures/mini_librispeech2/lhotse", "lhotse", 0, ["command_not_allowed"] * 3),
    ],
)
def test_real_corpora(shared, path, format, kept, rejected):
    found = scan(shared / "data" / path, format)
    assert len(found.utterances) == kept
    assert [reason for _, reason in reasons(found)] == rejected


@pytest.mark.parametrize(
    ("path", "cause"),
    [("kaldi-arks", r"only \.ark"), ("htk-features", r"\.htk"), ("ud-turkish-boun", "conllu")],
)
def test_real_files_that_are_not_speech_are_refused(shared, path, cause):
    with pytest.raises(UserError, match=cause):
        scan(shared / "data" / path)


def test_a_new_format_is_a_module_and_a_line(tmp_path, monkeypatch):
    reader = Reader(lambda source: iter(()), lambda path: path.suffix == ".stm", (".stm",))
    monkeypatch.setitem(sys.modules, "stm_reader", SimpleNamespace(READER=reader))
    manifest = write(tmp_path / "talks.stm", "a 1 ann 0 1 words")
    assert detect_format(tmp_path) is None
    monkeypatch.setitem(SPEECH_FORMATS, "stm", "stm_reader")
    assert detect_format(tmp_path) == detect_format(manifest) == "stm"

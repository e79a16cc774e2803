"""The Kaldi data folder, the NeMo manifest, and what `drop_suspect` leaves out."""

import gzip
import json
import os
import shutil
import subprocess

import kaldiio
import numpy as np
import pytest
import soundfile

from corpusmill.formats.alignments import Word
from corpusmill.formats.audio.decoding import load_clip
from corpusmill.formats.features import FeatureShard
from corpusmill.speech.export.kaldi_data import _for_kaldi
from tests.speech.conftest import LONG_WORDS, SEGMENTS
from tests.speech.export.exporting import (
    FAR,
    Said,
    export,
    lines_of,
    merge,
    sweep,
    table_of,
)

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")


def assert_valid_for_kaldi(data):
    """The checks of Kaldi's validate_data_dir.sh, with the same `sort`."""

    def sort(*arguments):
        environment = os.environ | {"LC_ALL": "C"}
        return subprocess.check_output(["sort", *arguments], cwd=data, env=environment)

    tables = {path.name: table_of(path) for path in data.iterdir() if path.name != "frame_shift"}
    for name in tables:
        assert sort("-k1,1", "-u", name) == (data / name).read_bytes(), name
    assert sort("-k2", "utt2spk") == (data / "utt2spk").read_bytes()
    listed = [(u, speaker) for speaker, own in tables["spk2utt"].items() for u in own.split()]
    assert listed == list(tables["utt2spk"].items())
    for name in tables.keys() & {"text", "feats.scp", "utt2dur", "utt2num_frames", "segments"}:
        assert tables[name].keys() == tables["utt2spk"].keys(), name
    recordings = {segment.split()[0] for segment in tables.get("segments", {}).values()}
    assert (
        tables["wav.scp"].keys() == tables["reco2dur"].keys() == (recordings or set(tables["text"]))
    )


def test_kaldi_folder_leads_with_speakers_where_ids_do_not_sort_by_them(said, exported):
    assert_valid_for_kaldi(exported / "kaldi")
    segments = table_of(exported / "kaldi/segments")
    assert segments["ann+left"] == "talk+c0 1.23450 2.73450"
    assert segments[f"ann-b+{FAR}"] == "long 1.20000 2.30000"
    assert table_of(exported / "kaldi/text")["ann+left"] == 'One, "2"'
    assert table_of(exported / "kaldi/wav.scp")["plain"] == str(said["plain"].audio)


def test_kaldi_folder_of_whole_files_keeps_their_ids(tmp_path):
    speakers = {"a-1": "a", "a-2": "a", "b-1": "b", "é-1": "é"}
    shard = [Said(name, sweep(tmp_path / f"{name}.wav"), who) for name, who in speakers.items()]
    data = export(tmp_path, shard) / "kaldi"
    assert_valid_for_kaldi(data)
    assert table_of(data / "utt2spk") == speakers
    assert not (data / "segments").exists()


@needs_ffmpeg
def test_kaldi_computes_the_listed_features_from_the_listed_audio(kaldi, exported, tmp_path):
    script = """
        extract-segments scp:wav.scp segments ark:- |
            compute-fbank-feats --dither=0 --snip-edges=false --num-mel-bins=40 ark:- ark:"$1"/new
        copy-feats scp:feats.scp ark:"$1"/listed
    """
    subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script, "-", tmp_path],
        cwd=exported / "kaldi",
        env=os.environ | {"PATH": f"{kaldi}:{os.environ['PATH']}"},
        check=True,
    )
    new, listed = (dict(kaldiio.load_ark(str(tmp_path / name))) for name in ("new", "listed"))
    assert new.keys() == listed.keys() == table_of(exported / "kaldi/text").keys()
    long = FeatureShard(exported / "shards/1/features")["long"]
    assert np.array_equal(listed[f"ann-b+{FAR}"], long[20:130])
    for key, features in listed.items():
        loud = features[2:-2] > features.max() - 3  # Resamplers and decoders differ in the rest.
        assert new[key].shape == features.shape, key
        assert np.abs(new[key] - features)[2:-2][loud].max() < 0.2, key


@needs_ffmpeg
@pytest.mark.parametrize("name", ["two\nlines\\n.wav", "this|that.wav"])
def test_a_file_name_that_kaldi_cannot_take_is_piped(tmp_path, name):
    data = export(tmp_path, [Said("a", sweep(tmp_path / name))]) / "kaldi"
    (command,) = table_of(data / "wav.scp").values()
    assert len(subprocess.check_output(command.removesuffix("|"), shell=True)) > 2 * 16000


def test_kaldis_text_has_nothing_that_its_validator_refuses(tmp_path):
    written = ["<s>", "#0,", "(</s>)", "#01", "bell\x07", "é<s>"]
    words = tuple(Word(word, n / 10, (n + 1) / 10, 1) for n, word in enumerate(written))
    out = export(tmp_path, [Said("a", sweep(tmp_path / "a.wav"), words=words)])
    assert table_of(out / "kaldi/text") == {"a": "<s>_ #0_, (</s>_) #01 bell_ é<s>_"}
    assert _for_kaldi("<s> (</s>) é<s>") == "<s>_ (</s>_) é<s>_"  # `normalize` may write them.
    assert [word["word"] for word in lines_of(out / "words.jsonl")[0]["words"]] == written
    for search in (["-w", "<s>"], ["-w", "</s>"], ["-w", "#0"], ["[^[:print:][:space:]]"]):
        environment = os.environ | {"LC_ALL": "C.UTF-8"}
        assert (
            subprocess.run(["grep", *search, out / "kaldi/text"], env=environment).returncode == 1
        )


def test_nemo_gets_the_aligned_samples_from_a_plain_mono_file(said, exported):
    lines = {line["id"]: line for line in lines_of(exported / "nemo.jsonl")}
    assert len(lines) == 9
    assert lines["plain"]["audio_filepath"] == str(said["plain"].audio)
    assert lines["right"] == {
        "split": "train",
        "origin": "given",
        "audio_filepath": str(exported / "shards/1/pieces/right.flac"),
        "offset": 0.0,
        "duration": 4.0,
        "text": 'One, "2"',
        "id": "right",
        "speaker": "bob b",
    }
    for name in ("plain", "stereo", "left", "right", "piped"):
        with soundfile.SoundFile(lines[name]["audio_filepath"]) as file:  # As NeMo reads it.
            file.seek(int(lines[name]["offset"] * file.samplerate))
            samples = file.read(round(lines[name]["duration"] * file.samplerate))
        np.testing.assert_allclose(samples, load_clip(said[name].clip, 16000).samples, atol=1e-4)


def test_nemo_finds_a_segment_in_the_copy_of_its_utterance(tmp_path):
    audio = sweep(tmp_path / "audio/a.wav", 5.0123, channels=2)
    long = Said("long", audio, "ann", LONG_WORDS, offset_s=1.0, channel=1, segments=SEGMENTS)
    _, line = lines_of(export(tmp_path, [long]) / "nemo.jsonl")
    copy, _ = soundfile.read(line["audio_filepath"], 16000, round(line["offset"] * 16000))
    np.testing.assert_allclose(copy, soundfile.read(audio, 16000, 51200)[0][:, 1], atol=1e-4)


def test_no_manifest_has_a_label_or_a_note(tmp_path):
    written = [("Interviewer:", "label"), ("Yes", None), ("[laughs]", "note"), ("so.", None)]
    words = tuple(Word(w, n / 4, (n + 1) / 4, 1, role=role) for n, (w, role) in enumerate(written))
    out = export(tmp_path, [Said("a", sweep(tmp_path / "a.wav"), words=words)])
    [cut] = map(json.loads, gzip.decompress((out / "cuts.jsonl.gz").read_bytes()).splitlines())
    assert table_of(out / "kaldi/text") == {"a": "Yes so."}
    assert lines_of(out / "nemo.jsonl")[0]["text"] == cut["supervisions"][0]["text"] == "Yes so."
    assert len(lines_of(out / "words.jsonl")[0]["words"]) == 4


def test_drop_suspect_spares_the_timings(said, exported, tmp_path):
    pieces = sorted(exported.glob("shards/*/pieces"))
    out = merge(tmp_path, pieces, said["left"].audio.parent, drop_suspect=True)
    assert (out / "words.jsonl").read_bytes() == (exported / "words.jsonl").read_bytes()
    trusted = {"plain", "deep", "stereo", "left", "right", "piped", FAR}
    with gzip.open(out / "cuts.jsonl.gz") as cuts:
        assert {json.loads(line)["id"] for line in cuts} == trusted
    assert {line["id"] for line in lines_of(out / "nemo.jsonl")} == trusted
    assert {key.split("+", 1)[1] for key in table_of(out / "kaldi/text")} == trusted
    assert_valid_for_kaldi(out / "kaldi")

"""Kaldi folders, and the manifests of Lhotse and NeMo."""

import gzip
import json

import numpy as np
import pytest
import yaml

from corpusmill.corpora.detect import detect_format
from corpusmill.corpora.limits import MAX_LINE_CHARACTERS
from corpusmill.errors import UserError
from corpusmill.formats.audio.decoding import load_clip
from corpusmill.formats.rejections import RecordError
from tests.corpora.writing import (
    RATE,
    noise,
    reasons,
    recording,
    scan,
    supervision,
    texts,
    write,
    write_audio,
    write_json_lines,
)


def spans(found):
    return {u.id: (u.clip.offset_s, u.clip.duration_s, u.clip.channel) for u in found.utterances}


def test_kaldi_accounts_for_each_utterance_once(tmp_path):
    write_audio(tmp_path / "audio/long one.wav", 3, channels=2)
    data = tmp_path / "data/train"
    write(data / "wav.scp", "r audio/long one.wav\r\n\r\nspare x.wav\r\nark x.ark:12\r\n")
    segments = {
        "b": "r 1 -1",
        "a": "r 0.5 1.25 1",
        "late": "r 2 9",
        "backward": "r 2 1",
        "garbled": "r one 2",
        "lost": "other 0 1",
        "packed": "ark 0 1",
        "blank": "r 0 1",
        "latin": "r 0 1",
        "untold": "r 0 1",
    }
    write(data / "segments", "".join(f"{id} {rest}\n" for id, rest in segments.items()))
    told = "".join(f"{id} {id} said\n" for id in [*list(segments)[:7], "unheard", "a"])
    write(data / "text", f"{told}blank\nlatin café\n", "cp1252")
    found = scan(data, "kaldi")
    assert spans(found) == {"a": (0.5, 0.75, 1), "b": (1, None, None)}
    assert {r.id: (r.reason, r.source.rpartition("/")[2]) for r in found.rejections} == {
        "a": ("duplicate_id", "text:9"),
        "late": ("segment_past_end", "segments:3"),
        "backward": ("bad_segment", "segments:4"),
        "garbled": ("malformed_line", "segments:5"),
        "lost": ("missing_audio", "text:6"),
        "packed": ("unsupported_audio", "wav.scp:4"),
        "blank": ("empty_transcript", "text:10"),
        "latin": ("bad_encoding", "text:11"),
        "untold": ("missing_transcript", "segments:10"),
        "unheard": ("missing_audio", "text:8"),
        "spare": ("missing_transcript", "wav.scp:3"),
    }


def test_commands_run_only_when_allowed_and_never_in_a_scan(tmp_path):
    audio, mark = write_audio(tmp_path / "my audio.wav"), tmp_path / "ran"
    write(tmp_path / "data/wav.scp", f"a touch {mark}; cat 'my audio.wav' |\nb false | cat |\n")
    write(tmp_path / "data/text", "a one\nb two\n")
    refused = scan(tmp_path / "data", "kaldi")
    assert [r.reason for r in refused.rejections] == ["command_not_allowed"] * 2
    assert "allow_commands" in refused.rejections[0].detail
    a, b = scan(tmp_path / "data", "kaldi", allow_commands=True).utterances
    assert not mark.exists()
    np.testing.assert_array_equal(load_clip(a.clip, RATE).samples, noise()[:, 0])
    with pytest.raises(RecordError, match="status 1"):
        load_clip(b.clip, RATE)
    mark.unlink()
    assert scan(tmp_path / "data", "kaldi", allow_commands=True).utterances[0] == a
    write_audio(audio, seed=1)
    assert scan(tmp_path / "data", "kaldi", allow_commands=True).utterances[0].clip != a.clip


def run_command(folder, command):
    write_audio(folder / "a.flac", 20)
    write(folder / "wav.scp", f"a {command} |")
    write(folder / "text", "a words")
    (utterance,) = scan(folder, "kaldi", allow_commands=True).utterances
    return utterance.clip


def test_only_a_pipelines_last_status_counts(tmp_path):
    write_audio(tmp_path / "long.wav", 20)
    clip = run_command(tmp_path, f"cat long.wav | head -c {44 + 2 * RATE}")
    np.testing.assert_array_equal(load_clip(clip, RATE).samples, noise(20)[:RATE, 0])


@pytest.mark.parametrize(
    ("command", "reason", "said"),
    [
        ("no-such-decoder a.flac | cat", "missing_program", "no-such-decoder"),
        ("FOLDER/bin/sph2pipe a.flac | cat a.flac", "missing_program", " sph2pipe"),
        ("cat FOLDER/gone.wav | cat", "command_failed", "status 1: cat: gone.wav"),
        ("cat a.flac; exit 3", "command_failed", "status 3"),
        ("cat FOLDER/text", "corrupt_audio", "the command's output cannot be decoded"),
    ],
)
def test_why_a_command_failed(tmp_path, command, reason, said):
    clip = run_command(tmp_path, command.replace("FOLDER", str(tmp_path)))
    with pytest.raises(RecordError, match=said) as caught:
        load_clip(clip, RATE)
    assert caught.value.reason == reason
    assert str(tmp_path) not in str(caught.value)


def test_a_killed_command_stops_the_job(tmp_path):
    with pytest.raises(UserError, match="was killed"):
        load_clip(run_command(tmp_path, "sh -c 'cat a.flac; kill -9 $$' | cat"), RATE)


def test_a_commands_digest_follows_its_words_and_files_but_not_its_folder(tmp_path):
    def digest(name, command):
        return run_command(tmp_path / name, command.replace("HERE", str(tmp_path / name))).digest

    for command in ("cat a.flac", "cat HERE/a.flac", "decode --input=HERE/a.flac"):
        assert digest("old", command) == digest("new", command)
    assert digest("old", "sox a.flac trim 0 3") != digest("old", "sox a.flac trim 0 4")


def test_a_segment_may_end_half_a_second_late(tmp_path):
    write(tmp_path / "wav.scp", f"r {write_audio(tmp_path / 'r.wav')}")
    write(tmp_path / "segments", "a r 0.3 1.5\nb r 0.3 1.51")
    write(tmp_path / "text", "a one\nb two")
    found = scan(tmp_path, "kaldi")
    assert (spans(found), reasons(found)) == ({"a": (0.3, None, None)}, [("b", "segment_past_end")])


def test_segments_on_an_unplugged_drive_stop_the_build(tmp_path):
    run_command(tmp_path, "cat a.flac")
    (tmp_path / "segments").symlink_to("gone")
    with pytest.raises(UserError, match=r"Cannot read .*segments"):
        scan(tmp_path, "kaldi")


def test_nemo_reads_a_transcripts_file(tmp_path):
    line = {"audio_filepath": str(write_audio(tmp_path / "a.wav")), "text_filepath": "said/a.txt"}
    write(tmp_path / "said/a.txt", "\ufeffin a\r\nfile\r\n")
    manifest = write_json_lines(tmp_path / "m.json", [line])
    assert detect_format(manifest) == "nemo"
    more = {
        "b": {"text": "inline"},
        "c": {"normalized_text": "last"},
        "d": {"text_filepath": "gone.txt"},
    }
    write_json_lines(manifest, [line, *(line | keys | {"id": id} for id, keys in more.items())])
    found = scan(manifest, "nemo")
    assert texts(found) == {"a": "in a file", "b": "inline", "c": "in a file"}
    assert reasons(found) == [("d", "missing_transcript")]


def test_a_command_may_nest_its_quotes(tmp_path):
    write_audio(tmp_path / 'a"b.wav')
    write(tmp_path / "wav.scp", f"""a cat "$(echo '{tmp_path}/a"b.wav')" |""")
    write(tmp_path / "text", "a words")
    (utterance,) = scan(tmp_path, "kaldi", allow_commands=True).utterances
    np.testing.assert_array_equal(load_clip(utterance.clip, RATE).samples, noise()[:, 0])


@pytest.mark.parametrize("name", ["cuts.jsonl.gz", "cuts.json", "cuts.yaml"])
def test_a_cut_gives_an_utterance_for_each_supervision(tmp_path, name):
    write_audio(tmp_path / "audio/r.wav", 4, channels=2)
    array = {"storage_type": "numpy_hdf5", "storage_path": "ali.h5", "storage_key": "c"}
    write(tmp_path / "ali.h5", "")
    cut = {
        "id": "c",
        "start": 1,
        "recording": recording("r", "audio/r.wav", channels=(0, 1)),
        "supervisions": [
            supervision("left", "r", 0, 1),
            supervision("right", "r", 0.5, 1, channel=1),
            supervision("both", "r", 2, 1, channel=[0, 1]),
        ],
        "custom": {"token_alignment": {"array": array, "frame_shift": 0.04, "start": 1}},
    }
    content = {
        "cuts.jsonl.gz": gzip.compress(json.dumps(cut).encode()),
        "cuts.json": json.dumps([cut], indent=2),
        "cuts.yaml": yaml.safe_dump([cut]),
    }
    found = scan(write(tmp_path / "manifests" / name, content[name]), "lhotse")
    assert spans(found) == {"left": (1, 1, 0), "right": (1.5, 1, 1), "both": (3, None, None)}
    given = found.utterances[1].token_alignment
    assert (given.array["array"]["storage_path"], given.offset_s) == (str(tmp_path / "ali.h5"), 0.5)


def test_bad_cuts_are_rejected(tmp_path):
    audio = recording("r", write_audio(tmp_path / "r.wav"))

    def cut(id, source=audio, **more):
        return {"id": id, "recording": source, "supervisions": [supervision(id, "r", 0, 1) | more]}

    cuts = [
        cut("good"),
        cut("good"),
        cut("fast", audio | {"transforms": [{"name": "Tempo"}]}),
        cut("features", None),
        cut("typed", text=["a"]),
        cut("endless", channel=float("inf")),
        cut("deaf", channel=3),
        cut("bare") | {"supervisions": []},
        {"id": "mixed", "tracks": []},
        [],
    ]
    found = scan(write_json_lines(tmp_path / "cuts.jsonl", cuts), "lhotse")
    assert list(texts(found)) == ["good"]
    assert [(r.id, r.reason) for r in found.rejections] == [
        ("good", "duplicate_id"),
        ("fast", "unsupported_cut"),
        ("features", "missing_audio"),
        ("typed", "malformed_line"),
        ("endless", "malformed_line"),
        ("deaf", "missing_channel"),
        ("bare", "missing_transcript"),
        ("mixed", "missing_transcript"),
        ("", "malformed_line"),
    ]


def test_joined_and_padded_cuts_are_timed_in_their_own_files(tmp_path):
    def track(id, start, offset):
        audio = recording(id, write_audio(tmp_path / f"{id}.wav", 4))
        cut = {"start": start, "recording": audio, "supervisions": [supervision(id, id, 0.5, 1)]}
        return {"cut": cut, "offset": offset}

    padding = {"cut": {"id": "padding", "duration": 2}, "offset": 5}
    joined = {"id": "joined", "tracks": [track("a", 0, 0), track("b", 1, 2), padding]}
    found = scan(write_json_lines(tmp_path / "cuts.jsonl", [joined]), "lhotse")
    assert (spans(found), found.rejections) == ({"a": (0.5, 1, None), "b": (1.5, 1, None)}, [])


@pytest.mark.parametrize(
    ("array_start_s", "frames", "offset_s"),
    [(1, 74, 0.5), (0, 74, 0.5), (0, 99, 1.5), (0.25, 93, 1.25)],
    ids=["lhotse", "icefall", "truncated", "truncated twice"],
)
def test_where_an_utterance_starts_in_its_token_alignment(
    tmp_path, array_start_s, frames, offset_s
):
    array = {"storage_path": "ali.h5", "shape": [frames]}
    cut = {
        "start": 1,
        "duration": 3,
        "recording": recording("r", write_audio(tmp_path / "r.wav", 4)),
        "supervisions": [supervision("early", "r", 0.5, 1)],
        "custom": {
            "token_alignment": {"array": array, "frame_shift": 0.04, "start": array_start_s}
        },
    }
    (utterance,) = scan(write_json_lines(tmp_path / "cuts.jsonl", [cut]), "lhotse").utterances
    assert utterance.token_alignment.offset_s == offset_s


def test_a_lhotse_manifest_finds_its_partner(tmp_path):
    audio = write_audio(tmp_path / "r.wav")
    for split in ("dev", "train"):
        write_json_lines(tmp_path / f"x_recordings_{split}.jsonl", [recording(split, audio)])
        write_json_lines(
            tmp_path / f"x_supervisions_{split}.jsonl", [supervision(split, split, 0, 1)]
        )
    for name in ("x_recordings_dev.jsonl", "x_supervisions_dev.jsonl"):
        found = scan(tmp_path / name, "lhotse")
        assert (list(texts(found)), found.rejections) == (["dev"], [])
    assert list(texts(scan(tmp_path, "lhotse"))) == ["dev", "train"]


def test_nemo_segments_namesakes_and_bad_lines(tmp_path):
    for folder in "ab":
        write_audio(tmp_path / folder / "x.wav", 3)
    rows = [
        {"audio_filepath": "a/x.wav", "text": "first", "offset": 0, "duration": 1},
        {"audio_filepath": "a/x.wav", "text": "second", "offset": 1.5, "duration": "1.0"},
        {"audio_filepath": "b/x.wav", "text": 12},
        {"audio_filepath": "b/x.wav", "text": "again"},
        {"audio_filepath": "b/x.wav", "text": "when", "offset": float("nan")},
        {"text": "where"},
    ]
    lines = [*map(json.dumps, rows), '{"audio_filepath": ', "x" * (MAX_LINE_CHARACTERS + 1), "7"]
    found = scan(write(tmp_path / "train.json", "\ufeff" + "\r\n\r\n".join(lines)), "nemo")
    assert [
        (u.source_id, u.text, u.clip.offset_s, u.clip.duration_s) for u in found.utterances
    ] == [
        ("a/x", "first", 0, 1),
        ("x-00001500", "second", 1.5, 1),
        ("b/x", "12", 0, None),
    ]
    assert [(r.source.rpartition(":")[2], r.reason) for r in found.rejections] == [
        ("7", "duplicate_id"),
        ("9", "malformed_line"),
        ("11", "malformed_line"),
        ("13", "malformed_line"),
        ("15", "line_too_long"),
        ("17", "malformed_line"),
    ]


@pytest.mark.parametrize("first_line", ["[train]", "[1, 2]"])
def test_a_bracket_on_the_first_line_costs_only_that_line(tmp_path, first_line):
    write_audio(tmp_path / "a.wav")
    content = f'{first_line}\n{{"audio_filepath": "a.wav", "text": "words"}}'
    found = scan(write(tmp_path / "m.json", content), "nemo")
    assert (texts(found), reasons(found)) == ({"a": "words"}, [("", "malformed_line")])


def test_nemo_picks_a_channel(tmp_path):
    line = {"audio_filepath": str(write_audio(tmp_path / "a.wav", channels=2)), "text": "words"}
    lines = [line | {"id": str(pick), "channel_selector": pick} for pick in (1, "average")]
    found = scan(write_json_lines(tmp_path / "m.json", lines), "nemo")
    assert spans(found) == {"1": (0, None, 1), "average": (0, None, None)}


def test_a_missing_file_is_not_confused_with_a_namesake(tmp_path):
    write_audio(tmp_path / "corpus/x.wav")
    write_audio(tmp_path / "corpus/ann/y.wav")
    paths = ["bob/x.wav", "/old/disk/corpus/ann/y.wav"]
    rows = [{"audio_filepath": path, "text": "words"} for path in paths]
    found = scan(write_json_lines(tmp_path / "corpus/m.jsonl", rows), "nemo")
    assert (list(texts(found)), reasons(found)) == (["y"], [("x", "missing_audio")])


def test_a_truncated_manifest_stops_the_build(tmp_path):
    content = gzip.compress(b'{"audio_filepath": "a.wav", "text": "words"}\n' * 50)
    with pytest.raises(UserError, match=r"Cannot read .*m\.jsonl\.gz"):
        scan(write(tmp_path / "m.jsonl.gz", content[:-10]), "nemo")

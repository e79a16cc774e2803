import json
import subprocess

import kaldiio
import numpy as np
import pytest

from corpusmill.errors import UserError
from corpusmill.formats.rejections import write_rejections
from corpusmill.records import Rejection
from corpusmill.report.show.recognise import records_of
from corpusmill.text.mlm.reader import ItemReader, MlmIndex
from corpusmill.vocab import Vocabularies
from tests.support import BIN, run


def shown(path, id=None) -> dict[str, str]:
    return dict(records_of(str(path), id))


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    features = {key: np.full((6, 2), 1.5, np.float32) for key in ("a", "a-b")}
    kaldiio.save_ark(str(folder / "feats.ark"), features, scp=str(folder / "feats.scp"))
    (folder / "post.txt").write_text("".join(f"{key} {'[ 7 1 ] ' * 6}\n" for key in features))
    arguments = [f"ark:{folder / name}" for name in ("feats.ark", "post.txt", "egs.1.ark")]
    run("corpusmill", "get-egs", "--num-frames=3", *arguments)
    return folder


def test_egs_are_printed_up_to_the_limit(tables):
    result = run("corpusmill", "show", tables / "egs.1.ark", "--limit", 3)
    assert [line for line in result.stdout.splitlines() if line[:1] == "a"] == [
        "a-0",
        "a-3",
        "a-b-0",
    ]
    assert result.stdout.count("labels: 7×3") == 3
    assert "--limit 0" in result.stderr


def test_an_id_picks_a_key_or_an_utterances_egs(tables):
    assert list(shown(tables / "egs.1.ark", "a")) == ["a-0", "a-3"]
    assert list(shown(f"scp:{tables / 'feats.scp'}", "a-b")) == ["a-b"]


def test_an_utterance_has_its_words_and_times(built):
    timings = built.results / "speech/talks/words.jsonl"
    line = json.loads(timings.read_bytes().splitlines()[3])
    for path in (built.results, timings.parent, timings):
        (body,) = shown(path, line["id"]).values()
        rows = [row.split() for row in body.splitlines()[3:]]
        expected = [(word["start"], word["end"], word["word"]) for word in line["words"]]
        assert [(float(row[0]), float(row[1]), row[3]) for row in rows] == expected


def test_a_rejected_utterance_says_why(built):
    assert list(shown(built.results, "broken")) == ["broken: rejected, corrupt_audio"]


def test_every_rejected_record_with_the_id_is_shown_in_order(tmp_path):
    (tmp_path / "words.jsonl").touch()
    rows = [
        Rejection("a", "text:1", "missing_audio", ""),
        Rejection("a", "text:2", "duplicate_id", ""),
    ]
    write_rejections(tmp_path / "rejected.tsv", rows)
    assert list(shown(tmp_path, "a").values()) == ["text:1", "text:2"]


def test_a_speech_shard_lists_its_utterances(built):
    (shard,) = (built.results / "speech/talks/shards").iterdir()
    header, first, *others = shown(shard).items()
    assert "10 utterances" in header[0]
    assert len(others) == 9
    transcript = (built.folder / "speech/john/john-01.txt").read_text(encoding="utf-8")
    assert [word.rpartition("@")[0] for word in first[1].split()] == transcript.split()
    assert "frames" in next(iter(shown(shard / "round0").values()))


def test_items_are_those_of_the_dataset(built):
    folder = built.results / "text/mlm"
    reader = ItemReader(folder, MlmIndex.load(folder), "train", 0)
    expected = reader.masked([2], 0)[0].render(Vocabularies.load(folder / "vocab"))
    (file,) = folder.glob("items/*/*/train.safetensors")
    for path in (folder, file, file.parent, folder / "masks/0"):
        (body,) = shown(path, "2").values()
        assert body.split() == expected.split()
    assert len(shown(folder)) == len(reader)


def test_a_text_shard_has_a_word_to_a_line(built):
    (shard,) = (built.results / "text/pages/shards").iterdir()
    (body,) = shown(shard, "0").values()
    assert body.splitlines()[-1].split() == ["PT", "PT:."]


def test_control_codes_do_not_reach_the_terminal(tmp_path):
    (tmp_path / "text").write_text("key \x1b[2Jword\u202e\n", encoding="utf-8")
    assert run("corpusmill", "show", tmp_path / "text").stdout == "key\n  \\x1b[2Jword\\u202e\n\n"


def test_a_reader_may_stop_early(tmp_path):
    (tmp_path / "text").write_text("key word\n" * 50_000)
    script = 'set -o pipefail; "$0" show "$1" --limit 0 | head -1'
    command = ["bash", "-c", script, BIN / "corpusmill", tmp_path / "text"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "key\n", "")


@pytest.mark.parametrize(
    ("path", "id", "message"),
    [
        ("nowhere", None, "There is no file or folder"),
        (".", "nobody", "has no record 'nobody'"),
        ("report.html", None, "Cannot show"),
        ("speech/talks/cuts.jsonl.gz", None, "Cannot show"),
        ("speech/talks/nemo.jsonl", None, "nemo.jsonl:1 is not a line of words.jsonl"),
        ("logs", None, "holds nothing to show"),
        ("text/mlm", "first", "go by their number"),
        ("text/mlm", "9999", "has no record '9999'"),
    ],
)
def test_errors_say_what_is_wrong(built, path, id, message):
    with pytest.raises(UserError, match=message):
        shown(built.results / path, id)

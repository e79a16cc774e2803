"""Damaged archives give a clear error or a result: never a crash, a hang or a huge allocation."""

import random
import struct
import tracemalloc

import kaldiio
import pytest

from corpusmill.errors import UserError
from corpusmill.formats.kaldi import commands
from corpusmill.formats.kaldi.render import render_table
from corpusmill.speech.splice.command import splice_feats
from tests.formats.kaldi.tables import (
    CM3,
    EVERY_FORM,
    example,
    frame,
    hard,
    mutate,
    random_features,
    save_alignments,
    sized,
)

pytestmark = pytest.mark.filterwarnings("error")

MUTANTS = 150
CONTEXTS = {"left_context": 4, "right_context": 4}


def relabel():
    commands.relabel_egs("ark:ali.ark", "ark:egs", "ark,t:out")


def relabel_from_scripts():
    commands.relabel_egs("scp:ali.scp", "ark:egs", "ark:out")


def get_egs():
    options = {"num_frames": 2, "const_feat_dim": 1, "htk_in": False, "num_threads": 1}
    commands.get_egs("ark:feats", "ark:post", "ark:out", **CONTEXTS, **options)


def splice_htk():
    splice_feats("scp:htk.scp", "ark:out", **CONTEXTS, model_dim=0, stride=1, htk_in=True)


def render():
    list(render_table("all"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "egs").write_bytes(EVERY_FORM)
    save_alignments(tmp_path / "ali.ark", {"u": range(6), "v": [1]})
    (tmp_path / "ali.scp").write_text("u ali.ark:2\nv ali.ark:41\n")
    storage = {
        "a": {},
        "b": {"compression_method": 2},
        "c": {"compression_method": 3},
        "d": {"text": True},
    }
    for key, options in storage.items():
        kaldiio.save_ark("feats", random_features({key: 2}, 2), append=True, **options)
    (tmp_path / "post").write_bytes(
        b"a \0B"
        + sized(2)
        + frame(1, 1.0) * 2
        + b"b \0B"
        + sized(2)
        + frame(1, 0.5, 2, 0.5) * 2
        + b"c [ 1 1 ] [ 2 0.5 3 0.5 ]\nd [ ] [ 1 1 ]\n"
    )
    (tmp_path / "htk").write_bytes(struct.pack(">iiHH4f4h", 6, 10**5, 4, 0o2006, *range(1, 9)))
    (tmp_path / "htk.scp").write_text("u htk\n")
    tables = [(tmp_path / name).read_bytes() for name in ("ali.ark", "post", "feats")]
    (tmp_path / "all").write_bytes(b"".join(tables))
    return tmp_path


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("egs", relabel),
        ("ali.ark", relabel),
        ("ali.scp", relabel_from_scripts),
        ("feats", get_egs),
        ("post", get_egs),
        ("htk", splice_htk),
        ("all", render),
    ],
)
def test_damage_gives_only_clear_errors(folder, name, command):
    command()
    content, chance = (folder / name).read_bytes(), random.Random(0)

    def attempt(mutant):
        """Whether it was refused, and the peak of memory."""
        (folder / "out").unlink(missing_ok=True)
        (folder / name).write_bytes(mutant)
        tracemalloc.start()
        try:
            command()
        except UserError:
            assert not list(folder.glob("*out"))
            return True, tracemalloc.get_traced_memory()[1]
        else:
            return False, tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    refused = 0
    for mutant in (mutate(content, chance) for _ in range(MUTANTS)):
        is_refused, peak_bytes = attempt(mutant)
        refused += is_refused
        # Python's own table of interned strings may grow once. The input's allocation would recur.
        assert peak_bytes < 10e6 or attempt(mutant)[1] < 10e6
    assert refused > MUTANTS / 4


def test_a_huge_length_in_a_pipe_allocates_only_what_arrives(folder):
    (folder / "ali.ark").write_bytes(b"u \0B" + sized(2**24) + sized(1))
    tracemalloc.start()
    with pytest.raises(UserError, match="truncated or corrupt"):
        commands.relabel_egs("ark:cat ali.ark |", "ark:egs", "ark:out")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 10e6


@pytest.mark.parametrize("length", [b"<Lab1> \4", b"CM3 " + CM3[4:12], b"FV \4"])
def test_a_corrupt_length_does_not_load_a_large_archive(folder, length):
    record = example("u-0", hard(1))
    at = record.index(length) + len(length)
    with (folder / "egs").open("wb") as file:
        file.write(record[:at] + struct.pack("<i", 10**8) + record[at + 4 :])
        file.truncate(10**9)
    with pytest.raises(UserError, match=r"100000000.*corrupt"):
        relabel()

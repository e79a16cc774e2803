"""Relabelling in pieces, on two cores, gives what reading in order gives."""

import logging
from codecs import BOM_UTF8
from pathlib import Path
from random import Random

import numpy as np
import pytest

from corpusmill.errors import UserError
from corpusmill.formats.kaldi import commands
from corpusmill.formats.kaldi.egs import pieces
from corpusmill.formats.kaldi.egs.scanning import CLOSING
from tests.formats.kaldi import tables

LENGTHS = {f"u{number}": 20 + number for number in range(12)}
CUTTING = {"left_context": 1, "right_context": 1, "num_frames": 3, "const_feat_dim": 0}


@pytest.fixture(autouse=True)
def egs(tmp_path, monkeypatch):
    """Hard and soft examples. One utterance has no alignment."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pieces, "_PIECE_BYTES", 1000)
    monkeypatch.setattr(pieces, "_SAMPLED_LINES", 3)
    soft, hard = [(1, 0.25), (2, 0.75)], [(1, 1)]
    posteriors = {key: [soft if n % 2 else hard] * n for key, n in LENGTHS.items()}
    features = tables.save(Path("feats.ark"), tables.random_features(LENGTHS, dim=12))
    labels = tables.save_posteriors(Path("post"), posteriors)
    commands.get_egs(
        features, labels, "ark,scp:egs,egs.scp", **CUTTING, htk_in=False, num_threads=1
    )
    alignments = {key: np.arange(n) for key, n in LENGTHS.items() if key != "u4"}
    tables.save_alignments(Path("ali.ark"), alignments)


@pytest.fixture
def both_ways(monkeypatch, caplog):
    """Checks that they agree, and returns the outcome and how many pieces were delivered."""
    caplog.set_level(logging.INFO)
    delivered, deliver_in_order = [], commands.deliver_in_order

    def counting(*arguments):
        delivered.extend(results := deliver_in_order(*arguments))
        return results

    def outcome(table, least_pieces):
        monkeypatch.setattr(commands, "_PIECES_WORTH_A_FORK", least_pieces)
        Path("out").unlink(missing_ok=True)
        caplog.clear()
        try:
            commands.relabel_egs("ark:ali.ark", table, "ark:out")
        except UserError as error:
            assert not Path("out").exists()
            return str(error)
        return Path("out").read_bytes(), caplog.messages

    def compare(table):
        delivered.clear()
        in_order = outcome(table, 10**9)
        assert outcome(table, 1) == in_order
        return in_order, len(delivered)

    monkeypatch.setattr(commands, "deliver_in_order", counting)
    return compare


def edit(name, change):
    Path(name).write_bytes(change(Path(name).read_bytes()))


@pytest.mark.parametrize("table", ["ark:egs", "scp:egs.scp", "scp:shuffled.scp"])
def test_whole_tables(both_ways, table):
    lines = Path("egs.scp").read_text().splitlines(keepends=True)
    Path("shuffled.scp").write_text("".join(Random(0).sample(lines, len(lines))))
    (_, messages), delivered = both_ways(table)
    assert delivered > 15
    assert tables.labels_in("out")["u11-27"] == [27, 28, 29]
    assert messages[0].startswith("8 examples keep their old labels")


def test_a_closing_token_in_a_matrix_ends_no_piece(both_ways):
    def plant(content):
        at = content.index(b"<LeftContext>", 5000) - len(CLOSING)
        return content[:at] + CLOSING + content[at + len(CLOSING) :]

    edit("egs", plant)
    _, delivered = both_ways("ark:egs")
    assert delivered == 4
    assert list(tables.read_examples("out")) == list(tables.read_examples("egs"))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: BOM_UTF8 + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"u7-0 ", b"\nu7-0\t"),
        lambda text: text.rstrip(),
        lambda text: text + b"\n\n",
    ],
)
def test_script_files_as_editors_save_them(both_ways, change):
    expected, _ = both_ways("scp:egs.scp")
    edit("egs.scp", change)
    assert both_ways("scp:egs.scp")[0] == expected


def test_faults_are_named_where_they_are(both_ways):
    edit("egs.scp", lambda text: text.replace(b"u7-0 ", b"u7-0"))
    message, delivered = both_ways("scp:egs.scp")
    assert "egs.scp, line 57: expected a key and a value" in message
    assert delivered
    edit("egs", lambda content: content.replace(b"u9-12 ", b"u9-99 "))
    assert "'u9-99' reaches frame 101" in both_ways("ark:egs")[0]


@pytest.mark.parametrize("table", ["ark:egs", "ark,p:egs", "scp:egs.scp", "scp,p:egs.scp"])
def test_damage(both_ways, table):
    whole, random = Path("egs").read_bytes(), Random(0)
    undamaged, _ = both_ways(table)
    for _ in range(8):
        at = random.randrange(len(whole))
        Path("egs").write_bytes(whole[:at] + random.choice([b"", whole[at + 1 :]]))
        assert both_ways(table)[0] != undamaged

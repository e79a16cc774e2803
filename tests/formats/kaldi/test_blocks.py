"""The vectorised readers give what the record-by-record parser gives, and are really used."""

import random
import struct

import pytest

from corpusmill.errors import UserError
from corpusmill.formats.kaldi.egs import block_reader
from corpusmill.formats.kaldi.egs.examples import read_example
from corpusmill.formats.kaldi.tables.reader import read_table
from corpusmill.formats.kaldi.tables.specifiers import ReadSpecifier
from corpusmill.formats.kaldi.tables.streams import Streams
from tests.formats.kaldi.tables import EVERY_FORM, example, frame, hard, mutate, sized

MUTANTS = 100
CM = b"CM " + struct.pack("<ffii", 0, 1, 9, 1) + bytes(range(17))
CM2 = b"CM2 " + struct.pack("<ffii", 0, 1, 3, 2) + bytes(range(12))
IRREGULAR = [
    ("é-0", hard(1, 2, 3), CM),
    ("u-1", b"<Lab2> " + sized(2) + frame(3, 0.25, 7, 0.75) + frame()),
    ("a-longer-key-20", hard(4), CM2, b"FV " + sized(1) + struct.pack("<f", 0.5)),
    ("u-3", b"<Lab2> " + sized(1) + frame(4, 0.5), CM2),
    ("u-4", hard(5, 6)),
]
RECORDS = [example("x" * n + key, *rest) for n in range(16) for key, *rest in IRREGULAR]


@pytest.fixture(autouse=True)
def small_blocks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(block_reader, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(block_reader, "_FIRST_SCRIPT_LINES", 5)


@pytest.fixture
def parsed(monkeypatch):
    """A list that grows whenever the slow parser reads an example for the block reader."""
    calls = []

    def counting(*arguments):
        calls.append(arguments)
        return read_example(*arguments)

    monkeypatch.setattr(block_reader, "read_example", counting)
    return calls


def blocks(table):
    return list(block_reader.read_blocks(Streams(), ReadSpecifier.parse(table)))


def by_blocks(table):
    return [record for block in blocks(table) for record in block]


def by_records(table):
    return list(read_table(Streams(), ReadSpecifier.parse(table), read_example))


def outcome(read, table):
    try:
        return read(table)
    except UserError as error:
        return str(error)


def write_archive(path, records):
    """Returns the lines of its script file."""
    path.write_bytes(b"".join(records))
    lines, size = [], 0
    for record in records:
        key = record.split()[0]
        lines.append(b"%b %b:%d\n" % (key, path.name.encode(), size + len(key) + 1))
        size += len(record)
    return lines


@pytest.mark.parametrize("table", ["ark:egs", "ark:cat egs |"])
def test_an_irregular_archive_is_scanned_whole(tmp_path, parsed, table):
    write_archive(tmp_path / "egs", RECORDS)
    assert [bytes(record) for block in blocks(table) for record in block.records()] == RECORDS
    assert not parsed


@pytest.mark.parametrize("order", ["as stored", "shuffled", "renamed", "sparse", "from Windows"])
def test_a_script_is_parsed_only_at_its_start(tmp_path, parsed, order):
    lines = write_archive(tmp_path / "1", RECORDS) + write_archive(tmp_path / "2", RECORDS[::-1])
    if order == "shuffled":
        random.Random(0).shuffle(lines)
    if order == "renamed":
        lines = [line.replace(b"u-", b"v-") for line in lines]
    if order == "sparse":
        lines = lines[:5] + lines[5::11]
    if order == "from Windows":
        lines = [b"".join(lines).replace(b"\n", b"\r\n").rstrip()]
    (tmp_path / "scp").write_bytes(b"".join(lines))
    assert by_blocks("scp:scp") == by_records("scp:scp")
    assert len(parsed) == 5


def test_odd_records_among_plain_ones(tmp_path):
    inner = example("inner-0", hard(1)).ljust(3000)
    decoy = example("u-0", hard(1), b"CM3 " + struct.pack("<ffii", 0, 1, 3, 1000) + inner)
    plain = b"".join(RECORDS[:20])
    (tmp_path / "egs").write_bytes(plain + decoy + plain + b"\n" + plain + EVERY_FORM + plain)
    assert by_blocks("ark:egs") == by_records("ark:egs")
    assert len(by_blocks("ark:egs")) == 4 * 20 + 1 + 9


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("table", ["ark:egs", "ark,p:egs", "scp:scp", "scp:reversed"])
def test_damage_is_seen_as_the_parser_sees_it(tmp_path, table):
    lines = write_archive(tmp_path / "egs", RECORDS[:10])
    (tmp_path / "scp").write_bytes(b"".join(lines))
    (tmp_path / "reversed").write_bytes(b"".join(lines[::-1]))
    chance = random.Random(table)
    for _ in range(MUTANTS):
        (tmp_path / "egs").write_bytes(mutate(b"".join(RECORDS[:10]), chance))
        assert outcome(by_blocks, table) == outcome(by_records, table)

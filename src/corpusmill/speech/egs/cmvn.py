"""Each speaker's mean and variance statistics, for Kaldi's apply-cmvn and for the datasets."""

import logging
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.features import FeatureShard
from corpusmill.formats.kaldi.tables.cmvn import statistics
from corpusmill.formats.kaldi.tables.matrices import read_matrix
from corpusmill.formats.kaldi.tables.reader import read_table
from corpusmill.formats.kaldi.tables.specifiers import ReadSpecifier, WriteSpecifier
from corpusmill.formats.kaldi.tables.streams import Streams
from corpusmill.formats.kaldi.tables.writer import TableWriter
from corpusmill.formats.scp import write_scp
from corpusmill.formats.transcripts import read_resolution

log = logging.getLogger(__name__)

_ARCHIVES = ("held_out.ark", "cmvn.ark")


def sum_cmvn(
    speakers: dict[str, str],
    held_out: dict[str, str],
    features: Path,
    resolution: Path,
    output: Path,
) -> None:
    """Write one shard's utt2spk, and its statistics of `train` and of the other splits."""
    shard, left_out = FeatureShard(features), read_resolution([resolution]).left_out
    kept = [utterance for utterance in shard.entries if utterance not in left_out]
    output.mkdir()
    for name in _ARCHIVES:
        own = (u for u in kept if (u in held_out) == (name == _ARCHIVES[0]))
        _write_totals(((speakers[u].encode(), statistics(shard[u])) for u in own), output / name)
    (output / "utt2spk").write_bytes("".join(f"{u} {speakers[u]}\n" for u in kept).encode())


def merge_cmvn(shards: list[Path], archive_out: Path, utt2spk_out: Path) -> None:
    """Add up the shards. Held-out audio counts only for a speaker who has no other."""
    held, train = ([row for shard in shards for row in _read(shard / name)] for name in _ARCHIVES)
    trained = {speaker for speaker, _ in train}
    offsets = _write_totals(train + [row for row in held if row[0] not in trained], archive_out)
    lines = (line for shard in shards for line in (shard / "utt2spk").read_bytes().splitlines(True))
    utt2spk_out.write_bytes(b"".join(sorted(lines)))
    log.info("Wrote the statistics of %d speakers.", len(offsets))


def index_cmvn(archive: Path, output: Path) -> None:
    """Write cmvn.scp. An archive has no index, but writing it again tells where each matrix is."""
    with TemporaryDirectory() as folder:
        offsets = _write_totals(_read(archive), Path(folder, archive.name))
    write_scp(output, ((key.decode(), archive, offset) for key, offset in offsets.items()))


def _read(archive: Path) -> Iterable[tuple[bytes, NDArray[np.float64]]]:
    return read_table(Streams(), ReadSpecifier(str(archive)), read_matrix)


def _write_totals(
    stats: Iterable[tuple[bytes, NDArray[np.float64]]], path: Path
) -> dict[bytes, int]:
    totals: dict[bytes, NDArray[np.float64]] = {}
    for speaker, matrix in stats:
        totals[speaker] = totals[speaker] + matrix if speaker in totals else matrix
    with Streams() as streams, TableWriter(streams, WriteSpecifier(str(path))) as writer:
        return {key: writer.write_matrix(key, totals[key]) for key in sorted(totals)}

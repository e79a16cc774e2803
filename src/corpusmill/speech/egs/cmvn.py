"""Each speaker's mean and variance statistics, for Kaldi's apply-cmvn and for the datasets."""

import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.features import FeatureShard
from corpusmill.formats.kaldi.cmvn import statistics
from corpusmill.formats.kaldi.matrices import read_matrix
from corpusmill.formats.kaldi.reader import read_table
from corpusmill.formats.kaldi.specifiers import ReadSpecifier, WriteSpecifier
from corpusmill.formats.kaldi.streams import Streams
from corpusmill.formats.kaldi.writer import TableWriter
from corpusmill.formats.scp import write_scp

log = logging.getLogger(__name__)


def sum_cmvn(speakers: dict[str, str], features: Path, output: Path) -> None:
    """Write one shard's cmvn.ark and utt2spk."""
    shard = FeatureShard(features)
    output.mkdir()
    stats = ((speakers[u].encode(), statistics(shard[u])) for u in shard.entries)
    offsets = _write_totals(stats, output / "cmvn.ark")
    (output / "utt2spk").write_bytes(
        "".join(f"{u} {speakers[u]}\n" for u in shard.entries).encode()
    )
    log.info("Summed %d utterances of %d speakers.", len(shard.entries), len(offsets))


def merge_cmvn(
    shards: list[Path], archive: Path, archive_out: Path, script_out: Path, utt2spk_out: Path
) -> None:
    """Add up the shards, since a speaker can span several. `archive` is where the sums will lie."""
    tables = (ReadSpecifier(str(shard / "cmvn.ark")) for shard in shards)
    stats = (record for table in tables for record in read_table(Streams(), table, read_matrix))
    offsets = _write_totals(stats, archive_out)
    write_scp(script_out, ((key.decode(), archive, offset) for key, offset in offsets.items()))
    lines = (line for shard in shards for line in (shard / "utt2spk").read_bytes().splitlines(True))
    utt2spk_out.write_bytes(b"".join(sorted(lines)))
    log.info("Wrote the statistics of %d speakers.", len(offsets))


def _write_totals(
    stats: Iterable[tuple[bytes, NDArray[np.float64]]], path: Path
) -> dict[bytes, int]:
    totals: dict[bytes, NDArray[np.float64]] = {}
    for speaker, matrix in stats:
        totals[speaker] = totals[speaker] + matrix if speaker in totals else matrix
    with Streams() as streams, TableWriter(streams, WriteSpecifier(str(path))) as writer:
        return {key: writer.write_matrix(key, totals[key]) for key in sorted(totals)}

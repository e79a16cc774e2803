"""Cutting one shard's examples, with its first alignment."""

import logging
from collections.abc import Iterator
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.formats.alignments import read_alignments, read_pdfs
from corpusmill.formats.features import FeatureShard
from corpusmill.formats.kaldi.egs.cutting import Cutter, LabelledUtterance
from corpusmill.speech.egs.shard import EgsEntry, write_shard

log = logging.getLogger(__name__)


def cut_egs(
    cutter: Cutter, features: Path, alignments: Path, output: Path, threads: int = 1
) -> None:
    """Write a shard of examples. An utterance that the aligner rejected has none."""
    shard = FeatureShard(features)
    offsets = {alignment.id: alignment.offset for alignment in read_alignments(alignments)}

    def labelled() -> Iterator[LabelledUtterance]:
        for utterance, offset in offsets.items():
            matrix, pdfs = shard[utterance], read_pdfs(alignments, offset)
            if len(pdfs) != len(matrix):
                raise UserError(
                    f"{utterance!r} has {len(matrix)} frames but {len(pdfs)} labels in "
                    f"{alignments}. Delete that folder and build again."
                )
            yield LabelledUtterance(utterance.encode(), matrix, pdfs.tobytes())

    entries = [EgsEntry(u, shard.entries[u].frames, cutter.frames_per_eg) for u in offsets]
    write_shard(output, entries, cutter.cut(labelled(), threads))
    examples = sum(len(entry.starts) for entry in entries)
    log.info("Cut %d examples from %d utterances.", examples, len(entries))

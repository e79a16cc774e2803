"""Giving one shard's examples the labels of the last round."""

import logging
from collections.abc import Iterator
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.formats.alignments import read_alignments, read_pdfs
from corpusmill.formats.kaldi.egs.blocks import Block
from corpusmill.formats.kaldi.egs.relabelling import Relabeller, Tally, keep_utterances
from corpusmill.speech.egs.shard import EgsShard, write_shard

log = logging.getLogger(__name__)


def relabel_egs(egs: Path, alignments: Path, output: Path) -> None:
    """Unlike Kaldi, keep no old label: an utterance that a round rejected loses its examples."""
    shard = EgsShard(egs)
    pdfs = {a.id: read_pdfs(alignments, a.offset) for a in read_alignments(alignments)}
    for utterance, labels in pdfs.items():
        frames = shard.entries[utterance].frames if utterance in shard.entries else 0
        if len(labels) != frames:
            raise UserError(
                f"{utterance!r} has {len(labels)} labels in {alignments}, but examples of {frames} "
                f"frames in {egs}. Delete both folders and build again."
            )
    relabeller = Relabeller((key.encode(), labels.tobytes()) for key, labels in pdfs.items())
    tally = Tally()

    def relabelled() -> Iterator[Block]:
        for block in shard.blocks():
            if kept := keep_utterances(block, relabeller.utterances):
                yield relabeller.relabel(kept, tally)

    write_shard(output, (e for e in shard.entries.values() if e.id in pdfs), relabelled())
    log.info(
        "Relabelled %d examples; labels changed for %d of %d frames. Left out %d rejected "
        "utterances.",
        tally.examples,
        tally.changed_frames,
        len(relabeller.labels),
        len(shard.entries) - len(pdfs),
    )

"""Aligning one shard again, with a frame classifier in place of the Gaussians."""

import logging
from pathlib import Path

from corpusmill.files import write_json
from corpusmill.formats.alignments import read_alignments, read_pdfs
from corpusmill.runtime.devices import Device, resolve_device
from corpusmill.speech.align.hmm.align import align_shard
from corpusmill.speech.align.hmm.languages import UNSTATED, for_language
from corpusmill.speech.align.realignment.network import FrameClassifier

log = logging.getLogger(__name__)


def realign(
    transcripts: Path,
    refine: bool,
    aligner: Path,
    network: Path,
    features: Path,
    previous: Path,
    output: Path,
    seeds: Path | None = None,
    device: Device = "auto",
    threads: int = 1,
    encoded: Path | None = None,
    speakers: Path | None = None,
    language: str = UNSTATED,
) -> None:
    """Write the round's alignments, and in changes.json how many labels they changed."""
    classifier = FrameClassifier.load(for_language(network, language))
    scorer = classifier.to(resolve_device(device)).log_likelihoods
    inputs = seeds, threads, encoded, speakers, previous, scorer, language
    align_shard(transcripts, refine, aligner, features, output, *inputs)
    old_offsets = {alignment.id: alignment.offset for alignment in read_alignments(previous)}
    frames = changed = 0
    for alignment in read_alignments(output):
        pdfs = read_pdfs(output, alignment.offset)
        frames += len(pdfs)
        changed += int((pdfs != read_pdfs(previous, old_offsets[alignment.id])).sum())
    write_json(output / "changes.json", {"frames": frames, "changed": changed})
    log.info("Changed the labels of %d of %d frames.", changed, frames)

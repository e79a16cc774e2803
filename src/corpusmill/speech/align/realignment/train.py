"""Training one round's frame classifier on the previous round's alignment."""

import logging
import math
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import cross_entropy

from corpusmill.errors import UserError
from corpusmill.files import write_json
from corpusmill.formats.alignments import Alignment, read_alignments
from corpusmill.formats.features import FRAME_SHIFT_S, append_matrix
from corpusmill.formats.transcripts import read_transcripts
from corpusmill.runtime.devices import Device, resolve_device
from corpusmill.speech.align.hmm.align import align_shard
from corpusmill.speech.align.hmm.arrays import Flags
from corpusmill.speech.align.hmm.features.normalization import NormalizedShard
from corpusmill.speech.align.hmm.languages import places_in
from corpusmill.speech.align.hmm.model import AlignerModel
from corpusmill.speech.align.hmm.training.sample import CorpusSample, read_sample
from corpusmill.speech.align.realignment.network import CONTEXT, FrameClassifier
from corpusmill.speech.splice.dataset import Location, SplicedFrames, StoredUtterance

log = logging.getLogger(__name__)

_BATCH_FRAMES = 256
_PEAK_RATE = 3e-3
# Few passes: a network that has memorised its labels only hands them back.
_EPOCHS = 4
_MAX_EPOCH_FRAMES = 500_000


def train_network(
    sample: Path,
    refine: bool,
    seed: int,
    aligner: Path,
    previous: Path | None,
    output: Path,
    device: Device = "auto",
) -> None:
    """Write each language's network and training curve. `previous` is the last round's network.

    The sample is aligned here, apart from its shards, so the network depends on it alone.
    """
    for own in places_in(aligner):
        folders = aligner / own, previous and previous / own, output / own
        _train(sample / own, refine, seed, *folders, device)


def _train(
    sample: Path,
    refine: bool,
    seed: int,
    aligner: Path,
    previous: Path | None,
    output: Path,
    device: Device,
) -> None:
    target, scratch = resolve_device(device), output / "scratch"
    scratch.mkdir(parents=True)
    scorer = FrameClassifier.load(previous).to(target).log_likelihoods if previous else None
    stored: list[tuple[StoredUtterance, Flags]] = []
    with (scratch / "normalized.ark").open("wb") as archive:
        for corpus in read_sample(sample):
            inputs = corpus.transcripts, refine, aligner, corpus.features
            align = partial(align_shard, *inputs, seeds=corpus.seeds, encoded=corpus.encoded)
            align(output=(labels := scratch / corpus.features.name))
            if scorer:
                first, labels = labels, labels.with_suffix(".realigned")
                align(output=labels, previous=first, scorer=scorer)
            stored += _store_normalized(corpus, labels, archive)
    if not stored:
        raise UserError("No utterance of the training sample was aligned; see rejected.tsv.")
    frames = SplicedFrames([utterance for utterance, _ in stored], CONTEXT, CONTEXT)
    trusted = np.concatenate([flags for _, flags in stored])
    chosen = np.flatnonzero(trusted | ~trusted.any())

    torch.manual_seed(seed)
    network = FrameClassifier(frames.dim, AlignerModel.load(aligner).num_pdfs)
    history = fit(network.to(target), frames, chosen, seed)
    network.cpu().save(output)
    write_json(output / "history.json", {"epochs": history})
    shutil.rmtree(scratch)
    log.info("Trained on %d frames, on %s.", len(chosen), target)


def fit(
    network: FrameClassifier, frames: SplicedFrames, chosen: NDArray[np.intp], seed: int
) -> list[dict[str, float]]:
    """Train on the `chosen` frames, and return each epoch's loss and accuracy."""
    device = network.log_priors.device
    counts = np.bincount(frames.labels[chosen], minlength=len(network.log_priors)) + 1
    network.log_priors.copy_(torch.from_numpy(np.log(counts / counts.sum())))
    size = min(len(chosen), _MAX_EPOCH_FRAMES)
    steps = math.ceil(size / _BATCH_FRAMES)
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _PEAK_RATE, _EPOCHS * steps)
    random = np.random.default_rng(seed)
    history = []
    for epoch in range(1, _EPOCHS + 1):
        totals = torch.zeros(2, device=device)
        for batch in np.array_split(random.permutation(chosen)[:size], steps):
            inputs, labels = (tensor.to(device) for tensor in frames[batch])
            logits = network(inputs)
            loss = cross_entropy(logits, labels, reduction="sum")
            optimizer.zero_grad()
            (loss / len(batch)).backward()
            optimizer.step()
            schedule.step()
            totals += torch.stack([loss.detach(), (logits.argmax(dim=1) == labels).sum()])
        mean_loss, accuracy = (totals / size).tolist()
        log.info("Epoch %d: loss %.3f, accuracy %.3f.", epoch, mean_loss, accuracy)
        history.append({"epoch": epoch, "loss": mean_loss, "accuracy": accuracy})
    return history


def _store_normalized(
    sample: CorpusSample, alignments: Path, archive: BinaryIO
) -> Iterator[tuple[StoredUtterance, Flags]]:
    """Append the sample's normalised features, and say which frames to trust."""
    shard = NormalizedShard(sample.features, read_transcripts(sample.transcripts))
    for alignment in read_alignments(alignments):
        fbank = shard[alignment.id]
        place = Location(archive.name, append_matrix(archive, alignment.id, fbank))
        labels = Location(str(alignments / "ali.ark"), alignment.offset)
        yield StoredUtterance(alignment.id, place, labels), _trusted(alignment, len(fbank))


def _trusted(alignment: Alignment, frames: int) -> Flags:
    """A long recording is scored by segment. What lies between its segments has no transcript."""
    trusted = np.full(frames, not (alignment.suspect or alignment.segments))
    for segment in alignment.segments:
        start, end = (round(time_s / FRAME_SHIFT_S) for time_s in (segment.start_s, segment.end_s))
        trusted[start:end] = not segment.suspect
    return trusted

"""Computing one shard's features."""

import logging
from dataclasses import replace
from pathlib import Path

import kaldiio
import numpy as np
from numpy.typing import NDArray

from corpusmill.config.features import FeatureSettings
from corpusmill.files import write_records
from corpusmill.formats.audio import load_clip
from corpusmill.formats.fbank import fbank
from corpusmill.formats.features import FeatureEntry
from corpusmill.formats.rejections import RecordError, reason_to_retry, write_rejections
from corpusmill.parallel import ordered_map
from corpusmill.records import Clip, Rejection
from corpusmill.wording import count, first_few
from corpusmill.workflow.jobs import Outcome

log = logging.getLogger(__name__)


def extract_features(
    clips: list[Clip], settings: FeatureSettings, output: Path, threads: int = 1
) -> Outcome:
    """Write a feature shard. A clip that cannot be decoded is rejected, and the rest go on."""

    def compute(clip: Clip) -> tuple[NDArray[np.float32], FeatureEntry] | Rejection:
        try:
            audio = load_clip(clip, settings.sample_rate)
        except RecordError as error:
            return error.rejection(clip.id)
        matrix = fbank(audio.samples, settings.sample_rate, settings.num_mel_bins)
        if not len(matrix):
            return Rejection(clip.id, "", "empty_audio", "shorter than one frame")
        frames, dim = matrix.shape
        duration_s = len(audio.samples) / settings.sample_rate
        return matrix, FeatureEntry(
            clip.id, 0, frames, dim, duration_s, audio.source, audio.channel
        )

    output.mkdir()
    entries, rejections, unmixed = [], [], []
    with (output / "feats.ark").open("wb") as archive:
        for clip, result in zip(clips, ordered_map(compute, clips, threads), strict=True):
            if isinstance(result, Rejection):
                rejections.append(result)
                continue
            matrix, entry = result
            if entry.channel != clip.channel:
                unmixed.append(clip.id)
            archive.write(f"{clip.id} ".encode())
            entries.append(replace(entry, offset=archive.tell()))
            kaldiio.save_mat(archive, matrix)
    write_records(output / "index.jsonl", entries)
    write_rejections(output / "rejected.tsv", rejections)
    if unmixed:
        log.warning(
            "The channels of %s cancel when mixed, so the loudest alone is used: %s.",
            *(count(len(unmixed), "utterance"), first_few(unmixed)),
        )
    log.info("Computed features for %d utterances; rejected %d.", len(entries), len(rejections))
    return Outcome(retry=reason_to_retry(rejections))

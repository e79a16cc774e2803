"""Computing one shard's features."""

import logging
from pathlib import Path

import kaldiio
import numpy as np
from numpy.typing import NDArray

from corpusmill.config.features import FeatureSettings
from corpusmill.files import write_records
from corpusmill.formats.audio import load_clip
from corpusmill.formats.fbank import fbank
from corpusmill.formats.features import AudioInfo, FeatureEntry
from corpusmill.formats.rejections import RecordError, write_rejections
from corpusmill.parallel import ordered_map
from corpusmill.records import Clip, Rejection

log = logging.getLogger(__name__)


def extract_features(
    clips: list[Clip], settings: FeatureSettings, output: Path, threads: int = 1
) -> None:
    """Write a feature shard. A clip that cannot be decoded is rejected, and the rest go on."""

    def compute(clip: Clip) -> tuple[NDArray[np.float32], float, AudioInfo] | Rejection:
        try:
            audio = load_clip(clip, settings.sample_rate)
        except RecordError as error:
            return error.rejection(clip.id)
        matrix = fbank(audio.samples, settings.sample_rate, settings.num_mel_bins)
        if not len(matrix):
            return Rejection(clip.id, "", "empty_audio", "shorter than one frame")
        return matrix, len(audio.samples) / settings.sample_rate, audio.source

    output.mkdir()
    entries, rejections = [], []
    with (output / "feats.ark").open("wb") as archive:
        for clip, result in zip(clips, ordered_map(compute, clips, threads), strict=True):
            if isinstance(result, Rejection):
                rejections.append(result)
                continue
            matrix, duration_s, source = result
            frames, dim = matrix.shape
            archive.write(f"{clip.id} ".encode())
            entries.append(FeatureEntry(clip.id, archive.tell(), frames, dim, duration_s, source))
            kaldiio.save_mat(archive, matrix)
    write_records(output / "index.jsonl", entries)
    write_rejections(output / "rejected.tsv", rejections)
    log.info("Computed features for %d utterances; rejected %d.", len(entries), len(rejections))

"""Computing one shard's features."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import NDArray

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.files import write_records
from corpusmill.formats.audio.decoding import load_clip
from corpusmill.formats.audio.embedded import unpacked
from corpusmill.formats.audio.fbank import PRESETS, fbank
from corpusmill.formats.audio.levels import STEP
from corpusmill.formats.audio.metering import LevelMeter
from corpusmill.formats.features import FeatureEntry, append_matrix, name_at_speed
from corpusmill.formats.rejections import RecordError, reason_to_retry, write_rejections
from corpusmill.records import Clip, Rejection
from corpusmill.runtime.parallel import ordered_map
from corpusmill.wording import count, first_few
from corpusmill.workflow.planning.jobs import Outcome

log = logging.getLogger(__name__)

_Computed = tuple[NDArray[np.void], list[tuple[FeatureEntry, NDArray[np.float32]]]]
"""A clip's levels, and its matrix at each speed."""


def extract_features(
    clips: list[Clip],
    settings: FeatureSettings,
    output: Path,
    threads: int = 1,
    speeds: Sequence[float] = (),
    perturbed: frozenset[str] = frozenset(),
) -> Outcome:
    """Write a feature shard, with the clips in `perturbed` at each of `speeds` too.

    A clip that cannot be decoded is rejected, and the rest go on.
    """

    def compute(clip: Clip) -> _Computed | Rejection:
        try:
            return _at_speeds(clip, settings, [1, *speeds] if clip.id in perturbed else [1])
        except RecordError as error:
            return error.rejection(clip.id)

    output.mkdir()
    entries, rejections, unmixed = [], [], []
    with (
        (output / "feats.ark").open("wb") as archive,
        (output / "levels.bin").open("wb") as levels,
        unpacked(clips) as readable,
    ):
        for clip, result in zip(clips, ordered_map(compute, readable, threads), strict=True):
            if isinstance(result, Rejection):
                rejections.append(result)
                continue
            steps, matrices = result
            place = levels.tell() // STEP.itemsize, len(steps)
            levels.write(steps.tobytes())
            for entry, matrix in matrices:
                offset = append_matrix(archive, entry.id, matrix)
                entries.append(replace(entry, offset=offset, steps=place))
            if entry.channel != clip.channel:
                unmixed.append(clip.id)
    write_records(output / "index.jsonl", entries)
    write_rejections(output / "rejected.tsv", rejections)
    if unmixed:
        log.warning(
            "The channels of %s cancel when mixed, so the loudest alone is used: %s.",
            *(count(len(unmixed), "utterance"), first_few(unmixed)),
        )
    log.info("Computed %d matrices; rejected %d utterances.", len(entries), len(rejections))
    return Outcome(retry=reason_to_retry(rejections))


def _at_speeds(clip: Clip, settings: FeatureSettings, speeds: Sequence[float]) -> _Computed:
    """As in Lhotse and sox, another speed takes the samples for those of another rate."""
    rate = settings.sample_rate
    audio, computed = load_clip(clip, rate, LevelMeter), []
    for speed in speeds:
        samples = audio.samples
        if speed != 1:
            samples = soxr.resample(samples, round(rate * speed), rate)
        matrix = fbank(samples, rate, settings.num_mel_bins, **PRESETS[settings.preset])
        if not len(matrix):
            raise RecordError("empty_audio", "shorter than one frame")
        name, (frames, dim) = name_at_speed(clip.id, speed), matrix.shape
        entry = FeatureEntry(name, 0, frames, dim, len(samples) / rate, audio.source, audio.channel)
        computed.append((entry, matrix))
    assert audio.levels
    return audio.levels.steps(), computed

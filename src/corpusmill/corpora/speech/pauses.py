"""Untranscribed audio, divided at pauses so that no job has to hold all of a long recording."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from corpusmill.corpora.files.audio_facts import audio_fact
from corpusmill.corpora.speech.entries import Entry
from corpusmill.formats.audio.files import AudioFile
from corpusmill.records import GAP
from corpusmill.workflow.planning.cache import ScanCache

_PART_S, _LONGEST_WHOLE_S = 600, 900
_REACH_S, _PAUSE_S, _STEP_S = 30, 0.4, 0.01
_SHORTEST_GAP_S = 0.5


def divided(entry: Entry, cache: ScanCache) -> list[Entry]:
    """Into parts of about ten minutes, each named by its start as a document's turns are."""
    if entry.command_dir or entry.cell or entry.offset_s or entry.duration_s or entry.speed != 1:
        return [entry]
    if (entry.fault and entry.fault[0] == GAP) or not (cuts := _ends(entry.audio, cache)[:-1]):
        return [entry]
    return [_part(entry, *span) for span in zip([0.0, *cuts], [*cuts, None], strict=True)]


def gaps(whole: Entry, annotated: list[tuple[float, float]], cache: ScanCache) -> Iterator[Entry]:
    """The stretches of a recording that lie outside these spans."""
    if not (ends := _ends(whole.audio, cache)):
        return
    whole, reached_s = replace(whole, fault=(GAP, "no annotation covers it")), 0.0
    for start_s, end_s in sorted([*annotated, *zip(ends, ends, strict=True)]):
        if min(start_s, ends[-1]) - reached_s >= _SHORTEST_GAP_S:
            yield _part(whole, round(reached_s, 9), start_s)
        reached_s = max(reached_s, end_s)


def _part(entry: Entry, start_s: float, end_s: float | None) -> Entry:
    suffix = f"-{start_s * 1000:08.0f}"
    return replace(
        entry,
        id=entry.id + suffix,
        long_id=entry.long_id and entry.long_id + suffix,
        offset_s=start_s,
        duration_s=end_s and round(end_s - start_s, 9),
    )


def _ends(audio: str, cache: ScanCache) -> list[float]:
    return audio_fact(cache, audio, _pauses, _PART_S) or []


def _pauses(file: AudioFile, part_s: float) -> list[float]:
    """The quietest moment near each even division, and then the end."""
    rate, cuts = file.info.sample_rate, []
    length_s, step = file.info.samples / rate, round(_STEP_S * rate)
    parts = math.ceil(length_s / part_s) if length_s > _LONGEST_WHOLE_S else 1
    with file.open() as stream:
        for start_s in (length_s * n / parts - _REACH_S for n in range(1, parts)):
            stream.seek(round(start_s * rate))
            power = np.square(stream.read(2 * _REACH_S * rate, always_2d=True)).sum(axis=1)
            steps = np.add.reduceat(power, np.arange(0, len(power), step))
            quiet = np.convolve(steps, np.hanning(round(_PAUSE_S / _STEP_S)), "valid").argmin()
            cuts.append(round(float(start_s + quiet * step / rate + _PAUSE_S / 2), 2))
    return [*cuts, length_s]

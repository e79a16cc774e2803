"""Encoding one shard's audio."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.files import write_json, write_records
from corpusmill.formats.audio.decoding import Samples, load_clip
from corpusmill.formats.encoder_features import DTYPE, HEADER, INDEX, ROWS, VERSION, EncodingEntry
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Clip
from corpusmill.runtime.devices import Device, resolve_device
from corpusmill.runtime.parallel import ordered_map
from corpusmill.speech.align.encoder.network import SpeechEncoder
from corpusmill.speech.models import Pretrained

log = logging.getLogger(__name__)

_WINDOW_ROWS, _CONTEXT_ROWS = 500, 25  # Attention's cost grows with the square of the window.
# Windows are padded to a multiple of this, and only equal ones share a batch. So nothing needs a
# mask, and no window's padding depends on the others.
_STEP_ROWS = 25
_CPU_BATCH_ROWS, _CUDA_BATCH_ROWS = 500, 20_000


class _Window(NamedTuple):
    samples: Samples
    kept: slice
    """Its rows that are neither context nor padding."""
    first_row: int
    """Where those go in the file."""


def encode_shard(
    clips: list[Clip],
    encoder: Pretrained,
    output: Path,
    device: Device = "auto",
    threads: int = 1,
) -> None:
    """Write the folder that `formats.encoder_features` describes."""
    network = SpeechEncoder(encoder.name, encoder.revision, resolve_device(device))
    on_gpu = network.device.type == "cuda"
    entries: list[EncodingEntry] = []
    budget = network.shift * (_CUDA_BATCH_ROWS if on_gpu else _CPU_BATCH_ROWS)
    batches = _batches(_shards_windows(clips, network, entries), budget)

    def encode(batch: list[_Window]) -> Iterable[tuple[_Window, np.ndarray]]:
        return zip(batch, network.encode([window.samples for window in batch]), strict=True)

    output.mkdir()
    with (output / ROWS).open("wb") as file:
        for encoded in ordered_map(encode, batches, 1 if on_gpu else threads):
            for window, rows in encoded:
                file.seek(window.first_row * network.info.width * DTYPE.itemsize)
                file.write(rows[window.kept].tobytes())
    write_records(output / INDEX, entries)
    write_json(output / HEADER, {"version": VERSION, "encoder": asdict(network.info)})
    log.info("Encoded %d utterances with %s, on %s.", len(entries), encoder.name, network.device)


def encode_samples(encoder: SpeechEncoder, samples: Samples) -> NDArray[np.float16]:
    """The rows that `encode_shard` would store for this audio."""
    windows = _windows(samples, encoder.shift, 0)
    return np.vstack([encoder.encode([window.samples])[0][window.kept] for window in windows])


def _shards_windows(
    clips: list[Clip], encoder: SpeechEncoder, entries: list[EncodingEntry]
) -> Iterator[_Window]:
    """Also appends an entry for each clip. The feature stage reports those that cannot be read."""
    written = 0
    for clip in clips:
        try:
            samples = load_clip(clip, encoder.sample_rate).samples
        except RecordError:
            continue
        entries.append(EncodingEntry(clip.id, written, len(samples) // encoder.shift + 1))
        yield from _windows(samples, encoder.shift, written)
        written += entries[-1].rows


def _windows(samples: Samples, shift: int, first_row: int) -> Iterator[_Window]:
    rows = len(samples) // shift + 1
    for part in np.array_split(np.arange(rows), -(-rows // _WINDOW_ROWS)):
        first, end = int(part[0]), int(part[-1]) + 1
        start = max(0, first - _CONTEXT_ROWS)
        window_samples = samples[start * shift : (end + _CONTEXT_ROWS) * shift]
        # A convolution without padding, as wav2vec2 has, gives one row fewer.
        steps = (len(window_samples) // shift + 1) // _STEP_ROWS + 1
        padded = np.pad(window_samples, (0, steps * _STEP_ROWS * shift - len(window_samples)))
        yield _Window(padded, slice(first - start, end - start), first_row + first)


def _batches(windows: Iterable[_Window], budget: int) -> Iterator[list[_Window]]:
    """Of equally long windows, each with about `budget` samples."""
    waiting: dict[int, list[_Window]] = defaultdict(list)
    for window in windows:
        length = len(window.samples)
        waiting[length].append(window)
        if length * len(waiting[length]) >= budget:
            yield waiting.pop(length)
    yield from waiting.values()

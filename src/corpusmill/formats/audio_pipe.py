"""Printing audio as a 16-bit WAV, decoded exactly as for features.

Exported manifests run this for audio that other decoders would time differently, or not open.
It parses its own arguments because it starts once for every recording.
"""

import argparse
import shutil
import sys
import tempfile
import wave
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from corpusmill.errors import UserError
from corpusmill.formats.audio.decoding import Samples, at_speed, one_channel, read_blocks, resampled
from corpusmill.formats.audio.embedded import unpacked
from corpusmill.formats.audio.files import audio_file
from corpusmill.records import Clip


def print_wav(path: str, speed: float, sample_rate: int | None, channel: int | None) -> None:
    """With a `sample_rate`, one channel or the mix; without, all channels at their own rate."""
    with audio_file(path, path) as file:
        info = at_speed(file.info, speed)
        blocks = read_blocks(file, 0, info.samples)
        if sample_rate is None:
            _print(blocks, info.sample_rate, info.channels)
        else:
            mono = (one_channel(block, channel) for block in blocks)
            _print(resampled(mono, info.sample_rate, sample_rate), sample_rate, 1)


def _print(blocks: Iterator[Samples], sample_rate: int, channels: int) -> None:
    with tempfile.TemporaryFile() as draft:  # The header needs the length, and a pipe cannot seek.
        with wave.open(draft, "wb") as wav:
            wav.setparams((channels, 2, sample_rate, 0, "NONE", ""))
            for block in blocks:
                wav.writeframes(np.rint(block * 32768).clip(-32768, 32767).astype("i2").tobytes())
        draft.seek(0)
        shutil.copyfileobj(draft, sys.stdout.buffer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="an audio or video file, or - for the standard input")
    parser.add_argument("--speed", type=float, default=1.0)
    parser.add_argument("--rate", type=int, help="make it mono, at this sample rate")
    parser.add_argument("--channel", type=int, help="with --rate: this one from 0, not the mix")
    parser.add_argument("--cell", nargs=2, metavar=("COLUMN", "ROW"), help="of a Parquet file")
    given = parser.parse_args()
    with tempfile.NamedTemporaryFile(prefix="corpusmill-") as piped, suppress(BrokenPipeError):
        if given.path == "-":
            shutil.copyfileobj(sys.stdin.buffer, piped)
            piped.flush()
        path = piped.name if given.path == "-" else given.path
        cell = given.cell and (given.cell[0], int(given.cell[1]))
        try:
            with unpacked([Clip("audio", path, "", 0, cell=cell)]) as [clip]:
                print_wav(clip.path, given.speed, given.rate, given.channel)
        except UserError as error:
            sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()

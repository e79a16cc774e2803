"""The workflow's jobs: splicing one shard, and merging the shards' indexes.

A spliced shard is a folder with spliced.ark and offsets.json, which gives each utterance's offset.
"""

import logging
from pathlib import Path

from corpusmill.files import read_json, write_json
from corpusmill.formats.features import FeatureShard
from corpusmill.formats.kaldi.tables.cursor import BINARY_MARK
from corpusmill.formats.kaldi.tables.matrices import matrix_header
from corpusmill.formats.scp import write_scp
from corpusmill.formats.transcripts import read_resolution
from corpusmill.speech.splice.frames import splice

_FRAMES_AT_ONCE = 4096  # A spliced hour would take over 600 MB.

log = logging.getLogger(__name__)


def splice_features(left: int, right: int, features: Path, output: Path) -> None:
    shard = FeatureShard(features)
    output.mkdir()
    offsets = {}
    with (output / "spliced.ark").open("wb") as archive:
        for utterance, entry in shard.entries.items():
            archive.write(f"{utterance} ".encode())
            offsets[utterance] = archive.tell()
            archive.write(BINARY_MARK + matrix_header(entry.frames, (left + 1 + right) * entry.dim))
            frames = shard[utterance]
            for start in range(0, entry.frames, _FRAMES_AT_ONCE):
                some = slice(start, start + _FRAMES_AT_ONCE)
                archive.write(splice(frames, left, right, at=some).data)
    write_json(output / "offsets.json", offsets)
    log.info("Spliced %d utterances.", len(offsets))


def index_spliced(spliced: list[Path], resolutions: list[Path], output: Path) -> None:
    left_out = read_resolution(resolutions).left_out
    entries = (
        (utterance, folder / "spliced.ark", offset)
        for folder in spliced
        for utterance, offset in read_json(folder / "offsets.json").items()
        if utterance not in left_out
    )
    write_scp(output, entries)

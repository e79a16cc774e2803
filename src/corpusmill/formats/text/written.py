"""What a shard of analyses keeps of its sentences as they were written.

written.json      some evenly spaced sentences, by their number in the shard, for the report
written.npy       a hash of every sentence, by which the report counts repeats
unanalysed.json   the numbers that the sentences without an analysis have in the shard's text
"""

from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from corpusmill.files import read_json, write_json
from corpusmill.hashing import stable_int
from corpusmill.records import Analysis

_SAMPLES = 36  # The report shows four of those that are not dropped.


class Sentence(list[Analysis]):
    def __init__(self, words: Iterable[Analysis], written: str) -> None:
        super().__init__(words)
        self.written = written


@contextmanager
def noting_written(folder: Path) -> Iterator[Callable[[str], None]]:
    """Yields what takes each sentence. They wait on disk until their number picks the samples."""
    folder.mkdir(parents=True, exist_ok=True)
    hashes, offsets = array("Q"), array("Q", [0])
    with TemporaryFile(dir=folder) as waiting:

        def note(sentence: str) -> None:
            hashes.append(stable_int(sentence))
            offsets.append(offsets[-1] + waiting.write(sentence.encode()))

        def read(number: int) -> str:
            waiting.seek(offsets[number])
            return waiting.read(offsets[number + 1] - offsets[number]).decode()

        yield note
        write_json(folder / "written.json", {n: read(n) for n in spread(len(hashes), _SAMPLES)})
    np.save(folder / "written.npy", np.asarray(hashes, "<u8"))


def written_samples(folder: Path, sentences: int) -> dict[int, str]:
    """The texts are empty for a `parsed` corpus, which has only ids."""
    if not (folder / "written.json").exists():
        return dict.fromkeys(spread(sentences, _SAMPLES), "")
    return {int(number): text for number, text in read_json(folder / "written.json").items()}


def note_unanalysed(folder: Path, numbers: list[int]) -> None:
    if numbers:
        write_json(folder / "unanalysed.json", numbers)


def unanalysed(folder: Path) -> list[int]:
    file = folder / "unanalysed.json"
    return list(read_json(file)) if file.exists() else []


def repeated_share(
    folders: Iterable[Path], most: int = 10_000_000, kept: Callable[[Path], Any] | None = None
) -> float | None:
    """Of the first `most` sentences, those that repeat an earlier one. `kept` flags a shard's."""
    parts = []
    for file in filter(Path.exists, (folder / "written.npy" for folder in folders)):
        parts.append(np.load(file)[kept(file.parent) if kept else ...][:most])
        if not (most := most - len(parts[-1])):
            break
    hashes = np.sort(np.concatenate(parts)) if parts else np.zeros(0)
    return float(np.sum(hashes[1:] == hashes[:-1]) / len(hashes)) if len(hashes) else None


def spread(total: int, wanted: int) -> list[int]:
    return sorted({total * (2 * part + 1) // (2 * wanted) for part in range(wanted) if total})

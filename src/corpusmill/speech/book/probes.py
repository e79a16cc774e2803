"""Finding roughly where a recording lies in a book, by matching a few seconds of it everywhere.

The acoustic model is untrained, so a decoded string would have too many errors to look up in an
index. A probe keeps the score of every letter instead, and a vectorised search makes that cheap.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from corpusmill.runtime.compiled import larger, vector_kernel
from corpusmill.speech.align.hmm.arrays import Floats, Ints
from corpusmill.speech.book.text import Book

_PROBE_STEPS, _STRIDE_STEPS = 500, 750  # Of 30 ms of speech.
_MIN_PROBES = 4  # In a short recording they overlap, by half at most.
_MAX_LETTER_STEPS = 8
_LETTER_NATS, _SKIP_NATS = 0.5, 2.0
_BLOCK_LETTERS = 1000
_MIN_SURPRISE = 4.5  # Beyond what so many probes and blocks give by chance.
_MIN_ISLAND_SURPRISE = 7.0  # Islands in speech that is not the book's reach about 5.
_MIN_SCALE_NATS = 0.5
_MAX_LETTERS_PER_STEP = 1.0  # About twice the pace of reading.
_MARGIN_LETTERS = 100


class Hit(NamedTuple):
    step: int
    letter: int
    """Where the probe ends, in the recording and in the book."""


def candidate_words(book: Book, scores: Floats) -> list[int]:
    """The words that may have been read, in that order. `scores` are by step and by letter."""
    if not (length := min(len(scores), _PROBE_STEPS)):
        return []
    rest = len(scores) - length
    count = 1 + max(ceil(rest / _STRIDE_STEPS), min(_MIN_PROBES - 1, ceil(2 * rest / length)))
    ends = np.linspace(length, len(scores), count).astype(int).tolist()
    least = _MIN_SURPRISE + np.log(count * max(len(book.letters), len(book.decoy)) / _BLOCK_LETTERS)
    fits = ((end, *_probe(book.letters, book.decoy, scores[end - length : end])) for end in ends)
    hits = [Hit(end, letter) for end, surprise, letter in fits if surprise > least]
    starts = book.starts[:-1]
    return [n for edges in _ranges(hits, len(scores)) for n in range(*starts.searchsorted(edges))]


def _ranges(hits: list[Hit], length: int) -> list[list[int]]:
    """The letters that may have been read around each hit. Those of one passage are merged."""
    steps, ranges = [0, *(hit.step for hit in hits), length], list[list[int]]()
    for hit, before, after in zip(hits, steps, steps[2:], strict=False):
        first = hit.letter - _reach(hit.step - before)
        end = hit.letter + _reach(after - hit.step)
        if ranges and first <= ranges[-1][1] and ranges[-1][0] <= hit.letter:
            ranges[-1][1] = max(ranges[-1][1], end)
        else:
            ranges.append([first, end])
    return ranges


def _reach(steps: int) -> int:
    return int(_MAX_LETTERS_PER_STEP * steps) + _MARGIN_LETTERS


def is_read(book: Book, letters: Ints, scores: Floats) -> bool:
    """Whether a run of the book's letters fits these steps better than chance would."""
    if not (len(letters) and len(scores)):
        return False
    windows = np.array_split(scores, 1 + len(scores) // _PROBE_STEPS)
    return any(_probe(letters, book.decoy, one)[0] > _MIN_ISLAND_SURPRISE for one in windows)


def _probe(letters: Ints, decoy: Ints, scores: Floats) -> tuple[float, int]:
    """How surprising the best fit is, and the letter at which it ends.

    That is the negative logarithm of the chance that a block of wrong text fits as well. The best
    fit in such a block has a Gumbel distribution.
    """
    sums = np.zeros((scores.shape[1], len(scores) + 1), np.float32)
    sums[:, 1:] = scores.cumsum(axis=0).T
    fits, wrong = _fits(letters, sums), _fits(decoy, sums).reshape(-1, _BLOCK_LETTERS).max(axis=1)
    scale = max(wrong.std() * np.sqrt(6) / np.pi, _MIN_SCALE_NATS)
    return float((fits.max() - wrong.mean()) / scale + np.euler_gamma), int(fits.argmax())


@vector_kernel
def _fits(letters: Ints, sums: Floats) -> Floats:
    """The score of the best path through all the steps that ends at each letter, from any."""
    size, never = sums.shape[1], np.float32(-1e9)
    fits, row = np.empty(len(letters), np.float32), np.full(size, never)
    entries = np.full(size + _MAX_LETTER_STEPS, never)
    for number, letter in enumerate(letters):
        row[0] = 0
        for step in range(size):
            entries[step + _MAX_LETTER_STEPS] = row[step] - sums[letter, step]
        for step in range(size):
            best = entries[step]
            for later in range(1, _MAX_LETTER_STEPS):
                best = larger(best, entries[step + later])
            said = best + sums[letter, step] + np.float32(_LETTER_NATS)
            row[step] = larger(said, row[step] - np.float32(_SKIP_NATS))
        fits[number] = row[-1]
    return fits

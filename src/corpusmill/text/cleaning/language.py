"""Telling a corpus's language from any other, with no model but what its own text teaches.

There are two models of letter n-grams: one of the language, and one of all the rest. A sentence is
foreign if the second explains it better, and the first explains it far worse than is usual. Each
sentence of the sample is scored without its own counts, so a small corpus cannot vouch for itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from corpusmill.corpora.text.randomness import GOLDEN_GAMMA
from corpusmill.formats.arrays import Ints
from corpusmill.formats.text.letters import DIGIT, SPACE, Letters
from corpusmill.runtime.compiled import kernel

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]

_OWN, _OTHER, _NEITHER = 0, 1, -1
_ORDER = 4
_TABLE_BITS = 20
_SMOOTHING = 12.0  # The weight of the next shorter n-gram, in counts.
_ALPHABET = 200.0
_HALVINGS = 2
_PAIR_COLUMNS = 251
_ROUNDS = 8
_MAX_WORD_EVIDENCE = 6.0  # In nats, so that one name does not decide a sentence.
_MAX_WORD_LETTERS = 16  # In a script without spaces, this many count as a word.
_MIN_EVIDENCE = 7.0
_MIN_SURPRISE = 3.0  # In standard deviations of the language's own sentences.
_SURE_SURPRISE = 20.0  # Another script, of which one word is enough.
_USUAL_LETTERS = 40.0


@dataclass(frozen=True)
class Scores:
    """Of each sentence."""

    loss: Floats
    """In nats for each letter, under the language's model."""
    evidence: Floats
    """How much better the other model does, in nats."""
    letters: Floats

    @property
    def noise(self) -> Floats:
        """The loss of a short sentence varies more."""
        return np.sqrt(1 + _USUAL_LETTERS / np.maximum(self.letters, 1))


@dataclass
class LanguageIdentifier:
    counts: Ints
    """Of hashed n-grams, in a column for each class. Row 0 has the totals."""
    usual_loss: float = 0
    deviation: float = 1

    @classmethod
    def learn(cls, sample: Sequence[str], trusted: Sequence[str] = ()) -> Self:
        """Of the language of `trusted`, or else of the one that most of `sample` is in."""
        text = Letters.of([*sample, *trusted])
        is_trusted = np.arange(len(sample) + len(trusted)) >= len(sample)
        model = cls(np.zeros((1 << _TABLE_BITS, 2), np.int32))
        is_own = is_trusted if trusted else model._core(text)
        classes = np.where(is_own, _OWN, _OTHER)
        for _ in range(_ROUNDS):
            scores = model._fit(text, classes)
            model._calibrate(scores, classes == _OWN)
            before, classes = classes, np.where(model._judge(scores) & ~is_trusted, _OTHER, _OWN)
            if np.array_equal(before, classes):
                return model
        model._fit(text, classes)
        return model

    def is_foreign(self, text: Letters) -> Flags:
        return self._judge(self._score(text, np.full(len(text.offsets) - 1, _NEITHER)))

    def _core(self, text: Letters) -> Flags:
        """Sentences that are surely in the main language: the larger part of the larger part."""
        is_core = np.diff(text.offsets) > 0
        for _ in range(_HALVINGS):
            is_other = _main_axis(text, is_core) > 0
            for _ in range(_ROUNDS // 2):
                scores = self._fit(text, np.where(is_core, is_other, _NEITHER))
                is_other = scores.evidence > 0
            parts = is_core & ~is_other, is_core & is_other
            is_core = max(parts, key=lambda part: scores.letters[part].sum())
        return is_core

    def _fit(self, text: Letters, classes: Ints) -> Scores:
        self.counts.fill(0)
        _count_all(text.codes, text.offsets, classes, self.counts)
        return self._score(text, classes)

    def _score(self, text: Letters, classes: Ints) -> Scores:
        return Scores(*_score_all(text.codes, text.offsets, classes, self.counts))

    def _calibrate(self, scores: Scores, is_own: Flags) -> None:
        if (is_own := is_own & (scores.letters > 0)).any():
            self.usual_loss = float(np.median(scores.loss[is_own]))
            distances = np.abs(scores.loss - self.usual_loss) / scores.noise
            self.deviation = 1.48 * float(np.median(distances[is_own]))

    def _judge(self, scores: Scores) -> Flags:
        excess, deviation = scores.loss - self.usual_loss, self.deviation * scores.noise
        least = np.where(excess > _SURE_SURPRISE * deviation, 0, _MIN_EVIDENCE)
        return (excess > _MIN_SURPRISE * deviation) & (scores.evidence > least)


def _main_axis(text: Letters, is_counted: Flags) -> Floats:
    """Each sentence's place on the first principal component of its pairs of letters.

    That axis parts languages if there are several, and else subjects.
    """
    pairs = (text.codes * 37 + np.roll(text.codes, 1)) % _PAIR_COLUMNS
    table = np.zeros((len(is_counted), _PAIR_COLUMNS), np.float32)
    for row, (start, end) in zip(table, pairwise(text.offsets.tolist()), strict=True):
        row[pairs[start:end]] = max(1, end - start) ** -0.5
    table -= table.sum(axis=0, where=is_counted[:, None]) / max(1, int(is_counted.sum()))
    table[~is_counted] = 0
    axis = np.linalg.eigh(table.T @ table).eigenvectors[:, -1]
    return np.asarray(table @ axis, np.float64)


@kernel
def _advance(hashes: NDArray[np.uint64], rows: Ints, code: int) -> None:
    """Find the rows of the n-grams that end with this letter."""
    for order in range(_ORDER, 0, -1):
        hashes[order] = (hashes[order - 1] + np.uint64(code)) * GOLDEN_GAMMA
        rows[order] = np.int64(hashes[order] >> np.uint64(64 - _TABLE_BITS)) or 1


@kernel
def _count(codes: Ints, column: Ints, step: int) -> None:
    hashes, rows = np.zeros(_ORDER + 1, np.uint64), np.zeros(_ORDER + 1, np.int64)
    _advance(hashes, rows, SPACE)
    last = SPACE
    for code in codes:
        if code < DIGIT and not code == last == SPACE:
            _advance(hashes, rows, code)
            last = code
            for row in rows:
                column[row] += step


@kernel
def _count_all(codes: Ints, offsets: Ints, classes: Ints, counts: Ints) -> None:
    for number, own in enumerate(classes):
        if own != _NEITHER:
            _count(codes[offsets[number] : offsets[number + 1]], counts[:, own], 1)


@kernel
def _score_one(codes: Ints, counts: Ints) -> tuple[float, float, float]:
    hashes, rows = np.zeros(_ORDER + 1, np.uint64), np.zeros(_ORDER + 1, np.int64)
    _advance(hashes, rows, SPACE)
    contexts, last = rows.copy(), SPACE
    loss = evidence = letters = of_word = in_word = 0.0
    for code in codes:
        if code >= DIGIT or code == last == SPACE:
            continue
        contexts[:] = rows
        _advance(hashes, rows, code)
        own = other = 1 / _ALPHABET
        for order in range(1, min(_ORDER, int(letters) + 2) + 1):
            seen, after = counts[contexts[order - 1]], counts[rows[order]]
            own = (min(after[0], seen[0]) + _SMOOTHING * own) / (seen[0] + _SMOOTHING)
            other = (min(after[1], seen[1]) + _SMOOTHING * other) / (seen[1] + _SMOOTHING)
        loss, letters, last = loss - np.log(own), letters + 1, code
        of_word += np.log(other / own)
        in_word += 1
        if code == SPACE or in_word == _MAX_WORD_LETTERS:
            evidence += min(max(of_word, -_MAX_WORD_EVIDENCE), _MAX_WORD_EVIDENCE)
            of_word = in_word = 0.0
    return loss / max(letters, 1), evidence, letters


@kernel
def _score_all(codes: Ints, offsets: Ints, classes: Ints, counts: Ints) -> Floats:
    scores = np.zeros((3, len(classes)))
    for number, own in enumerate(classes):
        sentence = codes[offsets[number] : offsets[number + 1]]
        if own != _NEITHER:
            _count(sentence, counts[:, own], -1)
        scores[0, number], scores[1, number], scores[2, number] = _score_one(sentence, counts)
        if own != _NEITHER:
            _count(sentence, counts[:, own], 1)
    return scores

"""The order of training: letters alone, and then letters in context."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corpusmill.parallel import ordered_map
from corpusmill.speech.align.hmm.acoustics.model import Acoustics
from corpusmill.speech.align.hmm.arrays import Ints, Reals
from corpusmill.speech.align.hmm.decoding.graph import Anchors
from corpusmill.speech.align.hmm.timings.confidence import PASS_MARK, Judge, decoy, pass_mark
from corpusmill.speech.align.hmm.training import em
from corpusmill.speech.align.hmm.training.em import Pass
from corpusmill.speech.align.hmm.training.expectation import (
    Example,
    Expect,
    Lesson,
    as_lessons,
    passes_over,
)

_LETTER_FRAMES = 60_000  # Ten minutes are enough to learn letters without context.
_CONTRAST_FRAMES = 20_000
_LETTER_PASSES = (4,)  # The Gaussians double after each entry.
_UNAIDED_PASSES = (6, 2, 1)  # Without the starter's help.
_CONTEXT_PASSES = (1, 1, 2)
_SLACK_FRAMES = 60  # Room for a short word to cross a pause.


@dataclass(frozen=True)
class Iteration:
    """A point of the training curve."""

    iteration: int
    log_likelihood: float
    """Per frame."""
    pdfs: int
    gaussians: int
    utterances: int


class Trainer:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.history: list[Iteration] = []

    def train_letters(self, start: Acoustics, lessons: Sequence[Lesson]) -> Pass:
        """On cepstra alone."""
        first = lessons[: _enough([lesson.example for lesson in lessons], _LETTER_FRAMES)]
        passes = _LETTER_PASSES if start.starter_weight else _UNAIDED_PASSES
        flat = em.flat_start(start, [lesson.example for lesson in first])
        with passes_over(first, self.threads) as expect:
            return self._grow(flat, expect, passes)

    def train_contexts(self, letters: Acoustics, lessons: Sequence[Lesson]) -> Pass:
        with passes_over(lessons, self.threads) as expect:
            done = self._pass(letters, expect)
        tied = em.tie_contexts(done, lessons)
        anchored = as_lessons(map(_anchored, lessons, done.states), tied.inventory)
        with passes_over(anchored, self.threads) as expect:
            done = self._pass(tied, expect)
            return self._grow(em.add_encoder(done, anchored), expect, _CONTEXT_PASSES)

    def trusted(self, done: Pass, lessons: Sequence[Lesson]) -> list[Lesson]:
        """Those whose transcripts look right or, if the judges doubt most, the better half."""
        gains = np.nan_to_num(self._gains(done.judges(), lessons), nan=PASS_MARK)
        least = min(PASS_MARK, np.median(gains))
        return [lesson for lesson, gain in zip(lessons, gains, strict=True) if gain >= least]

    def judges(self, done: Pass, examples: Sequence[Example]) -> list[Judge]:
        """With the pass mark that they earn on `examples`."""
        judges, first = done.judges(), examples[: _enough(examples, _CONTRAST_FRAMES)]
        decoys = [replace(example, words=decoy(example.words)) for example in first]
        right, wrong = (as_lessons(some, done.acoustics.inventory) for some in (first, decoys))
        contrasts = self._gains(judges, right) - self._gains(judges, wrong)
        known = contrasts[np.isfinite(contrasts)]
        mark = pass_mark(float(known.mean())) if len(known) else PASS_MARK
        return [replace(judge, pass_mark=mark) for judge in judges]

    def _gains(self, judges: Sequence[Judge], lessons: Sequence[Lesson]) -> Reals:
        def gain(lesson: Lesson) -> float:
            example = lesson.example
            return judges[example.fold].gain(example.words, lesson.graph, example.frames)

        return np.array([*ordered_map(gain, lessons, self.threads)])

    def _grow(self, acoustics: Acoustics, expect: Expect, passes: Sequence[int]) -> Pass:
        for count in passes:
            for _ in range(count):
                done = self._pass(acoustics, expect)
                acoustics = done.acoustics
            acoustics = em.split_gaussians(done)
        return done

    def _pass(self, acoustics: Acoustics, expect: Expect) -> Pass:
        done = em.reestimate(acoustics, expect)
        self.history.append(
            Iteration(
                iteration=len(self.history) + 1,
                log_likelihood=round(done.log_likelihood, 4),
                pdfs=acoustics.inventory.num_pdfs,
                gaussians=int(np.count_nonzero(acoustics.mixtures.weights)),
                utterances=len(done.states),
            )
        )
        return done


def _enough(examples: Sequence[Example], frames: int) -> int:
    """How many of them it takes to have so many frames."""
    ends = np.cumsum([len(example.frames) for example in examples])
    return int(np.searchsorted(ends, frames)) + 1


def _anchored(lesson: Lesson, states: Ints | None) -> Example:
    """Later passes search only near this path, so that their cost is linear in its length."""
    if states is None or lesson.example.anchors:
        return lesson.example
    anchors = Anchors.at(lesson.graph.spans(states), len(states))
    return replace(lesson.example, anchors=anchors, slack=_SLACK_FRAMES)

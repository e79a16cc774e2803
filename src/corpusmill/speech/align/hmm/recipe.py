"""The order of training: letters alone, and then letters in context."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corpusmill.parallel import ordered_map
from corpusmill.speech.align.hmm import em
from corpusmill.speech.align.hmm.acoustics import Acoustics
from corpusmill.speech.align.hmm.arrays import Ints, Reals
from corpusmill.speech.align.hmm.confidence import PASS_MARK, Judge, decoy, pass_mark
from corpusmill.speech.align.hmm.em import Example, Pass
from corpusmill.speech.align.hmm.graph import Anchors, Graph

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

    def train_letters(self, start: Acoustics, examples: Sequence[Example]) -> Pass:
        """On cepstra alone."""
        first = _first(examples, _LETTER_FRAMES)
        graphs = em.compile_graphs(first, start.inventory)
        passes = _LETTER_PASSES if start.starter_weight else _UNAIDED_PASSES
        return self._grow(em.flat_start(start, first), first, graphs, passes)

    def train_contexts(self, letters: Acoustics, examples: Sequence[Example]) -> Pass:
        graphs = em.compile_graphs(examples, letters.inventory)
        done = self._pass(letters, examples, graphs)
        tied = em.tie_contexts(done, examples, graphs)
        anchored = list(map(_anchored, examples, graphs, done.states))
        graphs = em.compile_graphs(anchored, tied.inventory)
        done = self._pass(tied, anchored, graphs)
        return self._grow(em.add_encoder(done, anchored, graphs), anchored, graphs, _CONTEXT_PASSES)

    def trusted(self, done: Pass, examples: Sequence[Example]) -> list[Example]:
        """Those whose transcripts look right or, if the judges doubt most, the better half."""
        gains = np.nan_to_num(self._gains(done.judges(), examples), nan=PASS_MARK)
        least = min(PASS_MARK, np.median(gains))
        return [example for example, gain in zip(examples, gains, strict=True) if gain >= least]

    def judges(self, done: Pass, examples: Sequence[Example]) -> list[Judge]:
        """With the pass mark that they earn on `examples`."""
        judges, first = done.judges(), _first(examples, _CONTRAST_FRAMES)
        decoys = [replace(example, words=decoy(example.words)) for example in first]
        contrasts = self._gains(judges, first) - self._gains(judges, decoys)
        known = contrasts[np.isfinite(contrasts)]
        mark = pass_mark(float(known.mean())) if len(known) else PASS_MARK
        return [replace(judge, pass_mark=mark) for judge in judges]

    def _gains(self, judges: Sequence[Judge], examples: Sequence[Example]) -> Reals:
        def gain(example: Example) -> float:
            return judges[example.fold].gain(example.words, example.frames)

        return np.array([*ordered_map(gain, examples, self.threads)])

    def _grow(
        self,
        acoustics: Acoustics,
        examples: Sequence[Example],
        graphs: Sequence[Graph],
        passes: Sequence[int],
    ) -> Pass:
        for count in passes:
            for _ in range(count):
                done = self._pass(acoustics, examples, graphs)
                acoustics = done.acoustics
            acoustics = em.split_gaussians(done)
        return done

    def _pass(
        self, acoustics: Acoustics, examples: Sequence[Example], graphs: Sequence[Graph]
    ) -> Pass:
        done = em.reestimate(acoustics, examples, graphs, self.threads)
        self.history.append(
            Iteration(
                iteration=len(self.history) + 1,
                log_likelihood=round(done.log_likelihood, 4),
                pdfs=acoustics.inventory.num_pdfs,
                gaussians=int(np.count_nonzero(acoustics.mixtures.weights)),
                utterances=len(examples),
            )
        )
        return done


def _first(examples: Sequence[Example], frames: int) -> Sequence[Example]:
    ends = np.cumsum([len(example.frames) for example in examples])
    return examples[: int(np.searchsorted(ends, frames)) + 1]


def _anchored(example: Example, graph: Graph, states: Ints | None) -> Example:
    """Later passes search only near this path, so that their cost is linear in its length."""
    if states is None or example.anchors:
        return example
    anchors = Anchors.at(graph.spans(states), len(states))
    return replace(example, anchors=anchors, slack=_SLACK_FRAMES)

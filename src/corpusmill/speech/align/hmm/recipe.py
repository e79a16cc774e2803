"""The order of training: letters alone from a flat start, then letters in context."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corpusmill.parallel import ordered_map
from corpusmill.speech.align.hmm import em
from corpusmill.speech.align.hmm.confidence import SUSPECT_BELOW, Misfit, measure_misfit
from corpusmill.speech.align.hmm.decode import full_evidence
from corpusmill.speech.align.hmm.em import Example, Pass
from corpusmill.speech.align.hmm.graph import Anchors, Graph
from corpusmill.speech.align.hmm.inventory import Inventory
from corpusmill.speech.align.hmm.model import Acoustics
from corpusmill.speech.align.hmm.search import Ints

_LETTER_FRAMES = 60_000  # Ten minutes are enough to learn letters without context.
_TYPICAL_FRAMES = 25_000
_LETTER_PASSES = (6, 2, 1)  # The Gaussians double after each entry.
_CONTEXT_PASSES = (2, 1, 2, 2)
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
    def __init__(self, inventory: Inventory, threads: int) -> None:
        self.inventory = inventory
        self.threads = threads
        self.history: list[Iteration] = []

    def train_letters(self, examples: Sequence[Example]) -> Acoustics:
        """A small model, which is too coarse to memorise a wrong transcript."""
        first = _first(examples, _LETTER_FRAMES)
        return self._grow(em.flat_start(self.inventory, first), first, _LETTER_PASSES)

    def train_contexts(self, letters: Acoustics, examples: Sequence[Example]) -> Acoustics:
        graphs = em.compile_graphs(examples, letters.inventory)
        done = self._pass(letters, examples, graphs)
        anchored = [
            _anchored(example, graph, states)
            for example, graph, states in zip(examples, graphs, done.states, strict=True)
        ]
        return self._grow(em.tie_contexts(done, examples, graphs), anchored, _CONTEXT_PASSES)

    def trusted(self, acoustics: Acoustics, examples: Sequence[Example]) -> list[Example]:
        """The examples whose transcripts look right."""
        misfits = self._misfits(acoustics, examples)
        typical = _median(misfits)
        pairs = zip(examples, misfits, strict=True)
        kept = [example for example, misfit in pairs if misfit.score(typical) >= SUSPECT_BELOW]
        return kept or list(examples)

    def typical_misfit(self, acoustics: Acoustics, examples: Sequence[Example]) -> float:
        return _median(self._misfits(acoustics, _first(examples, _TYPICAL_FRAMES)))

    def _misfits(self, acoustics: Acoustics, examples: Sequence[Example]) -> list[Misfit]:
        def judge(example: Example) -> Misfit:
            log_likelihoods = acoustics.mixtures.log_likelihoods(example.features)
            scores = full_evidence(log_likelihoods, example.speech)
            return measure_misfit(acoustics, example.words, scores, example.speech)

        return list(ordered_map(judge, examples, self.threads))

    def _grow(
        self, acoustics: Acoustics, examples: Sequence[Example], passes: Sequence[int]
    ) -> Acoustics:
        graphs = em.compile_graphs(examples, acoustics.inventory)
        for count in passes:
            for _ in range(count):
                done = self._pass(acoustics, examples, graphs)
                acoustics = done.acoustics
            acoustics = em.split_gaussians(done)
        return done.acoustics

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
    ends = np.cumsum([len(example.features) for example in examples])
    return examples[: int(np.searchsorted(ends, frames)) + 1]


def _anchored(example: Example, graph: Graph, states: Ints | None) -> Example:
    """Later passes search only near this path, so that their cost is linear in its length."""
    if states is None or example.anchors:
        return example
    anchors = Anchors.at(graph.spans(states), len(states))
    return replace(example, anchors=anchors, slack=_SLACK_FRAMES)


def _median(misfits: Sequence[Misfit]) -> float:
    known = [misfit.whole for misfit in misfits if misfit.frames]
    return round(float(np.median(known)), 4) if known else 0.0

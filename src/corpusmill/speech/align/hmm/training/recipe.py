"""The order of training: context-independent letters (monophones), and then tied contexts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corpusmill.runtime.parallel import ordered_map
from corpusmill.speech.align.hmm.acoustics.model import AcousticModel
from corpusmill.speech.align.hmm.arrays import Ints, Reals
from corpusmill.speech.align.hmm.decoding.graph import Anchors
from corpusmill.speech.align.hmm.timings.confidence import (
    THRESHOLD,
    ConfidenceModel,
    decoy,
    threshold_for,
)
from corpusmill.speech.align.hmm.training import em
from corpusmill.speech.align.hmm.training.expectation import (
    CompiledExample,
    Pass,
    Reestimate,
    TrainingExample,
    compile_examples,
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

    def train_letters(self, start: AcousticModel, compiled: Sequence[CompiledExample]) -> Pass:
        """Train context-independent models from a flat start, on cepstra alone."""
        first = compiled[: _enough([item.example for item in compiled], _LETTER_FRAMES)]
        passes = _LETTER_PASSES if start.starter_weight else _UNAIDED_PASSES
        flat = em.flat_start(start, [item.example for item in first])
        with passes_over(first, self.threads) as reestimate:
            return self._grow(flat, reestimate, passes)

    def train_contexts(self, letters: AcousticModel, compiled: Sequence[CompiledExample]) -> Pass:
        with passes_over(compiled, self.threads) as reestimate:
            done = self._pass(letters, reestimate)
        tied = em.tie_contexts(done, compiled)
        anchored = compile_examples(map(_anchored, compiled, done.states), tied.inventory)
        with passes_over(anchored, self.threads) as reestimate:
            done = self._pass(tied, reestimate)
            return self._grow(em.add_encoder(done, anchored), reestimate, _CONTEXT_PASSES)

    def trusted(self, done: Pass, compiled: Sequence[CompiledExample]) -> list[CompiledExample]:
        """The examples that pass the threshold or, if most fail it, the better half."""
        if done.model.is_sung:  # Right lyrics fail it too, so it would choose by chance.
            return list(compiled)
        gains = np.nan_to_num(self._gains(done.confidence_models(), compiled), nan=THRESHOLD)
        least = min(THRESHOLD, np.median(gains))
        return [item for item, gain in zip(compiled, gains, strict=True) if gain >= least]

    def confidence_models(
        self, done: Pass, examples: Sequence[TrainingExample]
    ) -> list[ConfidenceModel]:
        """The held-out models, with a threshold set by how well they reject wrong texts."""
        models, first = done.confidence_models(), examples[: _enough(examples, _CONTRAST_FRAMES)]
        decoys = [replace(example, words=decoy(example.words)) for example in first]
        right, wrong = (compile_examples(some, done.model.inventory) for some in (first, decoys))
        contrasts = self._gains(models, right) - self._gains(models, wrong)
        known = contrasts[np.isfinite(contrasts)]
        least = threshold_for(float(known.mean())) if len(known) else THRESHOLD
        return [replace(model, threshold=least) for model in models]

    def _gains(
        self, models: Sequence[ConfidenceModel], compiled: Sequence[CompiledExample]
    ) -> Reals:
        def gain(item: CompiledExample) -> float:
            example = item.example
            return models[example.fold].gain(example.words, item.graph, example.frames)

        return np.array([*ordered_map(gain, compiled, self.threads)])

    def _grow(self, model: AcousticModel, reestimate: Reestimate, passes: Sequence[int]) -> Pass:
        for count in passes:
            for _ in range(count):
                done = self._pass(model, reestimate)
                model = done.model
            model = em.split_gaussians(done)
        return done

    def _pass(self, model: AcousticModel, reestimate: Reestimate) -> Pass:
        done = reestimate(model)
        self.history.append(
            Iteration(
                iteration=len(self.history) + 1,
                log_likelihood=round(done.log_likelihood, 4),
                pdfs=model.inventory.num_pdfs,
                gaussians=int(np.count_nonzero(model.mixtures.weights)),
                utterances=len(done.states),
            )
        )
        return done


def _enough(examples: Sequence[TrainingExample], frames: int) -> int:
    """How many of them it takes to have so many frames."""
    ends = np.cumsum([len(example.frames) for example in examples])
    return int(np.searchsorted(ends, frames)) + 1


def _anchored(item: CompiledExample, states: Ints | None) -> TrainingExample:
    """Later passes search only near this path, so that their cost is linear in its length."""
    if states is None or item.example.anchors:
        return item.example
    anchors = Anchors.at(item.graph.spans(states), len(states))
    return replace(item.example, anchors=anchors, slack=_SLACK_FRAMES)

"""A pass of training: statistics of the examples by forward-backward, and the model from them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from corpusmill.runtime.compiled import vector_kernel
from corpusmill.runtime.forks import worker_pool
from corpusmill.runtime.parallel import lazy
from corpusmill.speech.align.hmm.acoustics.inventory import Inventory
from corpusmill.speech.align.hmm.acoustics.kernels import add_shares
from corpusmill.speech.align.hmm.acoustics.model import AcousticModel, Frames
from corpusmill.speech.align.hmm.arrays import Floats, Ints, Reals
from corpusmill.speech.align.hmm.decoding.decode import soft_path
from corpusmill.speech.align.hmm.decoding.graph import Anchors, Graph, Words, build_graph
from corpusmill.speech.align.hmm.decoding.search import NEGLIGIBLE
from corpusmill.speech.align.hmm.timings.confidence import FOLDS, ConfidenceModel
from corpusmill.speech.align.hmm.training.accumulators import Accumulators, total_of

MIN_FORKED_FRAMES = 10_000
"""With fewer frames, starting a process costs more than it saves."""

_BATCHES = 4  # For each fold, whatever the number of processes, so that sums keep their order.


@dataclass(frozen=True)
class TrainingExample:
    frames: Frames
    words: Words
    fold: int
    """Its cross-validation fold, whose confidence model is estimated without it."""
    anchors: Anchors | None = None
    slack: int = 0
    """How many frames a path may stray from the anchors."""
    is_excerpt: bool = False
    """The audio stops somewhere before the words do."""


@dataclass(frozen=True)
class CompiledExample:
    """An example with its training graph, which is kept from one pass to the next."""

    example: TrainingExample
    inventory: Inventory

    @lazy
    def graph(self) -> Graph:
        return build_graph(self.example.words, self.inventory)


@dataclass(frozen=True)
class Pass:
    model: AcousticModel
    """As it is estimated from `folds`."""
    folds: list[Accumulators]
    log_likelihood: float
    """The GMM's log-likelihood per frame, before the update."""
    states: list[Ints | None]
    """Each example's state at each frame, or None if it had no path."""

    def confidence_models(self) -> list[ConfidenceModel]:
        """For each fold, a model with one Gaussian for each pdf, estimated from the others."""
        others = [total_of(self.folds[:n] + self.folds[n + 1 :]) for n in range(FOLDS)]
        return [ConfidenceModel(counts.pooled().estimate(self.model)) for counts in others]


Reestimate = Callable[[AcousticModel], Pass]
_Path = tuple[Ints | None, float]
"""An example's part of a `Pass`: its states and its log-likelihood."""


def compile_examples(
    examples: Iterable[TrainingExample], inventory: Inventory
) -> list[CompiledExample]:
    return [CompiledExample(example, inventory) for example in examples]


@contextmanager
def passes_over(compiled: Sequence[CompiledExample], threads: int) -> Iterator[Reestimate]:
    """Yields a function that runs one pass. Each worker keeps its graphs between calls."""
    batches = _batches(compiled)

    def reestimate(model: AcousticModel) -> Pass:
        folds = [Accumulators.zeros(*model.mixtures.means.shape) for _ in range(FOLDS)]
        paths: dict[int, _Path] = {}
        for batch, (counts, found) in zip(batches, count_batches(model), strict=True):
            folds[compiled[batch[0]].example.fold] += counts
            paths |= zip(batch, found, strict=True)
        states = [paths[number][0] for number in range(len(compiled))]
        total = total_of(folds)
        per_frame = sum(more for _, more in paths.values()) / max(1, total.occupancy.sum())
        return Pass(total.estimate(model), folds, per_frame, states)

    frames = sum(len(item.example.frames) for item in compiled)
    grouped = [[compiled[number] for number in batch] for batch in batches]
    with worker_pool(_count, grouped, min(threads, frames // MIN_FORKED_FRAMES)) as count_batches:
        yield reestimate


def _batches(compiled: Sequence[CompiledExample]) -> list[list[int]]:
    """The examples' numbers in batches, so that a fold's batches are about equally long."""
    by_length = sorted(range(len(compiled)), key=lambda n: -len(compiled[n].example.frames))
    folds = ([n for n in by_length if compiled[n].example.fold == fold] for fold in range(FOLDS))
    return [fold[first::_BATCHES] for fold in folds for first in range(min(len(fold), _BATCHES))]


def _count(
    compiled: list[CompiledExample], model: AcousticModel
) -> tuple[Accumulators, list[_Path]]:
    counts = Accumulators.zeros(*model.mixtures.means.shape)
    paths = [_add_example(model, item, counts) for item in compiled]
    return replace(counts, classes=counts.classes * model.blends), paths


def _add_example(model: AcousticModel, item: CompiledExample, counts: Accumulators) -> _Path:
    """What it adds to `counts.classes` is still to be multiplied by the blends."""
    graph, frames = item.graph, item.example.frames
    (pdfs, columns), projected = graph.used, model.powers(frames)
    log_likelihoods, terms = model.mixtures.score(projected, pdfs)
    blended = model.blended(frames, pdfs)
    arcs = graph.arcs(model.transitions, early_end=item.example.is_excerpt)
    scores = model.weigh(frames, log_likelihoods, blended)
    bands = graph.bands(len(frames), item.example.anchors, item.example.slack)
    if not (found := soft_path(arcs, columns, scores, bands)):
        return None, 0.0
    occupancy, learned = found.occupancy, graph.transitions >= 0
    np.add.at(counts.moves.ravel(), graph.transitions[learned], found.arc_counts[learned])
    add_shares(occupancy, pdfs, terms, log_likelihoods, projected, NEGLIGIBLE, counts.powers)
    _add_classes(occupancy, pdfs, blended, frames.classes, counts.classes)
    return found.medians, float(np.vdot(occupancy, log_likelihoods))


@vector_kernel
def _add_classes(
    occupancy: Floats, pdfs: Ints, blended: Floats, classes: Floats, sums: Reals
) -> None:
    """Share each frame of a pdf among the starter's classes. Few pdfs have any of a frame."""
    for t in range(len(occupancy)):
        for column in range(len(pdfs)):
            if occupancy[t, column]:
                pdf, weight = pdfs[column], occupancy[t, column] / blended[t, column]
                for n in range(classes.shape[1]):
                    sums[pdf, n] += weight * classes[t, n]

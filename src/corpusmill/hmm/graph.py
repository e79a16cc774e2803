"""A transcript as a graph of HMM states: its words in order, with a pause allowed between."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corpusmill.hmm.inventory import SILENCE, STATES, Context, Inventory, contexts
from corpusmill.hmm.search import Arcs, Band, Ints, Reals
from corpusmill.hmm.spelling import Spelling

MOVES = STAY, NEXT, SKIP = range(3)
"""A pdf's learned transitions. Skipping a state lets a silent letter last a single frame."""
MIN_PAUSE_FRAMES = 6
USE_SKIP = True

_PAUSE_PROBABILITY = 0.1
_FIXED = -1
_START = -1

_Exit = tuple[int, int, float]
"""The start of an arc: a state, the index of its learned transition, and a fixed factor."""


@dataclass(frozen=True)
class Graph:
    """States are in the transcript's order. Block 2i is the pause before word i, and 2i + 1 is it."""

    pdfs: Ints
    blocks: Ints
    units: Ints
    """Each state's index in `contexts`, or -1 if it belongs to no letter or phone."""
    contexts: list[Context]
    transitions: Ints
    """Each arc's index in the flat table of learned transitions."""
    fixed: Arcs

    def arcs(self, transitions: Reals) -> Arcs:
        learned = np.append(transitions, 1.0)[self.transitions]
        return self.fixed._replace(weights=self.fixed.weights * learned)

    @cached_property
    def used(self) -> tuple[Ints, Ints]:
        """The pdfs that occur, and each state's place among them."""
        return np.unique(self.pdfs, return_inverse=True)

    def band(self, earliest: Ints, latest: Ints) -> Band:
        """The band in which each frame lies between two blocks, inclusive."""
        low = np.searchsorted(self.blocks, earliest)
        return Band(low, np.maximum(low, np.searchsorted(self.blocks, latest, "right")))


def build_graph(words: Sequence[list[Spelling]], inventory: Inventory) -> Graph:
    builder = _Builder(inventory)
    exits: list[_Exit] = [(_START, _FIXED, 1.0)]
    spoken = False
    for number, variants in enumerate(words):
        # Lone punctuation clings to the word before it or, at the start, to the word after.
        if number == 0 or (spoken and any(variants)):
            exits = builder.pause(2 * number, exits, at_edge=number == 0)
        exits = [
            way_out
            for spelling in variants
            for way_out in builder.word(2 * number + 1, spelling, exits)
        ]
        spoken |= any(variants)
    return builder.finish(builder.pause(2 * len(words), exits, at_edge=True))


def min_frames(words: Sequence[list[Spelling]]) -> int:
    """The length of the shortest path through the words' graph."""
    shortest = (min(map(len, variants)) * STATES for variants in words)
    return sum(states // 2 + 1 if USE_SKIP else max(1, states) for states in shortest)


class _Builder:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.states: list[tuple[int, int, int]] = []
        self.contexts: list[Context] = []
        self.arcs: list[tuple[int, int, int, float]] = []

    def pause(self, block: int, entries: list[_Exit], at_edge: bool) -> list[_Exit]:
        """A silence that may be left out. Between words it is longer than a stop's closure."""
        probability = 0.5 if at_edge else _PAUSE_PROBABILITY
        exits = _scaled(entries, probability)
        for _ in range(0 if at_edge else MIN_PAUSE_FRAMES - 1):
            exits = [(self._state(SILENCE, block, exits), _FIXED, 1.0)]
        state = self._state(SILENCE, block, [*exits, _move(len(self.states), SILENCE, STAY)])
        return [*_scaled(entries, 1 - probability), _move(state, SILENCE, NEXT)]

    def word(self, block: int, spelling: Spelling, entries: list[_Exit]) -> list[_Exit]:
        if not spelling:
            return [(self._state(SILENCE, block, entries), _FIXED, 1.0)]
        skips: list[_Exit] = []
        for context in contexts(spelling):
            for pdf in self.inventory.pdfs(context):
                state = len(self.states)
                self._state(pdf, block, [*entries, _move(state, pdf, STAY)], len(self.contexts))
                entries = [*skips, _move(state, pdf, NEXT)]
                skips = [_move(state, pdf, SKIP)] if USE_SKIP else []
            self.contexts.append(context)
        return entries[-1:]

    def finish(self, exits: list[_Exit]) -> Graph:
        pdfs, blocks, units = np.array(self.states).T.copy()
        table = np.array(self.arcs)
        targets, sources, transitions = table[:, :3].T.astype(np.int64)
        inner = sources != _START
        initial, final = np.zeros((2, len(pdfs)))
        initial[targets[~inner]] = table[~inner, 3]
        final[[state for state, _, _ in exits]] = 1
        first = np.searchsorted(targets[inner], np.arange(len(pdfs) + 1))
        fixed = Arcs(first, sources[inner], table[inner, 3], initial, final)
        return Graph(pdfs, blocks, units, self.contexts, transitions[inner], fixed)

    def _state(self, pdf: int, block: int, entries: list[_Exit], unit: int = -1) -> int:
        state = len(self.states)
        self.states.append((pdf, block, unit))
        self.arcs += [(state, *entry) for entry in entries]
        return state


def _move(state: int, pdf: int, move: int) -> _Exit:
    return state, pdf * len(MOVES) + move, 1.0


def _scaled(exits: list[_Exit], factor: float) -> list[_Exit]:
    return [(state, transition, weight * factor) for state, transition, weight in exits]

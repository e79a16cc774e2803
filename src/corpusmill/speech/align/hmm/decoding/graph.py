"""A transcript as a graph of HMM states: its words in order, with a pause allowed between."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from corpusmill.runtime.parallel import lazy
from corpusmill.speech.align.hmm.acoustics.inventory import (
    SILENCE,
    SPEECH,
    STATES,
    Context,
    Inventory,
)
from corpusmill.speech.align.hmm.arrays import Flags, Ints, Reals
from corpusmill.speech.align.hmm.decoding.trellis import Arcs, Band
from corpusmill.speech.align.hmm.spelling.speller import NOTE, UNKNOWN, Spelling, is_sounded

Words = Sequence[list[Spelling]]
"""Each word's variants."""

MOVES = STAY, NEXT, SKIP = range(3)
"""A pdf's learned transitions. Skipping states lets a silent letter last a single frame."""
MIN_PAUSE_FRAMES = 6
ASIDE_PROBABILITY = 1e-5
"""The probability that a pause between words holds untranscribed speech."""
ANY_PHONE = -1
PHONES_PER_BLOCK = 1 << 20

_PAUSE_PROBABILITY = 0.01  # Well under the true rate, so that words stay with their phrase.
_MAX_WORD_UNITS = 20  # A longer one may pause after any letter.
_INNER_PAUSE_PROBABILITY = 1e-3
_EDGE_ASIDE_PROBABILITY = 1e-3  # Clips are often cut a little wide.
_NOTED_PROBABILITY = 0.02  # Where the transcript has a note.
# The share of untranscribed speech with no pause beside a word. It is rarer at a clip's edge.
_UNBROKEN_SHARE, _EDGE_UNBROKEN_SHARE = 0.1, 0.01
# Words this short skip no state. Otherwise they could shrink and land on the wrong side of a pause.
_MAX_UNSKIPPED_UNITS = 2
_FIXED = -1
_START = -1
_NO_CHOICE, _PAUSING, _GOING_ON = range(3)

_Exit = tuple[int, int, float, int]
"""The start of an arc: a state, the index of its learned transition, a factor and a choice."""


class Anchors(NamedTuple):
    """The earliest and the latest block of a graph that each frame may lie in."""

    earliest: Ints
    latest: Ints
    phones: Ints | None = None
    """Which phone of its word each frame lies in, or `ANY_PHONE`."""

    def rows(self, kept: Flags) -> "Anchors":
        phones = None if self.phones is None else self.phones[kept]
        return Anchors(self.earliest[kept], self.latest[kept], phones)

    def within(self, bounds: "Anchors") -> "Anchors":
        earliest, latest = (np.clip(own, bounds.earliest, bounds.latest) for own in self[:2])
        return Anchors(earliest, latest, bounds.phones)

    def places(self) -> tuple[Ints, Ints]:
        """The first and the last of `Graph.places` for each frame."""
        phones = ANY_PHONE if self.phones is None else self.phones
        first = self.earliest * PHONES_PER_BLOCK + np.maximum(phones, 0)
        return first, self.latest * PHONES_PER_BLOCK + phones % PHONES_PER_BLOCK

    @classmethod
    def at(cls, spans: Ints, frames: int, has_ends: bool = True) -> "Anchors":
        """From each word's first frame and end. Without ends, any word may end in a pause."""
        edges = np.maximum.accumulate(spans.ravel())
        blocks = np.searchsorted(edges, np.arange(frames), "right")
        pause = blocks % 2 == 0
        if not has_ends:
            word = np.maximum(blocks - pause, 0)
            return cls(word, word + (word > 0))
        too_short = pause & (np.bincount(blocks)[blocks] < MIN_PAUSE_FRAMES)
        return cls(blocks - too_short, blocks + too_short)


@dataclass(frozen=True)
class Graph:
    """Blocks are in the transcript's order. Block 2i + 1 is word i, and 2i the pause before it."""

    pdfs: Ints
    blocks: Ints
    units: Ints
    """Each state's index in `contexts`, or -1 if it belongs to no letter or phone."""
    contexts: list[Context]
    labels: list[str]
    """The `Unit.label` of each of `contexts`."""
    transitions: Ints
    """Each arc's index in the flat table of learned transitions."""
    choices: Ints
    """Whether each arc takes a pause between words, passes one by, or neither."""
    fixed: Arcs

    def arcs(
        self, transitions: Reals, pause: float = _PAUSE_PROBABILITY, early_end: float = 0.0
    ) -> Arcs:
        """With the probabilities of a pause between words, and of stopping before they run out."""
        chosen = np.array([1, pause, 1 - pause])[self.choices]
        learned = np.append(transitions, 1.0)[self.transitions]
        final = np.maximum(self.fixed.final, early_end)
        return self.fixed._replace(weights=self.fixed.weights * chosen * learned, final=final)

    @lazy
    def used(self) -> tuple[Ints, Ints]:
        """The pdfs that occur, which start with the shared ones, and each state's place in them."""
        return np.unique(self.pdfs, return_inverse=True)

    @lazy
    def places(self) -> Ints:
        """Each state's block and then its phone in the block, as one rising number."""
        opened = np.cumsum([0, *map(bool, self.labels)])
        phones = np.maximum.accumulate(opened[self.units + 1])
        firsts = phones[np.searchsorted(self.blocks, self.blocks)]
        return self.blocks * PHONES_PER_BLOCK + phones - firsts

    @lazy
    def groups(self) -> Ints:
        """`places` numbered from 0, so that each pause and each phone is a group of states."""
        return np.append(0, np.cumsum(np.diff(self.places) > 0))

    def spans(self, states: Ints) -> Ints:
        """The first frame and the end of each word, given the state at each frame."""
        reached = np.maximum.accumulate(self.blocks[states])
        return np.searchsorted(reached, np.arange(1, self.blocks[-1] + 1)).reshape(-1, 2)

    def bands(self, frames: int, anchors: Anchors | None = None, slack: int = 0) -> Iterator[Band]:
        """Bands to try in turn: within `slack` frames of the anchors, and then ever wider."""
        times = np.arange(frames)
        while anchors and slack < frames:
            first, last = anchors.places()
            low = np.searchsorted(self.places, first[np.maximum(times - slack, 0)])
            high = np.searchsorted(
                self.places, last[np.minimum(times + slack, frames - 1)], "right"
            )
            yield Band(low, np.maximum(low, high))
            slack = 2 * slack + 1
        yield Band.full(frames, len(self.pdfs))


def build_graph(words: Words, inventory: Inventory) -> Graph:
    """Words that are not sounded have no states, and any pause comes after them."""
    builder = _Builder(inventory)
    exits: list[_Exit] = [(_START, _FIXED, 1.0, _NO_CHOICE)]
    noted = False
    for number, variants in enumerate(words):
        if is_sounded(variants):
            entries = builder.pause(2 * number, exits, noted)
            block = 2 * number + 1
            exits = [way for spelling in variants for way in builder.word(block, spelling, entries)]
        noted = not is_sounded(variants) and (noted or NOTE in variants)
    last = builder.pause(2 * len(words), exits, noted, at_end=True)
    return builder.finish(last)


def min_frames(words: Words) -> int:
    """The length of the shortest path through the words' graph."""
    return max(1, sum(min(map(_min_frames, variants)) for variants in filter(is_sounded, words)))


def may_pause(spelling: Spelling) -> bool:
    """Whether it may be several words when it is spoken."""
    return len(spelling) > _MAX_WORD_UNITS or any(
        u.sound == UNKNOWN.sound or u.follows_space for u in spelling
    )


def _min_frames(spelling: Spelling) -> int:
    return 1 + math.ceil((len(spelling) * STATES - 1) / _stride(spelling))


def _stride(spelling: Spelling) -> int:
    return SKIP if len(spelling) > _MAX_UNSKIPPED_UNITS else NEXT


class _Builder:
    """Each method adds states that `entries` lead into, and returns the ways out of them."""

    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.pdfs: list[int] = []
        self.blocks: list[int] = []
        self.strides: list[int] = []  # The longest move into each state of a word; else -1.
        self.contexts: list[Context] = []
        self.labels: list[str] = []
        self.arcs: list[tuple[int, int, int, float, int]] = []

    def frames(self, pdf: int, block: int, entries: list[_Exit], count: int = 1) -> list[_Exit]:
        """States in a row, each of which lasts one frame unless an entry loops to it."""
        first, end = len(self.pdfs), len(self.pdfs) + count
        self.pdfs += [pdf] * count
        self.blocks += [block] * count
        self.strides += [-1] * count
        self.arcs += [(first, *entry) for entry in entries]
        self.arcs += [
            (state + 1, state, _FIXED, 1.0, _NO_CHOICE) for state in range(first, end - 1)
        ]
        return [(end - 1, _FIXED, 1.0, _NO_CHOICE)]

    def pause(
        self, block: int, entries: list[_Exit], noted: bool, at_end: bool = False
    ) -> list[_Exit]:
        """Silence and untranscribed speech in turn, or nothing.

        Between words a silence is longer than a stop's closure.
        """
        at_edge = at_end or not self.pdfs
        if at_edge or noted:
            ways_in = ways_past = _scaled(entries, 0.5)
        else:
            ways_in, ways_past = _choosing(entries, _PAUSING), _choosing(entries, _GOING_ON)
        if not at_edge:
            ways_in = self.frames(SILENCE, block, ways_in, MIN_PAUSE_FRAMES - 1)
        quiet, talk = len(self.pdfs), len(self.pdfs) + 1
        leave = [_move(quiet, SILENCE, NEXT), _move(talk, SPEECH, NEXT)]
        self.frames(SILENCE, block, [*ways_in, _move(quiet, SILENCE, STAY), leave[1]])
        aside = max(
            ASIDE_PROBABILITY, _EDGE_ASIDE_PROBABILITY * at_edge, _NOTED_PROBABILITY * noted
        )
        unbroken = _EDGE_UNBROKEN_SHARE if at_edge else _UNBROKEN_SHARE
        ways_in = _scaled(entries, aside * unbroken) + _scaled(
            [(quiet, _FIXED, 1.0, _NO_CHOICE)], aside
        )
        self.frames(SPEECH, block, [*ways_in, _move(talk, SPEECH, STAY)])
        return ways_past + leave[:1] + _scaled(leave[1:], unbroken)

    def word(self, block: int, spelling: Spelling, entries: list[_Exit]) -> list[_Exit]:
        """The arcs inside words are regular, so `finish` adds them all at once."""
        units, pdfs = self.inventory.sounded(spelling)
        self.arcs += [(len(self.pdfs), *entry) for entry in entries]
        self.pdfs += pdfs
        self.blocks += [block] * len(pdfs)
        self.strides += [STAY, NEXT, *[_stride(spelling)] * (len(pdfs) - 2)]
        self.contexts += units
        self.labels += [unit.label for unit in spelling]
        end = len(self.pdfs)
        if may_pause(spelling):
            for state in range(end - len(pdfs) + STATES, end, STATES):
                self._pause_before(state, block)
        return [_move(end - 1, pdfs[-1], NEXT)]

    def _pause_before(self, state: int, block: int) -> None:
        quiet = len(self.pdfs)
        way_in = _scaled([_move(state - 1, self.pdfs[state - 1], NEXT)], _INNER_PAUSE_PROBABILITY)
        self.frames(SILENCE, block, [*way_in, _move(quiet, SILENCE, STAY)])
        self.arcs.append((state, *_move(quiet, SILENCE, NEXT)))

    def finish(self, exits: list[_Exit]) -> Graph:
        pdfs, strides = np.array(self.pdfs), np.array(self.strides)
        # A move goes as many states forward as its number.
        inside, moves = np.nonzero(strides[:, None] >= MOVES)
        learned = pdfs[inside - moves] * len(MOVES) + moves
        table = np.empty((len(self.arcs) + len(moves), 5))
        listed, regular = table[: len(self.arcs)], table[len(self.arcs) :].T
        listed.ravel()[:] = np.fromiter(chain.from_iterable(self.arcs), float, listed.size)
        regular[:3], regular[3], regular[4] = (inside, inside - moves, learned), 1, _NO_CHOICE
        table = table[np.argsort(table[:, 0], kind="stable")]
        targets, sources, transitions, _, choices = table.T.astype(np.int64)
        inner = sources != _START
        initial, final = np.zeros((2, len(pdfs)))
        initial[targets[~inner]] = table[~inner, 3]
        final[[state for state, *_ in exits if state != _START]] = 1
        first = np.searchsorted(targets[inner], np.arange(len(pdfs) + 1))
        fixed = Arcs(first, sources[inner], table[inner, 3], initial, final)
        units = np.where(strides < 0, -1, (np.cumsum(strides >= 0) - 1) // STATES)
        by_state = pdfs, np.array(self.blocks), units
        by_arc = transitions[inner], choices[inner]
        return Graph(*by_state, self.contexts, self.labels, *by_arc, fixed)


def _move(state: int, pdf: int, move: int) -> _Exit:
    return state, pdf * len(MOVES) + move, 1.0, _NO_CHOICE


def _scaled(exits: list[_Exit], factor: float) -> list[_Exit]:
    return [(state, move, weight * factor, choice) for state, move, weight, choice in exits]


def _choosing(exits: list[_Exit], choice: int) -> list[_Exit]:
    return [(state, move, weight, choice) for state, move, weight, _ in exits]

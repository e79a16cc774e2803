"""The pdfs: silence, a garbage model of "any speech", and each sound's tied states."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from corpusmill.speech.align.hmm.spelling.speller import UNKNOWN, Spelling

SILENCE, SPEECH = 0, 1
"""The pdfs that belong to no letter."""
SHARED_PDFS = 2
STATES = 3
"""The number of HMM states of each letter or phone."""

_CACHED_SPELLINGS = 2**14


class Context(NamedTuple):
    """A unit and the sounds around it in its word. Beyond the word's edge they are empty."""

    sound: str
    symbol: str
    before: str
    after: str
    two_before: str
    two_after: str


@dataclass(frozen=True)
class Question:
    """A node of a decision tree, whose leaves number the allophones."""

    field: str
    values: tuple[str, ...]
    yes: "Question | int"
    no: "Question | int"


@dataclass(frozen=True)
class Inventory:
    trees: dict[str, Question | int]
    """The decision tree of each sound."""
    allophones: list[str]
    """The sound of each leaf. A leaf has `STATES` pdfs."""

    @classmethod
    def of(cls, sounds: Iterable[str]) -> "Inventory":
        """One allophone for each sound, whatever its context."""
        ordered = sorted(set(sounds) - {UNKNOWN.sound})
        return cls({sound: number for number, sound in enumerate(ordered)}, ordered)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """It is pickled without its cache."""
        return Inventory, (self.trees, self.allophones)

    @property
    def num_pdfs(self) -> int:
        return SHARED_PDFS + STATES * len(self.allophones)

    @property
    def pdf_names(self) -> list[str]:
        names = ["<sil>", UNKNOWN.symbol]
        for number, sound in enumerate(self.allophones):
            variant = number - self.allophones.index(sound)
            names += [f"{sound}_{variant}_{state}" for state in range(STATES)]
        return names

    @property
    def pdfs_without_context(self) -> list[int]:
        """The number that each pdf has where every sound has one allophone."""
        sounds = sorted(self.trees)
        firsts = [SHARED_PDFS + STATES * sounds.index(sound) for sound in self.allophones]
        return [SILENCE, SPEECH, *(first + state for first in firsts for state in range(STATES))]

    @cached_property
    def sounded(self) -> Callable[[Spelling], tuple[list[Context], list[int]]]:
        """A spelling's units in their contexts, and the pdfs of all their states."""

        @lru_cache(_CACHED_SPELLINGS)
        def look_up(spelling: Spelling) -> tuple[list[Context], list[int]]:
            edges = [0, *(n for n, unit in enumerate(spelling) if unit.follows_space), None]
            contexts = [one for a, b in pairwise(edges) for one in _contexts(spelling[a:b])]
            return contexts, [pdf for context in contexts for pdf in self._pdfs(context)]

        return look_up

    def _pdfs(self, context: Context) -> list[int]:
        """The pdfs of a unit's states. An unknown sound gets the garbage pdf."""
        node = self.trees.get(context.sound)
        if node is None:
            return [SPEECH] * STATES
        while isinstance(node, Question):
            node = node.yes if getattr(context, node.field) in node.values else node.no
        return [SHARED_PDFS + STATES * node + state for state in range(STATES)]


def _contexts(spelling: Spelling) -> list[Context]:
    sounds = ["", "", *(unit.sound for unit in spelling), "", ""]
    return [
        Context(unit.sound, unit.symbol, sounds[i + 1], sounds[i + 3], sounds[i], sounds[i + 4])
        for i, unit in enumerate(spelling)
    ]

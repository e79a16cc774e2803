"""The characters of a corpus's transcripts."""

import unicodedata
from collections import Counter
from dataclasses import dataclass

from corpusmill.normalize import fold

_RARE_COUNT = 3
_ALWAYS_RARE_SHARE, _NEVER_RARE_SHARE = 1e-5, 1e-3


@dataclass(frozen=True)
class Character:
    character: str
    name: str
    count: int
    rare: bool
    first_seen_in: str

    @property
    def is_letter(self) -> bool:
        return unicodedata.category(self.character)[0] in "LM"

    @property
    def script(self) -> str:
        return unicodedata.name(self.character, "").partition(" ")[0]

    @property
    def visible(self) -> str:
        """A mark gets a dotted circle to sit on, and what has no shape gets its code point."""
        kind = unicodedata.category(self.character)[0]
        if kind in "CZ":
            return f"U+{ord(self.character):04X}"
        return f"◌{self.character}" if kind == "M" else self.character


class Alphabet:
    """Counts characters in lower case, without spaces."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first_seen_in: dict[str, str] = {}

    def add(self, text: str, utterance: str) -> None:
        text = fold(text).replace(" ", "")
        self._counts.update(text)
        if len(self._counts) > len(self._first_seen_in):
            for character in text:
                self._first_seen_in.setdefault(character, utterance)

    def characters(self) -> list[Character]:
        """Commonest first."""
        total = self._counts.total()
        rare = min(max(_RARE_COUNT, _ALWAYS_RARE_SHARE * total), _NEVER_RARE_SHARE * total)
        return [
            Character(character, _name(character), n, n <= rare, self._first_seen_in[character])
            for character, n in self._counts.most_common()
        ]


def _name(character: str) -> str:
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()

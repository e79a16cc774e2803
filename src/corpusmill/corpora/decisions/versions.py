"""The versions of a transcript, of which only the differences are kept."""

import re
from typing import NamedTuple

_SPACED_LETTER = re.compile(r"(\s*)(\S)")
_NO_SPACE = "-"


class SpacedText(NamedTuple):
    """A text in which a letter is found by its number, without counting."""

    letters: str
    spaces: str
    """For each letter, the space or line break before it, or `_NO_SPACE`."""

    @classmethod
    def of(cls, text: str) -> "SpacedText":
        found = _SPACED_LETTER.findall(text)
        spaces = ("\n" if "\n" in space else space[:1] or _NO_SPACE for space, _ in found)
        return cls("".join(letter for _, letter in found), "".join(spaces))

    def written(self, start: int = 0, end: int | None = None) -> str:
        pairs = zip(self.spaces[start:end], self.letters[start:end], strict=True)
        text = "".join(
            [letter if space == _NO_SPACE else space + letter for space, letter in pairs]
        )
        return text if start else text.lstrip()

    def part(self, start: int, end: int) -> "SpacedText":
        return SpacedText(self.letters[start:end], self.spaces[start:end])

    def spliced(self, start: int, old: "SpacedText", new: "SpacedText") -> "SpacedText":
        end = start + len(old.letters)
        return SpacedText(*(f"{a[:start]}{b}{a[end:]}" for a, b in zip(self, new, strict=True)))


class Versions:
    """Each reads as a string on one line. It is quickest to ask for one near the last asked for."""

    def __init__(self, text: str) -> None:
        self.latest = SpacedText.of(text)
        self._changes: list[tuple[int, SpacedText, SpacedText]] = []
        self._number, self._asked = 0, self.latest

    def __getitem__(self, number: int) -> str:
        return self.spaced(number).written().replace("\n", " ")

    def replace(self, start: int, end: int, text: str) -> None:
        """The next letter is replaced too, since the text may end in a space."""
        new = SpacedText.of(text + self.latest.written(end, end + 1))
        self._changes.append((start, self.latest.part(start, end + 1), new))
        self.latest = self.latest.spliced(*self._changes[-1])

    def spaced(self, number: int) -> SpacedText:
        if number == len(self._changes):
            return self.latest
        for change in self._changes[self._number : number]:
            self._asked = self._asked.spliced(*change)
        for start, old, new in reversed(self._changes[number : self._number]):
            self._asked = self._asked.spliced(start, new, old)
        self._number = number
        return self._asked

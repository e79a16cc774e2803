"""A transcript's words, and the spans of it that can be read in more than one way."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from corpusmill.normalize import LETTER_OR_DIGIT
from corpusmill.records import Alternative, Choice, Role, Spelled
from corpusmill.runtime.parallel import lazy
from corpusmill.speech.align.hmm.spelling.speller import NOTE, Speller, Spelling
from corpusmill.speech.align.hmm.spelling.writing import Style

BLANK = "\0"
"""Stands for a mark that is never speech, so that all else keeps its place in the text."""
AS_WRITTEN = Alternative()


class Term(NamedTuple):
    """A written word, or a part of one in unspaced text."""

    written: str
    said: str
    """What is left of it without markup, brackets and notes."""
    spoken: str
    """The same as the aligner hears it, with replacements made and numbers spelled."""
    variants: list[Spelling]
    role: Role | None = None
    """Why it is not speech."""
    continues: bool = False
    """It is a further part of the word before it."""
    spelled: Spelled = ()


@dataclass(frozen=True)
class Script:
    text: str
    """The written words between single spaces, with `BLANK` for their marks."""
    starts: list[int]
    """Where each term starts in the text, and then the end of the last."""
    plain: list[Term]
    """The terms if everything is spoken as it is written."""
    choices: list[Choice]
    """Each is read in its first way. What is unspoken hides any other choice inside it."""
    names: dict[int, str]
    """The speaker that each label names, by the number of its first term."""
    speller: Speller
    style: Style
    translations: tuple[list[Choice], ...] = ()
    """Each is one guess at which lines only translate the others."""

    @lazy
    def terms(self) -> list[Term]:
        changes = defaultdict(list)
        for choice in self.choices:
            if choice.taken.role or choice.taken.text is not None:
                for number in self._covered(choice):
                    changes[number].append(choice)
        terms = list(self.plain)
        for number, own in changes.items():
            terms[number] = self._term(number, own)
        return terms

    @property
    def words(self) -> list[list[Spelling]]:
        return [term.variants for term in self.terms]

    def turns(self) -> list[int]:
        """The terms at which another speaker may start."""
        return sorted(self.names)

    def part(self, terms: slice) -> "Script":
        starts = self.starts[terms.start : terms.stop + 1]
        own = [one for one in self.choices if one.start < starts[-1] and one.end > starts[0]]
        return Script(self.text, starts, self.plain[terms], own, {}, self.speller, self.style)

    def versions(self) -> list["Script"]:
        """Itself with every line spoken, and then with each guess at its translations."""
        guesses = ([], *self.translations)
        return [replace(self, choices=lines + self.choices, translations=()) for lines in guesses]

    def taking(self, number: int, reading: Alternative) -> "Script":
        choices = list(self.choices)
        choices[number] = choices[number].taking(reading)
        return replace(self, choices=choices)

    def presumed(self) -> "Script":
        """As it is most likely read, where there is no audio to go by."""
        return self._preferring(attrgetter("cost"))

    def without_doubts(self) -> "Script":
        """With all that may be a note or a label taken for one."""
        return self._preferring(lambda reading: reading.role not in ("note", "label"))

    def with_notes(self, are_notes: Iterable[bool]) -> "Script":
        """With these terms as notes, which take no word's audio but let any speech stand there."""
        noted = [n for n, is_note in enumerate(are_notes) if is_note and not self.terms[n].role]
        note = (Alternative(role="note"),)
        notes = [Choice(self.starts[n], self.starts[n + 1], note) for n in noted]
        return replace(self, choices=self.choices + notes)

    def _preferring(self, key: Callable[[Alternative], float]) -> "Script":
        choices = [choice.taking(min(choice.readings, key=key)) for choice in self.choices]
        return replace(self, choices=choices) if choices else self

    def _covered(self, choice: Choice) -> range:
        first = max(0, bisect_right(self.starts, choice.start) - 1)
        return range(first, min(bisect_left(self.starts, choice.end), len(self.plain)))

    def _term(self, number: int, choices: list[Choice]) -> Term:
        term, places = self.plain[number], range(*self.starts[number : number + 2])
        unspoken = [choice for choice in choices if choice.taken.role]
        kept = {p: self.text[p] for p in places if not any(p in c.places for c in unspoken)}
        said = _joined(kept.values())
        if unspoken and not LETTER_OR_DIGIT.search(said):
            role = unspoken[0].taken.role
            return term._replace(said="", spoken="", variants=[NOTE * (role == "note")], role=role)
        spelled: Spelled = ()
        for choice in choices:
            own = [place for place in choice.places if place in kept]
            if own and choice.taken.text is not None:
                kept |= dict.fromkeys(own, "") | {own[0]: self._share(choice, number)}
                spelled += choice.taken.spelled * (choice.start in places)
        spoken = _joined(kept.values())
        variants = self.speller.spell(spoken, self.style)
        return term._replace(said=said, spoken=spoken, variants=variants, spelled=spelled)

    def _share(self, choice: Choice, number: int) -> str:
        """A reading of several terms, such as `15 000`, gives each some of its words."""
        words, terms = (choice.taken.text or "").split(" "), self._covered(choice)
        owned = groupby(range(len(words)), lambda n: terms[n * len(terms) // len(words)])
        return " ".join(words[n] for owner, own in owned if owner == number for n in own)


def _joined(characters: Iterable[str]) -> str:
    return "".join(characters).replace(BLANK, "").strip()

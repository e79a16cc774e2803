"""One transcript, as a person's decisions change it one after another.

Places count letters, by which is meant all characters but spaces. Words would not do, since a
segment may end inside a clause of a script without spaces.
"""

import re
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from corpusmill.corpora.decisions.versions import Versions
from corpusmill.formats.decisions import Decision, letters_of, occurrences, text_mark
from corpusmill.normalize import written_lines
from corpusmill.records import Verdict

_UNDECIDED, _KEEP, _DROP = b"-", b"k", b"d"
_DELETED = b"x"  # From the suggestions of a document.
_SPACED_WORD = re.compile(r"(\s?)(\S+)")


Span = tuple[int, int]
Anchors = Mapping[str, int]
"""For recognised text, the letter at which a segment starts, by its decision's `seconds`."""


class Edit(NamedTuple):
    """Letters `start` up to `end` were replaced with `length` others."""

    start: int
    end: int
    length: int


class Revision:
    """A decision is about the text of the last build, which lacked the retyping done since.

    So its words are found in that version of the text, and followed through the later edits.
    """

    def __init__(
        self, text: str, decisions: Iterable[Decision] = (), anchors: Anchors | None = None
    ) -> None:
        self._anchors = anchors or {}
        self.versions = Versions(written_lines(text))
        self.marks = [text_mark(self.versions.latest.letters)]
        self.edits: list[Edit] = []
        """Each leads from one version to the next."""
        self.applied: list[tuple[Decision, int, Span]] = []
        """With the version that each met, and its letters there."""
        self._verdicts = bytearray(_UNDECIDED * len(self.versions.latest.letters))
        self.is_dropped = False
        """As a whole, so that it need not be aligned."""
        self.refused = [decision for decision in decisions if not self._apply(decision)]
        """The transcript no longer has the words that these are about."""

    @cached_property
    def text_in_lines(self) -> str:
        return self.versions.latest.written()

    @property
    def text(self) -> str:
        return self.text_in_lines.replace("\n", " ")

    @property
    def verdicts(self) -> list[Verdict]:
        runs = re.finditer(b"(%b+)|[%b]+" % (_KEEP, _DROP + _DELETED), self._verdicts)
        return [Verdict(bool(run[1]), *run.span()) for run in runs]

    def _apply(self, decision: Decision) -> bool:
        if not (span := self._segment(decision) if decision.place else self._whole(decision)):
            return False
        self.applied.append((decision, len(self.edits), span))
        start, end = span
        if not decision.place:
            self.is_dropped = decision.decision == "drop"
        if decision.decision == "retype":
            self._replace(start, end, decision.new_text)
        elif decision.decision == "drop":
            self._verdicts[start:end] = (_DROP if decision.corpus else _DELETED) * (end - start)
        elif (own := self._verdicts[start:end]).strip(_DELETED):
            # Review shows deleted words apart, so a keep that has others too came before.
            self._verdicts[start:end] = own.replace(_UNDECIDED, _KEEP).replace(_DROP, _KEEP)
        else:
            self._verdicts[start:end] = _KEEP * (end - start)
        return True

    def _whole(self, decision: Decision) -> Span | None:
        was_read = not decision.text or any(
            self.versions[number] == decision.text
            for number in self._marked(text_mark(decision.text))
        )
        is_in_corpus = decision.decision == "retype" and decision.new_text == self.versions[0]
        return (0, len(self._verdicts)) if was_read or is_in_corpus else None

    def _segment(self, decision: Decision) -> Span | None:
        """If the corpus's text has changed elsewhere, the words must still occur as often."""
        if not (place := self._place(decision)):
            return None
        version, start = place
        span = start, start + len(letters_of(decision.text))
        span, is_exact = followed(span, self.edits[version:])
        return span if is_exact else None

    def _place(self, decision: Decision) -> tuple[int, int] | None:
        """The version in which its words are found, and their first letter there."""
        number, total = decision.occurrence
        newest_first = range(len(self.marks))[::-1]
        seen = self._marked(decision.transcript)
        if not seen and (anchor := self._anchors.get(decision.seconds)) is not None:
            for version in newest_first:
                (start, _), _ = followed((anchor, anchor + 1), self.edits[:version])
                if start in occurrences(decision.text, self.versions.spaced(version).letters):
                    return version, start
        for version in seen or newest_first:
            starts = occurrences(decision.text, self.versions.spaced(version).letters)
            if len(starts) == total:
                return version, starts[number - 1]
        return None

    def _replace(self, start: int, end: int, new_text: str) -> None:
        # Where all the words were deleted earlier, the new ones need a space of their own.
        typed = _spaced_like(self.versions.latest.written(start, end) or " _", new_text)
        self.versions.replace(start, end, typed + " " * (start == end))
        length = len(letters_of(new_text))
        self._verdicts[start:end] = _UNDECIDED * length
        self.edits.append(Edit(start, end, length))
        self.marks.append(text_mark(self.versions.latest.letters))

    def _marked(self, mark: str) -> list[int]:
        """The versions that have it, newest first."""
        return [number for number, one in enumerate(self.marks) if one == mark][::-1]


def _after(letters: int, text: str) -> int:
    """The index in `text` just after that many letters."""
    found = re.match(rf"(?:\s?\S){{{letters}}}+", text)
    assert found
    return found.end()


def _spaced_like(old: str, new_text: str) -> str:
    """With the old line breaks and opening space, since a speaker's label opens a line."""
    before, words = _SPACED_WORD.findall(old), new_text.split()
    spaces = [before[0][0]] + [" "] * len(words)
    if "\n" in old[1:]:
        changes = SequenceMatcher(None, [word for _, word in before], words).get_opcodes()
        for _, *edges in changes:
            for was, now in zip(range(*edges[:2]), range(*edges[2:]), strict=False):
                spaces[now] = "\n" if before[was][0] == "\n" else spaces[now]
    return "".join(space + word for space, word in zip(spaces, words, strict=False)) or spaces[0]


def words_in(text: str, span: Span) -> str:
    return text[_after(span[0], text) : _after(span[1], text)].strip()


def followed(span: Span, edits: Iterable[Edit]) -> tuple[Span, bool]:
    """Where a span is after the edits, and False if it had to grow to hold one of them."""
    (start, end), is_exact = span, True
    for edit in edits:
        growth = edit.length - (edit.end - edit.start)
        if (edit.start < end and start < edit.end) or (start, end) == edit[:2]:
            is_exact &= start <= edit.start and edit.end <= end
            start, end = min(start, edit.start), max(end, edit.end) + growth
        elif edit.end <= start:
            start, end = start + growth, end + growth
    return (start, end), is_exact

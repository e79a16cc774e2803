"""Reading a transcript as people write it: which words are speech, and who says them."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

import regex

from corpusmill.normalize import written_words
from corpusmill.speech.align.hmm.spelling.speller import NOTE, Speller, Spelling
from corpusmill.speech.align.hmm.spelling.writing import Style

Role = Literal["note", "label"]

_TAG_NAMES = "i|b|u|s|em|strong|font|span|sub|sup|small|mark|br|p|div"
_MARKUP = regex.compile(
    r"</[^<>]+>|<(?P<name>\w+)[^<>]*>(?=.{0,2000}?</(?P=name)>)"  # A tag that is closed.
    rf"|<(?:{_TAG_NAMES})(?: \w+=[^<>]*)? ?/?>|\{{\\[^{{}}]*\}}",  # HTML's and SubStation's.
    regex.IGNORECASE,
)
# A bracket that is not closed within a few lines is taken for a typo.
_BRACKETS = regex.compile(
    r"\[[^\[\]]{0,300}\]|\{[^{}]{0,300}\}|<[^<>]{0,300}>|【[^【】]{0,300}】|[♩-♬🎵🎶]+"
    r"|(?P<round>\(\([^()]{0,300}\)\)|\([^()]{0,300}\)|（[^（）]{0,300}）"
    r"|(?<!\S)\*\p{L}[^*]{0,40}(?<! )\*(?!\w))"  # An action, or a word that is stressed.
)
_LABEL = regex.compile(
    r"[\p{Pd}> ]*(?P<name>[^\s:：]+(?: [^\s:：]+){0,2})"
    r"(?: \(\d+:[\d:.]+\))?"  # The time of the turn.
    r" ?[:：](?= |$)"
)
_SIGNS = regex.compile(r"[\p{L}\p{N}]")
_BLANK = "\0"  # Stands for markup and notes, so that every word keeps its place in the text.


class Term(NamedTuple):
    """A written word, or a part of one in unspaced text."""

    written: str
    spoken: str
    """What is left of it without markup and notes."""
    variants: list[Spelling]
    role: Role | None = None
    """Why it is not speech."""
    continues: bool = False
    """It is a further part of the word before it."""

    def unspoken(self, role: Role) -> "Term":
        return self._replace(spoken="", variants=[NOTE if role == "note" else ()], role=role)


class Doubt(NamedTuple):
    """Words `first` up to `end`, which are either speech or have this role. The audio decides."""

    first: int
    end: int
    role: Role


class Script(NamedTuple):
    terms: list[Term]
    """The terms in `doubts` are spelled as if they were spoken."""
    doubts: list[Doubt]
    names: dict[int, str]
    """The speaker that each label names, by the number of its first word."""
    style: Style

    def turns(self) -> list[int]:
        """The words at which another speaker may start."""
        return sorted(self.names)

    def part(self, words: slice) -> "Script":
        first, end = words.start, words.stop
        doubts = [
            Doubt(max(d.first, first) - first, min(d.end, end) - first, d.role)
            for d in self.doubts
            if d.first < end and d.end > first
        ]
        return Script(self.terms[words], doubts, {}, self.style)

    def with_notes(self, are_notes: Iterable[bool]) -> "Script":
        """With these terms as notes, which take no word's audio but let any speech stand there."""
        noted = {n for n, is_note in enumerate(are_notes) if is_note and not self.terms[n].role}
        doubts = [doubt for doubt in self.doubts if noted.isdisjoint(range(doubt.first, doubt.end))]
        terms = self.without(Doubt(number, number + 1, "note") for number in noted)
        return self._replace(terms=terms, doubts=doubts)

    def without(self, doubts: Iterable[Doubt]) -> list[Term]:
        """The terms, if these were not spoken."""
        terms = list(self.terms)
        for first, end, role in doubts:
            terms[first:end] = [term.unspoken(role) for term in terms[first:end]]
        return terms


def read_script(text: str, speller: Speller, in_parts: bool = True) -> Script:
    """Without `in_parts`, there is one term for each written word."""
    lines = [words for line in text.split("\n") if (words := written_words(line))]
    written = [word for line in lines for word in line]
    plain = _MARKUP.sub(_blanked, " ".join(written))
    said = _BRACKETS.sub(lambda match: match[0] if match["round"] else _blanked(match), plain)
    spoken = [word.replace(_BLANK, "") for word in said.split(" ")]
    style = Style.of(spoken)
    parts = [
        _terms(word, blanked, speller, style, in_parts)
        for word, blanked in zip(written, said.split(" "), strict=True)
    ]
    notes, parentheses = _bracketed(plain)
    labels, unsure, names = _labels(spoken, [len(line) for line in lines])
    taken = {word for first, end, _ in labels + unsure for word in range(first, end)}
    doubts = unsure + [d for d in parentheses if taken.isdisjoint(range(d.first, d.end))]
    firsts = [0, *accumulate(map(len, parts))]

    def by_term(doubts: list[Doubt]) -> list[Doubt]:
        return sorted(Doubt(firsts[first], firsts[end], role) for first, end, role in doubts)

    named = {firsts[word]: name for word, name in names.items()}
    script = Script([term for terms in parts for term in terms], by_term(doubts), named, style)
    return script._replace(terms=script.without(by_term(notes + labels)))


def _terms(word: str, blanked: str, speller: Speller, style: Style, in_parts: bool) -> list[Term]:
    terms, start = [], 0
    for part in speller.parts(blanked, style) if in_parts else [blanked]:
        written, spoken = word[start : start + len(part)], part.replace(_BLANK, "")
        terms.append(Term(written, spoken, speller.spell(spoken, style), continues=start > 0))
        start += len(part)
    return terms


def _blanked(match: regex.Match[str]) -> str:
    return regex.sub("[^ ]", _BLANK, match[0])


def _bracketed(text: str) -> tuple[list[Doubt], list[Doubt]]:
    """The notes, and the words in parentheses. Neither takes in "colo(u)r" or "word[sic]"."""
    starts = [0, *accumulate(len(word) + 1 for word in text.split(" "))]
    outside = _BRACKETS.sub(_blanked, text).split(" ")
    notes: list[Doubt] = []
    parentheses: list[Doubt] = []
    for match in _BRACKETS.finditer(text):
        first, end = bisect_right(starts, match.start()) - 1, bisect_left(starts, match.end())
        first += bool(_SIGNS.search(outside[first]))
        end -= bool(_SIGNS.search(outside[end - 1]))
        if first < end:
            (parentheses if match["round"] else notes).append(Doubt(first, end, "note"))
    return notes, parentheses


def _labels(
    words: list[str], lengths: list[int]
) -> tuple[list[Doubt], list[Doubt], dict[int, str]]:
    """The certain labels, those that may be speech like "He said:", and the names in both."""
    found = list(_openings(words, lengths))
    counts = Counter(name for _, name in found)
    certain, unsure, names = [], [], {}
    for label, name in found:
        is_title = not any(word[0].islower() for word in name.split())
        is_code = len(name) == 1 or any(map(str.isdigit, name))
        if is_title and (is_code or counts[name] > 1):
            certain.append(label)
        elif not name[0].islower() or counts[name] > 1:
            unsure.append(label)
        else:
            continue
        names[label.first] = name
    return certain, unsure, names


def _openings(words: list[str], lengths: list[int]) -> Iterator[tuple[Doubt, str]]:
    """Up to three words and a colon at the start of a line, if any word follows."""
    for start, end in pairwise([0, *accumulate(lengths)]):
        said = [number for number in range(start, end) if words[number]]
        if match := _LABEL.match(" ".join(words[number] for number in said)):
            last = said[match[0].count(" ")]
            if last + 1 < len(words) and any(map(str.isalpha, match["name"])):
                yield Doubt(said[0], last + 1, "label"), match["name"]

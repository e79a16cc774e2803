"""Reading a transcript as people write it: which words may be speech, and who says them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import regex

from corpusmill.normalize import written_words
from corpusmill.records import Alternative, Choice
from corpusmill.speech.align.hmm.spelling.brackets import read_brackets
from corpusmill.speech.align.hmm.spelling.labels import read_labels
from corpusmill.speech.align.hmm.spelling.script import AS_WRITTEN, BLANK, Script, Term
from corpusmill.speech.align.hmm.spelling.speller import UNWRITTEN, Speller
from corpusmill.speech.align.hmm.spelling.writing import Style

# A short word with a full stop, if it has a capital or the sentence goes on.
_ABBREVIATION = regex.compile(
    r"(?<![\w'’])(?:\p{Lu}\p{Ll}{1,3}\.(?= )|\p{Ll}{2,4}\.(?= [\p{Ll}\d]))"
)
_ABBREVIATED = AS_WRITTEN, Alternative(UNWRITTEN, cost=5.0)
_ODD_LINE_NATS = 20.0  # The cost of a line that is not as the others in its place are.
_SPOKEN_LINE = AS_WRITTEN, Alternative(role="translation", cost=_ODD_LINE_NATS)
_TRANSLATED_LINE = Alternative(role="translation"), Alternative(cost=_ODD_LINE_NATS)


def read_script(
    text: str,
    speller: Speller,
    in_parts: bool = True,
    choices: Sequence[Choice] = (),
    cues: Sequence[int] = (),
) -> Script:
    """With all that may be speech taken as spoken. `choices` and `cues` are a `Transcript`'s.

    Without `in_parts`, there is one term for each written word.
    """
    lines = [words for line in text.split("\n") if (words := written_words(line))]
    written = [word for line in lines for word in line]
    unmarked, brackets = read_brackets(" ".join(written))
    blanked = unmarked.split(" ") if written else []
    style = Style.of([word.replace(BLANK, "") for word in blanked])
    terms = [
        term
        for word, own in zip(written, blanked, strict=True)
        for term in _terms(word, own, speller, style, in_parts)
    ]
    lengths = (len(term.written) + (not after.continues) for term, after in pairwise(terms))
    starts = [0, *accumulate(lengths), len(unmarked)]
    edges = [0, *accumulate(sum(map(len, line)) + len(line) for line in lines)]
    labels = read_labels([*map(" ".join, lines)], edges, unmarked, brackets)
    names = {bisect_right(starts, label.start) - 1: name for label, name in labels.items() if name}
    places = [0, *accumulate(len(word) + 1 for word in written)] if cues else []
    translations = _translations(edges, [places[cue] for cue in cues])
    spelled = [choice for choice in choices if unmarked[choice.start] != BLANK]
    choices = [*labels, *brackets, *spelled, *_abbreviations(unmarked, spelled)]
    return Script(unmarked, starts, terms, choices, names, speller, style, translations)


def _terms(word: str, blanked: str, speller: Speller, style: Style, in_parts: bool) -> list[Term]:
    terms, start = [], 0
    for part in speller.parts(blanked, style) if in_parts else [blanked]:
        written, said = word[start : start + len(part)], part.replace(BLANK, "")
        terms.append(Term(written, said, said, speller.spell(said, style), continues=start > 0))
        start += len(part)
    return terms


def _abbreviations(text: str, spelled: list[Choice]) -> Iterator[Choice]:
    """The full stop of one that nothing spells out may stand for any further sounds."""
    if "." in text and not text.islower():
        taken = {place for choice in spelled for place in choice.places}
        for match in _ABBREVIATION.finditer(text):
            if taken.isdisjoint(range(*match.span())):
                yield Choice(match.end() - 1, match.end(), _ABBREVIATED)


def _translations(edges: list[int], cues: list[int]) -> tuple[list[Choice], ...]:
    """Subtitles in two languages have the translation below in every cue, or above."""
    below, above = [], []
    for first, end in pairwise([*(bisect_left(edges, cue) for cue in cues), len(edges) - 1]):
        for number in range(first, end) if end - first > 1 else ():
            line, is_upper = (edges[number], edges[number + 1]), 2 * number < first + end
            below.append(Choice(*line, _SPOKEN_LINE if is_upper else _TRANSLATED_LINE))
            above.append(Choice(*line, _TRANSLATED_LINE if is_upper else _SPOKEN_LINE))
    return (below, above) if below else ()

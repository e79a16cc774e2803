"""Who wrote each letter of a transcript, and how sure a recogniser is of it."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby

from corpusmill.corpora.decisions.revision import Edit
from corpusmill.corpora.matching import compare_words, spelling
from corpusmill.formats.hypotheses import Hypothesis
from corpusmill.formats.transcripts import Origins, Run
from corpusmill.normalize import written_words
from corpusmill.records import Origin, Utterance
from corpusmill.speech.align.hmm.spelling.writing import is_unspaced

_DISAGREED = 0.2  # What is left of a word's confidence if the second model heard another.


def origins_of(
    utterance: Utterance,
    edits: Sequence[Edit],
    found: Hypothesis | None,
    first: Hypothesis | None,
    second: Hypothesis | None,
) -> Origins | None:
    """None if its text is simply given. `found` is where it came from, if not from the corpus."""
    if not (edits or first):
        return None
    words = written_words(utterance.text)
    origin: Origin = "given"
    values: Sequence[float | None] = [None] * len(words)
    if found and found.confidences is not None:
        origin, values = "recognised", _confidences(found, second)
    elif first and first.text:
        values = _agreements(words, [one for one in (first, second) if one and one.text])
    letters = [(origin, value) for word, value in zip(words, values, strict=True) for _ in word]
    for start, end, length in edits:
        letters[start:end] = [("retyped", None)] * length
    runs = [Run(len([*same]), *kind) for kind, same in groupby(letters)]
    return Origins(
        utterance.id, first.language if first else None, runs, bool(found and found.is_suggestion)
    )


def _confidences(first: Hypothesis, second: Hypothesis | None) -> list[float]:
    own = first.confidences or ()
    if not second:
        return [*own]
    shares = _matched(written_words(first.text), second)
    return [
        round(share * (1 + p) / 2 + (1 - share) * _DISAGREED * p, 3)
        for p, (share, _) in zip(own, shares, strict=True)
    ]


def _agreements(words: list[str], heard: list[Hypothesis]) -> list[float]:
    """A word is doubted only as far as every model is sure that it heard something else."""
    each = ([1 - (1 - share) * sure for share, sure in _matched(words, one)] for one in heard)
    return [round(max(values), 3) for values in zip(*each, strict=True)]


def _matched(words: list[str], other: Hypothesis) -> list[tuple[float, float]]:
    """For each word, how much of it the other has too, and how sure it is of its own instead."""
    theirs, confidences = written_words(other.text), other.confidences or ()
    results = [(1.0, 0.0)] * len(words)
    for ours, instead in compare_words(words, theirs)[1]:
        texts = (
            "".join(spelling(side[n]) for n in run)
            for side, run in ((words, ours), (theirs, instead))
        )
        share = _likeness(*texts)
        near = instead or range(max(0, instead.start - 1), min(len(theirs), instead.start + 1))
        sure = min((confidences[number] for number in near), default=0.0)
        for number in ours or range(max(0, ours.start - 1), min(len(words), ours.start + 1)):
            results[number] = min(results[number], (share, sure), key=lambda r: r[0])
    return results


def _likeness(one: str, other: str) -> float:
    """Spacing is no difference. Only a script without spaces can be partly right in one word."""
    if one == other or not is_unspaced(one):
        return float(one == other)
    return SequenceMatcher(None, one, other, autojunk=False).ratio()

"""Joining the intervals of a written word that went on from one segment to the next.

That happens in scripts without spaces, where a word is all that stands between two spaces.
"""

from collections.abc import Sequence

from corpusmill.corpora.documents.timings import TierWord
from corpusmill.formats.annotations.tiers import Interval

_MIN_CUT_LETTERS = 20  # A shorter word fits in one segment.


def runs_of_entries(intervals: list[TierWord], written: set[str]) -> list[list[TierWord]]:
    """The intervals in order, with those together that spell one of the written words."""
    long = [word for word in written if len(word) >= _MIN_CUT_LETTERS]
    runs: list[list[TierWord]] = []
    text = ""
    for timed in intervals:
        longer = text + timed.word.text
        if runs and text not in written and any(word.startswith(longer) for word in long):
            runs[-1].append(timed)
            text = longer
        else:
            runs.append([timed])
            text = timed.word.text
    return runs


def as_one(run: list[TierWord], edits: Sequence[TierWord | None] = ()) -> TierWord:
    """`edits` has each part as it was corrected, or None."""
    parts = [edit or part for part, edit in zip(run, edits or run, strict=True)]
    if len(run) == 1:
        return parts[0]
    # Only phones can hold the times inside a word, so they all count.
    phones: list[Interval] = []
    for (word, edited), (_, read) in zip(parts, run, strict=True):
        if own := [*(edited or read)]:
            own[0] = own[0]._replace(start_s=word.start_s)
            own[-1] = own[-1]._replace(end_s=word.end_s)
            phones += own
    text = "".join(part.word.text for part in parts)
    return TierWord(Interval(parts[0].word.start_s, parts[-1].word.end_s, text), phones)

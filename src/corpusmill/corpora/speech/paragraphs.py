"""Where a transcript's paragraphs and headings start, which are places to cut its recording."""

from corpusmill.normalize import written_words

_LONGEST_HEADING = 60


def paragraph_starts(text: str) -> tuple[int, ...]:
    """By the number of characters before each, without spaces.

    One follows a blank line, or a short line that did not end for want of room.
    """
    if len(rows := text.splitlines()) < 2:
        return ()
    lines = ["".join(written_words(row)) for row in rows]
    short = min(_LONGEST_HEADING, max(map(len, lines)) / 2)
    starts, letters = [], 0
    for before, line in zip(["", *lines], lines, strict=False):
        if letters and line and (not before or (len(before) <= short and not line[0].islower())):
            starts.append(letters)
        letters += len(line)
    return tuple(starts)

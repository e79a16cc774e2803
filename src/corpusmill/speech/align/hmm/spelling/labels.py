"""What a transcript has beside its speech to say who speaks, and when."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import regex

from corpusmill.records import Alternative, Choice
from corpusmill.speech.align.hmm.spelling.brackets import blank_out
from corpusmill.speech.align.hmm.spelling.script import AS_WRITTEN, BLANK

_LABEL = regex.compile(
    r"[\p{Pd}> ]*(?:(?P<name>[^\s:：]+(?: [^\s:：]+){0,2}) ?[:：](?= |$)"
    r"|(?P<name>[\p{L}\p{N}]{1,6})：)"  # A full-width colon has no space after it.
)
_TIME = r"\d+(?::\d\d){1,2}(?:[.,-]\d+)?"
_TIMES = rf"(?P<time>{_TIME})(?: ?(?:-+>?|–) ?{_TIME})?"
_MARKED_TIMES = rf"[(\[#]{_TIMES}[)\]#]"
_ANY_TIMES = rf"(?:{_MARKED_TIMES}|{_TIMES})"
# Marked, opening a line, or between a name and its colon.
_STAMP = regex.compile(rf"(?P<marked>{_MARKED_TIMES})|^{_TIMES}(?= |$)|(?<=\w ){_TIMES}(?=[:：] )")
_CLOSING_STAMP = regex.compile(f"{_MARKED_TIMES}$")
_FROM_A_MACHINE = regex.compile(r"0?0:|\d\d:\d\d:")  # Which `John 3:16` and `10:30` never are.
# A name and a time on a line of their own, as Otter, Teams, Zoom, Rev and Word write them.
_NAME = r"(?:\*\*|\[)?(?P<name>\p{L}[^\s:：\[\]*]*(?: [^\s:：\[\]*]+){0,3}?)(?:\*\*|\])?"
_TIMED_NAME = regex.compile(
    rf"{_NAME}(?:(?: [-–|])? {_ANY_TIMES}|: {_MARKED_TIMES}):?"
    rf"|(?P<first>{_ANY_TIMES})(?: [-–|])? {_NAME}(?<![.,!?…。！？])"
)
# The same, with the turn's words after them on the line.
_TIMED_TURN = regex.compile(rf"{_NAME} (?>{_ANY_TIMES})(?= [^:：])")
_HAS_TIME = regex.compile(r"\d:\d\d")
# As diarisers write them: `[SPEAKER_00]:`, or without the colon `[Speaker 1]`.
_BRACKETED_NAME = regex.compile(
    r"(?:\[[\d:., >-]+\] )?[\p{Pd}> ]*[(\[（【]"
    r"(?:(?P<name>(?i:speaker|spk)[ _]?\w{1,3})[)\]](?: ?:)?"
    r"|(?P<name>[\p{L}--\p{Ll}][^()\[\]（）【】:：]{0,40})"
    r"(?:[)\]）】] ?[:：]|[:：][)\]）】]))(?= |$)",
    regex.V1,
)
_WORD = regex.compile(r"[^ ]+")
_UNSPOKEN = Alternative(role="label")
_CERTAIN, _POSSIBLE = (_UNSPOKEN,), (AS_WRITTEN, _UNSPOKEN)
_LIKELY = Alternative(cost=20.0), _UNSPOKEN

Labels = dict[Choice, str | None]
"""Each with the speaker that it names. A time stamp names none."""


def read_labels(
    lines: list[str], edges: list[int], unmarked: str, brackets: list[Choice]
) -> Labels:
    """`unmarked` and `brackets` are `read_brackets`'s, and `edges` are where the lines start."""
    labels: Labels = dict(_headings(lines, edges))
    if ":" not in unmarked and "：" not in unmarked:
        return labels
    headed = {bisect_right(edges, label.start) - 1 for label in labels}
    rest = [number for number in range(len(lines)) if number not in headed]
    stamps = _stamps([(edges[number], lines[number]) for number in rest])
    characters = list(unmarked)
    for one in (*brackets, *stamps):
        characters[one.start : one.end] = blank_out(unmarked[one.start : one.end])
    names = _names("".join(characters), [(edges[n], edges[n + 1]) for n in rest], bool(stamps))
    labels |= dict.fromkeys(stamps)
    starts = set(edges)
    before = {stamp.end + 1: stamp for stamp in stamps if stamp.start in starts}
    for label, name in names:
        # A turn starts with the stamp before its name, or that would be the last speaker's.
        stamp = label.readings != _POSSIBLE and before.get(label.start)
        labels |= {label: None, stamp or label: name}
    return labels


def _headings(lines: list[str], edges: list[int]) -> Iterator[tuple[Choice, str]]:
    """Names in brackets, and names with a time. The first such time decides for all."""
    readings: tuple[Alternative, ...] = ()
    turns = _timed_turns(lines)
    for (line, after), start in zip(pairwise([*lines, ""]), edges, strict=False):
        if after and (match := _TIMED_NAME.fullmatch(line)) and _is_name(match, after):
            is_certain = _FROM_A_MACHINE.match(match["time"])
            readings = readings or (_CERTAIN if is_certain else _POSSIBLE)
            yield Choice(start, start + len(line), readings), match["name"]
        elif (match := _BRACKETED_NAME.match(line)) and (after or line[match.end() :]):
            yield Choice(start, start + match.end(), _CERTAIN), match["name"]
        elif match := turns.get(line):
            yield Choice(start, start + match.end(), _LIKELY), match["name"]


def _timed_turns(lines: list[str]) -> dict[str, regex.Match[str]]:
    """Sentences can look the same, so they count only as the transcript's usual form."""
    turns = [turn for turn in map(_TIMED_TURN.match, lines) if turn and _is_capitalised(turn)]
    if len(turns) < 2 or not _FROM_A_MACHINE.match(turns[0]["time"]):
        return {}
    are_most = 2 * len(turns) > sum(1 for line in lines if _HAS_TIME.search(line))
    go_on = all(turn.string[turn.end() + 1].islower() for turn in turns)  # "At 0:30 we left"
    return {turn.string: turn for turn in turns} if are_most and not go_on else {}


def _is_name(timed: regex.Match[str], after: str) -> bool:
    """If the next line has a time in the same place, both are speech."""
    if timed["first"] and _STAMP.match(after):
        return False
    if not timed["first"] and _CLOSING_STAMP.search(timed[0]) and _CLOSING_STAMP.search(after):
        return False
    return _is_capitalised(timed)


def _is_capitalised(timed: regex.Match[str]) -> bool:
    words = timed["name"].split()
    return not (words[0][0].islower() or words[-1][0].islower())


def _stamps(lines: list[tuple[int, str]]) -> list[Choice]:
    """A lone time among the words of a sentence, such as `00:30`, is one of them."""
    found = [(start, match) for start, line in lines for match in _STAMP.finditer(line)]
    if not found or not _FROM_A_MACHINE.match((first := found[0][1])["time"]):
        return []
    if len(found) == 1 and not first["marked"] and (first[0] != first.string or len(lines) == 1):
        return []
    return [Choice(start + match.start(), start + match.end(), _CERTAIN) for start, match in found]


def _names(
    text: str, lines: list[tuple[int, int]], has_stamps: bool
) -> Iterator[tuple[Choice, str]]:
    """The audio decides on those that may be speech, like "He said:"."""
    found = [opening for line in lines if (opening := _opening(text, *line))]
    counts = Counter(name for _, _, name in found)
    for start, end, name in found:
        is_title = not any(word[0].islower() for word in name.split())
        is_code = any(map(str.isdigit, name)) or (len(name) == 1 and name.isupper())
        # In a script without capitals, "he said" looks like a name.
        if is_title and (is_code or (counts[name] > 1 and name[0].isupper())):
            yield Choice(start, end, _CERTAIN), name
        elif is_title and (counts[name] > 1 or has_stamps):
            yield Choice(start, end, _LIKELY), name
        elif not name[0].islower() or counts[name] > 1:
            yield Choice(start, end, _POSSIBLE), name


def _opening(text: str, start: int, end: int) -> tuple[int, int, str] | None:
    """Up to three words and a colon at the start of a line, if any word follows."""
    words = [word for word in _WORD.finditer(text, start, end) if word[0].strip(BLANK)]
    match = _LABEL.match(" ".join(word[0].replace(BLANK, "") for word in words))
    if not match or not any(map(str.isalpha, match["name"])):
        return None
    last = words[match[0].count(" ")]
    is_whole_word = match.string[match.end() : match.end() + 1] in ("", " ")
    end = last.end() if is_whole_word else text.index("：", last.start()) + 1
    return (words[0].start(), end, match["name"]) if end < len(text) else None

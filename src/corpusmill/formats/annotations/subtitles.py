"""SubRip and WebVTT. Both are read into WebVTT's terms, and WebVTT is written.

pysubs2 is not used: it takes WebVTT's notes and cue ids for speech, and a line with two word times
for the start of a cue.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from corpusmill.formats.plain_text import read_text
from corpusmill.formats.rejections import RecordError
from corpusmill.normalize import without_direction_marks

_TIME = r"(?:\d{1,4}: ?)?\d\d?: ?\d\d?(?:[.,;] ?\d{1,6}|:\d{3})?"
# Word processors and translators' tools turn the arrow into `->`, `- ->`, `—>` and the like.
_ARROW = r"(?:(?:[-–—−=] ?){1,4}(?:>|&gt;)|[→⟶])"
_TIMING = re.compile(rf"\s*(-?{_TIME})\s*{_ARROW}\s*({_TIME})(?:\s+(.*))?")
_CUT_TIMING = re.compile(r"\d+\n\d[\d:,. -]*|\d+:\d\d:[\d:,. -]*|\d+")
_NO_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_KEPT_TAG = re.compile(r"(</?(?:[ibucv]|lang|ruby|rt)(?:[. \t][^<>\n]*)?>)", re.IGNORECASE)
_DROPPED_TAG = re.compile(
    rf"</?(?:font|span|s|em|strong|sub|sup|small|big|mark)\b[^<>]*>|<{_TIME}>"
    r"|\{(?:\\|[A-Za-z]:)[^{}]*\}",  # SubStation's and MicroDVD's styles.
    re.I,
)
_SPACED_TAG = re.compile(r"< *(/?) *([ibu]|font(?: \w+ ?=[^<>]*?)?) *>", re.IGNORECASE)
_HIGHLIGHT_END = re.compile(r"</(?:[ibuc]|font|span|em|strong|mark)>|\{\\(?:r|[ibu]0|1?c)\}", re.I)
_LINE_BREAK = re.compile(r"<br ?/?>|\\N", re.IGNORECASE)
_UNSPOKEN = re.compile(r"<rt>[^<>]*|<[^<>]*>")
_VOICE = re.compile(r"<v(?:\.\S*)?[ \t]+([^<>]*)>|</v>", re.IGNORECASE)
_SETTING = re.compile(r"(?:vertical|line|position|size|align|region):\S+")
_ANY_SETTING = re.compile(r"(?<!\S)[A-Za-z]+\d?:\S+")
_TURN_MARK = re.compile(r"(?:[-‐–—]+|>>+)(?![\d>])")  # A minus sign is spoken.
_SENTENCE_END = re.compile(r"[.?!…。？！؟]\W*$")
_UNTIMED_S_PER_WORD = 0.5
_TAG = "\0"
_LINE_OF_SPACES = "<br>"


class CueWord(NamedTuple):
    text: str
    voice: str
    line: int
    position: int
    """In the cue's payload."""


@dataclass(frozen=True, slots=True)
class Cue:
    start_s: float
    end_s: float
    payload: str
    """With WebVTT's tags and escapes, but no word times."""
    id: str = ""
    settings: str = ""
    notes: tuple[str, ...] = ()
    """The comments that follow it."""
    highlight: int = 0
    """The number of its letters up to the end of the first part that is in another style."""

    def words(self) -> Iterator[CueWord]:
        """Without tags, or the dash that opens a speaker's line or sentence."""
        masked = _UNSPOKEN.sub(lambda match: _TAG * len(match[0]), self.payload)
        voices = [(tag.start(), tag[1] or "") for tag in _VOICE.finditer(self.payload)]
        voice, line, reached, may_open = "", 0, 0, True
        has_dashes = False
        for match in re.finditer(rf"[^\s{_TAG}]\S*", masked):
            while voices and voices[0][0] < match.start():
                voice = html.unescape(voices.pop(0)[1]).strip()
            breaks = masked.count("\n", reached, match.start())
            text = without_direction_marks(html.unescape(match[0].replace(_TAG, "")))
            if not text:
                continue
            if (breaks or may_open) and (dash := _TURN_MARK.match(text)):
                text, has_dashes = text[dash.end() :], True
            if text:
                yield CueWord(text, voice, line + breaks, match.start())
            may_open = has_dashes and bool(_SENTENCE_END.search(text))
            line, reached = line + breaks, match.end()


@dataclass(frozen=True, slots=True)
class Subtitles:
    cues: list[Cue]
    head: tuple[str, ...] = ()
    """WebVTT's header, styles, regions and first comments."""

    def save(self, path: Path) -> None:
        blocks = list(self.head)
        if not blocks or not blocks[0].startswith("WEBVTT"):
            blocks.insert(0, "WEBVTT")
        for cue in sorted(self.cues, key=lambda cue: cue.start_s):
            timing = f"{timestamp(cue.start_s)} --> {timestamp(cue.end_s)} {cue.settings}".strip()
            blocks += ["\n".join(filter(None, [cue.id, timing, cue.payload])), *cue.notes]
        path.write_bytes(("\n\n".join(blocks) + "\n").encode())


def timestamp(time_s: float) -> str:
    seconds, milliseconds = divmod(round(1000 * time_s), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{milliseconds:03}"


def escaped(text: str) -> str:
    return html.escape(text, quote=False)


def are_subtitles(text: str) -> bool:
    """Whether it opens as SubRip or WebVTT does, whatever its file is called."""
    first, second, *_ = [*text.split("\n", 2), ""]
    return first.startswith("WEBVTT") or (first.strip().isdecimal() and _is_timing(second))


def read_subtitles(path: str | Path, encoding: str = "utf-8") -> Subtitles:
    """Raises `RecordError`, or `UnicodeError`."""
    text = read_text(path, encoding).rstrip("\x1a")
    if "\0" in text:
        raise UnicodeError("UTF-16 without its mark")
    if not re.search(".\n.", text):  # Windows' line ends were converted once too often.
        text = text.replace("\n\n", "\n")
    text = "\n".join(map(_plain_if_timing, text.split("\n")))
    head: list[str] = []
    cues: list[Cue] = []
    is_webvtt, untimed = text.lstrip().startswith("WEBVTT"), []
    blocks = list(_blocks(_without_spaces_in_cues(text) if is_webvtt else text))
    for number, lines in blocks:
        block = "\n".join(lines)
        if any(map(_is_timing, lines[:2])):
            cues.append(_cue(number, lines))
        elif _NO_CUE.match(block) and is_webvtt:
            if cues:
                cues[-1] = replace(cues[-1], notes=(*cues[-1].notes, block))
            else:
                head.append(block)
        elif not cues or _CUT_TIMING.fullmatch("\n".join(map(str.strip, lines[:2]))):
            raise _malformed(f"line {number} opens a cue that has no times: {block[:60]!r}")
        elif cues[-1].id.isdecimal() and lines[0].strip() == str(int(cues[-1].id) + 1):
            untimed.append(len(cues))
            end_s = cues[-1].end_s + _UNTIMED_S_PER_WORD * len(block.split())
            cues.append(Cue(cues[-1].end_s, end_s, _payload(lines[1:]), lines[0].strip()))
        else:  # An empty line has strayed into a cue.
            cues[-1] = replace(cues[-1], payload=f"{cues[-1].payload}\n{_payload(lines)}".strip())
    if cues and not cues[-1].payload and not text.endswith("\n"):
        raise _malformed(f"it is cut short in the cue at line {blocks[-1][0]}")
    return Subtitles(_with_room(cues, untimed), tuple(head))


def _plain_if_timing(line: str) -> str:
    """Translators' tools give the times the direction and the width of the text."""
    plain = unicodedata.normalize("NFKC", without_direction_marks(line))
    return plain if _TIMING.match(plain) else line


def _with_room(cues: list[Cue], untimed: list[int]) -> list[Cue]:
    """A cue that has lost its times lies somewhere between its neighbours."""
    for number in (number for number in reversed(untimed) if number + 1 < len(cues)):
        start_s = min(cues[number].start_s, end_s := cues[number + 1].start_s)
        cues[number] = replace(cues[number], start_s=start_s, end_s=end_s)
    return cues


def _without_spaces_in_cues(text: str) -> str:
    """In WebVTT only an empty line ends a cue. One of spaces does if another block follows it."""
    lines, in_cue = [*text.split("\n"), "", ""], False
    for number, line in enumerate(lines[:-2]):
        following = lines[number + 1 : number + 3]
        if in_cue and line.isspace() and following[0].strip():
            has_text = not _is_timing(lines[number - 1])
            opens = any(map(_is_timing, following)) or _NO_CUE.match(following[0])
            lines[number] = line if has_text and opens else _LINE_OF_SPACES
        in_cue = _is_timing(line) or (in_cue and bool(lines[number].strip()))
    return "\n".join(lines[:-2])


def _is_timing(line: str) -> bool:
    """Or a damaged attempt at one, as opposed to speech with an arrow in it."""
    if "-->" not in line:
        return bool((match := _TIMING.match(line)) and len(match[1]) > len("00:00"))
    return bool(re.match(r"\s*-?\d+: ?\d", line) or re.search(r"-->\s*\d+:\d", line))


def _blocks(text: str) -> Iterator[tuple[int, list[str]]]:
    """The first line's number and the lines of each. Times open one even with no gap before."""
    first, lines = 0, list[str]()
    for number, line in enumerate([*text.split("\n"), ""], 1):
        line = line.lstrip("\ufeff")  # Files that were joined keep their marks.
        if (counter_or_text := without_direction_marks(line)).strip().isdecimal():
            line = counter_or_text
        is_timing = _is_timing(line)
        is_headed = len(lines) == 1 and not (_is_timing(lines[0]) or lines[0].startswith("WEBVTT"))
        if lines and (not line.strip() or (is_timing and not is_headed)):
            counter = [lines.pop()] if is_timing and lines[-1].strip().isdecimal() else []
            yield first, lines
            first, lines = number - 1, counter
        if line.strip():
            first = first if lines else number
            lines.append(line)


def _cue(number: int, lines: list[str]) -> Cue:
    at = int(not _is_timing(lines[0]))
    if not (match := _TIMING.fullmatch(lines[at].rstrip())):
        raise _malformed(f"line {number + at} has {lines[at][:60]!r} where two times should be")
    settings = " ".join(_SETTING.findall(match[3] or ""))
    start_s, end_s = _seconds(match[1]), _seconds(match[2])
    name = lines[0].strip() if at else ""
    # What follows the times and is no setting is text that has lost its line break.
    said = [_ANY_SETTING.sub("", match[3] or ""), *lines[at + 1 :]]
    payload, highlight = _payload(said), _highlight("\n".join(said))
    return Cue(start_s, max(start_s, end_s), payload, name, settings, highlight=highlight)


def _highlight(text: str) -> int:
    def letters(part: str) -> int:
        return sum(map(str.isalnum, _UNSPOKEN.sub("", _DROPPED_TAG.sub("", part))))

    return letters(text[: end.start()]) if (end := _HIGHLIGHT_END.search(text)) else 0


def _payload(lines: list[str]) -> str:
    text = _SPACED_TAG.sub(r"<\1\2>", _LINE_BREAK.sub("\n", "\n".join(lines).replace("\\h", " ")))
    parts = _KEPT_TAG.split(_DROPPED_TAG.sub("", text))
    parts[::2] = [escaped(html.unescape(text)) for text in parts[::2]]
    parts[1::2] = [re.sub(r"^</?\w+", lambda name: name[0].lower(), tag) for tag in parts[1::2]]
    return "\n".join(filter(None, map(str.strip, "".join(parts).split("\n"))))


def _seconds(time: str) -> float:
    if time.startswith("-"):  # It was shifted to before the recording's start.
        return 0.0
    parts = reversed(re.sub(r"[.,;] ?|:(?=\d{3}$)", ".", time).split(":"))
    return round(sum(float(part) * 60**place for place, part in enumerate(parts)), 3)


def _malformed(detail: str) -> RecordError:
    return RecordError("malformed_subtitles", detail)

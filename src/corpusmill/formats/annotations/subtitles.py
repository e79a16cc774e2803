"""SubRip and WebVTT. Both are read into WebVTT's terms, and WebVTT is written.

pysubs2 is not used: it takes WebVTT's notes and cue ids for speech, and a line with two word times
for the start of a cue.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from corpusmill.formats.annotations.tiers import read_text
from corpusmill.formats.rejections import RecordError
from corpusmill.normalize import without_direction_marks

_TIME = r"(?:\d{1,4}:)?\d\d?:\d\d?(?:[.,]\d{1,6})?"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})(?:\s+(.*))?")
_CUT_TIMING = re.compile(r"\d+\n\d[\d:,. -]*|\d+:\d\d:[\d:,. -]*|\d+")
_NO_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_KEPT_TAG = re.compile(r"(</?(?:[ibucv]|lang|ruby|rt)(?:[. \t][^<>\n]*)?>)", re.IGNORECASE)
_DROPPED_TAG = re.compile(
    rf"</?(?:font|span|s|em|strong)\b[^<>]*>|<{_TIME}>|\{{\\[^{{}}]*\}}", re.I
)
_LINE_BREAK = re.compile(r"<br ?/?>|\\N", re.IGNORECASE)
_UNSPOKEN = re.compile(r"<rt>[^<>]*|<[^<>]*>")
_VOICE = re.compile(r"<v(?:\.\S*)?[ \t]+([^<>]*)>|</v>", re.IGNORECASE)
_SETTING = re.compile(r"(?:vertical|line|position|size|align|region):\S+")
_TURN_MARK = re.compile(r"[-–—]|>>+")
_TAG = "\0"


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

    def words(self) -> Iterator[CueWord]:
        """Without tags, or the dash that opens a speaker's line."""
        masked = _UNSPOKEN.sub(lambda match: _TAG * len(match[0]), self.payload)
        voices = [(tag.start(), tag[1] or "") for tag in _VOICE.finditer(self.payload)]
        voice, line, reached = "", 0, 0
        for match in re.finditer(rf"[^\s{_TAG}]\S*", masked):
            while voices and voices[0][0] < match.start():
                voice = html.unescape(voices.pop(0)[1]).strip()
            breaks = masked.count("\n", reached, match.start())
            text = without_direction_marks(html.unescape(match[0].replace(_TAG, "")))
            if not text:
                continue
            if not ((breaks or not reached) and _TURN_MARK.fullmatch(text)):
                yield CueWord(text, voice, line + breaks, match.start())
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


def read_subtitles(path: str | Path, encoding: str = "utf-8") -> Subtitles:
    """Raises `RecordError`, or `UnicodeError`."""
    text = read_text(path, encoding).rstrip("\x1a")
    if "\0" in text:
        raise UnicodeError("UTF-16 without its mark")
    head: list[str] = []
    cues: list[Cue] = []
    blocks = list(_blocks(text))
    for number, lines in blocks:
        block = "\n".join(lines)
        if any("-->" in line and _is_timing(line) for line in lines[:2]):
            cues.append(_cue(number, lines))
        elif _NO_CUE.match(block) and text.lstrip().startswith("WEBVTT"):
            if cues:
                cues[-1] = replace(cues[-1], notes=(*cues[-1].notes, block))
            else:
                head.append(block)
        elif not cues or _CUT_TIMING.fullmatch("\n".join(map(str.strip, lines[:2]))):
            raise _malformed(f"line {number} opens a cue that has no times: {block[:60]!r}")
        else:  # An empty line has strayed into a cue.
            cues[-1] = replace(cues[-1], payload=f"{cues[-1].payload}\n{_payload(lines)}".strip())
    if cues and not cues[-1].payload and not text.endswith("\n"):
        raise _malformed(f"it is cut short in the cue at line {blocks[-1][0]}")
    return Subtitles(cues, tuple(head))


def _is_timing(line: str) -> bool:
    """Or a damaged attempt at one, as opposed to speech with an arrow in it."""
    return bool(re.match(r"\s*-?\d+:\d", line) or re.search(r"-->\s*\d+:\d", line))


def _blocks(text: str) -> Iterator[tuple[int, list[str]]]:
    """The first line's number and the lines of each. Times open one even with no gap before."""
    first, lines = 0, list[str]()
    for number, line in enumerate([*text.split("\n"), ""], 1):
        line = line.lstrip("\ufeff")  # Files that were joined keep their marks.
        is_timing = "-->" in line and _is_timing(line)
        is_headed = len(lines) == 1 and "-->" not in lines[0] and not lines[0].startswith("WEBVTT")
        if lines and (not line.strip() or (is_timing and not is_headed)):
            counter = [lines.pop()] if is_timing and lines[-1].strip().isdecimal() else []
            yield first, lines
            first, lines = number - 1, counter
        if line.strip():
            first = first if lines else number
            lines.append(line)


def _cue(number: int, lines: list[str]) -> Cue:
    at = int("-->" not in lines[0])
    if not (match := _TIMING.fullmatch(lines[at].rstrip())):
        raise _malformed(f"line {number + at} has {lines[at][:60]!r} where two times should be")
    settings = " ".join(_SETTING.findall(match[3] or ""))
    start_s, end_s = _seconds(match[1]), _seconds(match[2])
    name = lines[0].strip() if at else ""
    return Cue(start_s, max(start_s, end_s), _payload(lines[at + 1 :]), name, settings)


def _payload(lines: list[str]) -> str:
    parts = _KEPT_TAG.split(_DROPPED_TAG.sub("", _LINE_BREAK.sub("\n", "\n".join(lines))))
    parts[::2] = [escaped(html.unescape(text)) for text in parts[::2]]
    parts[1::2] = [re.sub(r"^</?\w+", lambda name: name[0].lower(), tag) for tag in parts[1::2]]
    return "\n".join(filter(None, map(str.strip, "".join(parts).split("\n"))))


def _seconds(time: str) -> float:
    parts = reversed(time.replace(",", ".").split(":"))
    return round(sum(float(part) * 60**place for place, part in enumerate(parts)), 3)


def _malformed(detail: str) -> RecordError:
    return RecordError("malformed_subtitles", detail)

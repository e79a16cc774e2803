"""CHAT, the format of CHILDES and TalkBank: https://talkbank.org/0info/manuals/CHAT.html

Only the main lines are read, as they were spoken. So retraced words and fillers stay, and a
correction or an omitted sound does not.
"""

from pathlib import Path
from typing import NamedTuple

import regex

from corpusmill.formats.plain_text import read_text
from corpusmill.formats.rejections import RecordError

_LINE = regex.compile(r"^[@*%].*(?:\n(?![@*%]).*)*", regex.MULTILINE)
_MAIN_LINE = regex.compile(r"\*([^\s:]+):(.*)", regex.DOTALL)
_MEDIA = regex.compile(r"^@Media:\s*([^,\n]+)", regex.MULTILINE)
_BULLET = regex.compile(r"[\x15•·](?:%\w+:\"[^\"]*\"_)?(\d+)_(\d+)-?[\x15•·]")
_UNSPOKEN = regex.compile(
    r"\x15[^\x15]*\x15|\[[^\[\]]*\]|\([\d:.]+\)"  # Links to pictures, codes and pauses.
    r"|(?<![^\s<])(?:&[=*{}]|0)[^\s>]*"  # Events, another's interjections and omitted words.
    r"|(?<!\S)\+[<^,+\"≈≋](?!\S)"  # How it follows the line before.
)
_MARKS = regex.compile(
    r"\(\p{L}[^()\s]*\)|@[\w:$&+]*|\$\w+|&[-+~]?"  # Omitted sounds, kinds of word and fillers.
    r"|(?<!\S)\+[^\s\p{L}]*(?=[.?!](?!\S))"  # The kind of ending.
    r"|[<>⌈⌊]\d?|\d?[⌉⌋]|[:^↑↓→↗↘⇗⇘∞≈≋°∙∆∇▔▁☺⁎⁇∬§Ϋ◉‹›〔〕ˈˌ≠\x02\x01]"
)
_REPEATED = regex.compile(r"(<[^<>]*>|[^\s\[\]]+) \[x ([1-9]\d?)\]")
_UNTRANSCRIBED = regex.compile(r"(?<!\S)(xxx?|yyy?|www)(?![\w'])")


class MainLine(NamedTuple):
    speaker: str
    text: str
    span: tuple[float, float] | None


class Chat(NamedTuple):
    media: str
    """The name of its recording, without the extension."""
    lines: list[MainLine]


def read_chat(path: str | Path, encoding: str = "utf-8") -> Chat:
    """Raises `RecordError`, or `UnicodeError`."""
    text = read_text(path, encoding).rstrip("\x1a")
    if "\0" in text:
        raise UnicodeError("UTF-16 without its mark")
    lines = []
    for line in _LINE.finditer(text):
        if main := _MAIN_LINE.fullmatch(line[0]):
            times = [int(ms) / 1000 for bullet in _BULLET.findall(main[2]) for ms in bullet]
            span = (min(times), max(times)) if len({*times}) > 1 else None
            lines.append(MainLine(main[1], _spoken(main[2]), span))
        elif line[0].startswith("*"):
            number = text.count("\n", 0, line.start()) + 1
            raise _malformed(f"line {number} names no speaker, as `*CHI:` does")
    if "@Begin" in text and "@End" not in text:
        raise _malformed("it is cut short, and has no `@End`")
    if not lines and text.strip() and "@Begin" not in text:
        raise _malformed("no line opens with a speaker, as `*CHI:` does")
    return Chat(media[1].strip() if (media := _MEDIA.search(text)) else "", lines)


def _spoken(line: str) -> str:
    """Speech that is not written out becomes a note, which the aligner lets any sound fill."""
    line = _REPEATED.sub(lambda match: f"{match[1]} " * int(match[2]), line)
    text = _MARKS.sub("", _UNSPOKEN.sub(" ", _BULLET.sub(" ", line)))
    text = regex.sub(r"[+_↫]", " ", regex.sub("[„‡]", ",", text))
    text = regex.sub(r"\s+(?=[.,;?!])", "", _UNTRANSCRIBED.sub("[xxx]", text))
    return " ".join(text.split()) if any(map(str.isalnum, text)) else ""


def _malformed(detail: str) -> RecordError:
    return RecordError("malformed_chat", detail)

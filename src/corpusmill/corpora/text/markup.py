"""Removing HTML, and the commonest marks of forums, wikis and Markdown."""

import html
import re
from collections.abc import Iterable, Iterator
from html.entities import html5

from corpusmill.corpora.files.lines import Line
from corpusmill.records import Rejection

_MAX_JOINED_LINES = 2000
_MAX_ESCAPES = 3  # Text that passed through several sites has `&amp;amp;nbsp;`.
_HIDDEN = "script|style|head|noscript|template|svg|nav|footer|select"
_BLOCKS = (
    "p|div|br|hr|li|ul|ol|dl|dt|dd|h[1-6]|table|tr|td|th|caption|blockquote|pre|title|article"
    "|section|header|footer|nav|aside|main|figure|figcaption|form|button|option|body|html"
)
# Text such as `x <y and z> w` is no tag, so some attribute must have a value.
_ATTRIBUTES = r"""(?:\s[^<>=]*+=(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+|\s*+/?)"""
_UNSEEN = re.compile(
    rf"<({_HIDDEN})\b[^<>]*+>(?:(?!<\1\b).)*?</\1\s*>|<!--(?:(?!<!--).)*?-->|<[!?][a-z][^<>]*+>",
    re.I | re.S,
)
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCKS})(?:{_ATTRIBUTES}|\s[^<>]*+)>", re.I)
_TAG = re.compile(rf"</?[a-z][a-z0-9:-]*+{_ATTRIBUTES}>|<!\[CDATA\[|\]\]>", re.I)
_ENTITY = re.compile(r"&(?:#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{2,31};|nbsp)")
_OPENING = re.compile(
    rf"<(?:({_HIDDEN})\b[^<>]*+>(?!.*</\1)|(!--)(?!.*-->)|\w+\s+\w[^<>]*+$)", re.I
)
_LIGHT_MARKUP = [
    (sign, re.compile(pattern, re.I | re.M), replacement)
    for sign, pattern, replacement in (
        (
            "[/",
            r"\[/?(?:[bius]|url|img|quote|color|size|font|center|caption)(?:[= ][^][]*+)?\]",
            "",
        ),
        ("[[", r"\[\[(?:[^][|]*+\|)*+([^][|]*+)\]\]", r"\1"),
        ("](", r"!?\[([^][]*+)\]\([^()\s]*[./#][^()\s]*+\)", r"\1"),
        ("{{", r"\{\{[^{}]*+\}\}", ""),
        ("**", r"\*\*(\w[^*\n]*+)\*\*", r"\1"),
        ("'''", r"'''(\w.{0,200}?)'''", r"\1"),
        ("==", r"^={2,6}([^=\n]++)={2,6} *$", r"\1"),
        ("# ", r"^#{1,6} ", ""),
    )
]


def strip_markup(text: str) -> str:
    """A block element leaves a line break."""
    for _ in range(_MAX_ESCAPES):
        if "<" in text:
            text = _TAG.sub("", _BLOCK_TAG.sub("\n", _UNSEEN.sub("\n", text)))
        if "&" not in text or text == (text := _ENTITY.sub(_unescaped, text)):
            break
    for sign, pattern, replacement in _LIGHT_MARKUP:
        if sign in text:
            text = pattern.sub(replacement, text)
    return text


def join_open_markup(lines: Iterable[Line]) -> Iterator[Line]:
    """Make one line of a script, a comment or a tag that takes several."""
    waiting: list[tuple[int, str]] = []
    closing = ""
    for number, line in lines:
        if waiting and (isinstance(line, Rejection) or len(waiting) > _MAX_JOINED_LINES):
            yield from waiting
            waiting = []
        if waiting and isinstance(line, str):
            waiting.append((number, line))
            if closing not in line.lower():
                continue
            number, line, waiting = waiting[0][0], " ".join(one for _, one in waiting), []
            yield number, line
        elif isinstance(line, str) and (closing := _closing(line)):
            waiting = [(number, line)]
        else:
            yield number, line
    yield from waiting


def _closing(line: str) -> str:
    """What would end the markup that is open at the end of this line."""
    if "<" not in line or not (found := _OPENING.search(line[-2000:])):
        return ""
    if found[1] or found[2]:
        return f"</{found[1].lower()}" if found[1] else "-->"
    return ">" * ("=" in found[0])


def _unescaped(entity: re.Match[str]) -> str:
    name = entity[0][1:]
    return html.unescape(entity[0]) if name[0] == "#" or name in html5 else entity[0]

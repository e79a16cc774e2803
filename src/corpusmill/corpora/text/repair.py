"""Repairing web text: its encoding, its markup and the addresses in it."""

import re
from collections import Counter
from collections.abc import Iterator

import ftfy
import ftfy.bad_codecs

from corpusmill.config.text.cleaning import CleanSettings
from corpusmill.corpora.files.lines import Line
from corpusmill.corpora.text.files import is_web_page
from corpusmill.corpora.text.markup import join_open_markup, strip_markup
from corpusmill.records import Rejection, TextSpan

EMAIL, URL = "[EMAIL]", "[URL]"

_WINDOWS = "sloppy-windows-1252"
# ftfy passes over some Latin letters, such as `ÅŸ` for the Turkish ş, unless the line has others.
_MISREAD_LETTER = re.compile(
    f"[ÃÄÅÆ](?:(?<=[a-z].)|(?=.[a-z]))[{bytes(range(0x80, 0xC0)).decode(_WINDOWS)}](?<!\xa0)"
)
_EMAIL = re.compile(r"(?<![\w.+-])(?:mailto:)?[\w.+-]++@[\w-]++(?:\.[\w-]++)++", re.A)
_URL = re.compile(
    r"""(?:(?:https?|ftp)://|(?<![a-z])www\.)[^\s<>"\u3000-\u9fff]*[^\s<>".,;:!?')\]»”’\u3000-\u9fff]""",
    re.I,
)


class Repairer:
    def __init__(self, settings: CleanSettings) -> None:
        self._settings = settings
        self.counts: Counter[str] = Counter()
        """The texts that had each fault."""

    def lines(self, span: TextSpan, lines: Iterator[Line]) -> Iterator[Line]:
        """Join the lines that markup runs over. In a web page, line breaks mean nothing."""
        if not self._settings.markup or span.is_json:
            return lines
        return _as_one_line(lines) if is_web_page(span.path) else join_open_markup(lines)

    def repair(self, text: str) -> str:
        steps = self._settings
        decoded = _decoded(text) if steps.mojibake else text
        bare = strip_markup(decoded) if steps.markup else decoded
        # Entities may have spelled the wrong letters, or stood between them.
        mended = _decoded(bare) if steps.mojibake and bare != decoded else bare
        masked = _masked(mended) if steps.addresses else mended
        if masked != text:
            self.counts["mojibake"] += decoded != text or mended != bare
            self.counts["markup"] += bare != decoded
            self.counts["addresses"] += masked != mended
        return masked


def _decoded(text: str) -> str:
    """Line by line, because a page's parts may come from different sources."""
    if text.isascii():
        return text
    text = "\n".join(map(ftfy.fix_encoding, text.split("\n")))
    return _MISREAD_LETTER.sub(lambda letter: letter[0].encode(_WINDOWS).decode(), text)


def _masked(text: str) -> str:
    if "://" in text or "ww." in text or "WW." in text:
        text = _URL.sub(URL, text)
    return _EMAIL.sub(EMAIL, text) if "@" in text else text


def _as_one_line(lines: Iterator[Line]) -> Iterator[Line]:
    page = []
    for number, line in lines:
        if isinstance(line, Rejection):
            yield number, line
        else:
            page.append(line)
    yield 1, " ".join(page)

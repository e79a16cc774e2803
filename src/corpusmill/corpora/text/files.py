"""Which files of a text corpus hold its text, and where each is cut."""

import codecs
import re
from functools import partial
from pathlib import Path
from typing import Any, Literal

from corpusmill.config.corpora import TextCorpus
from corpusmill.corpora.files.lines import (
    READ_ERRORS,
    content_suffix,
    encoding_advice,
    is_wide,
    open_bytes,
)
from corpusmill.corpora.files.walk import is_notice, lost_links, walk
from corpusmill.corpora.text.spans import Cut, cut_file
from corpusmill.formats.plain_text import encoding_of
from corpusmill.formats.rejections import SKIPPED_FILE
from corpusmill.records import Rejection, TextSpan
from corpusmill.workflow.planning.cache import ScanCache

Kind = Literal["raw", "json", "conllu", "parsed", "empty", "undecodable", "binary"]

_HEAD_BYTES = 1 << 15
_WHOLE_FILE = 2**60
_DATA_SUFFIXES = (
    *(".csv", ".tsv", ".json", ".xml", ".html", ".htm", ".textgrid", ".ark", ".scp"),
    *(".yaml", ".yml", ".conf", ".py", ".sh"),
)
COLUMNS_COMMENT = "# global.columns"
"""It opens a file of CoNLL-U Plus."""
LINE_PATTERNS: dict[Kind, re.Pattern[str]] = {
    "conllu": re.compile(r"\d[\d.-]*(\t[^\t]*){9}"),
    "parsed": re.compile(r"\s*[-\d.eE+]+/[-\d.eE+]+/\d+:"),
    "json": re.compile(r'\s*\{\s*"'),
}


def sniff_text(path: str, encoding: str) -> Kind:
    """What a file holds, by its first lines."""
    try:
        with open_bytes(path) as file:
            head = file.read(_HEAD_BYTES)
        text = codecs.getincrementaldecoder(encoding_of(head, encoding))(errors="replace").decode(
            head
        )
    except UnicodeError:
        return "undecodable"
    except READ_ERRORS:
        return "binary"
    if head.startswith((b"%PDF", b"{\\rtf")) or text.count("\0") > len(text) / 1000:
        return "binary"
    lines = [line for line in text.lstrip("\ufeff").splitlines() if line.strip()]
    if lines and lines[0].startswith(COLUMNS_COMMENT):
        return "conllu"
    records = [line for line in lines if not line.startswith("#")]
    for kind, pattern in LINE_PATTERNS.items():
        if records and 3 * sum(bool(pattern.match(line)) for line in records) >= len(records):
            return kind
    if content_suffix(path) in (".jsonl", ".ndjson"):
        return "json"
    return "raw" if lines or len(head) == _HEAD_BYTES else "empty"


def is_data_file(path: str) -> bool:
    """Whether its name says that a file is a table, markup or the like, and not running text."""
    return content_suffix(path) in _DATA_SUFFIXES


def is_web_page(path: str) -> bool:
    return content_suffix(path) in (".html", ".htm")


def scan_text_files(
    root: Path,
    corpus: TextCorpus,
    target_bytes: int,
    cache: ScanCache,
    output_dir: Path | None,
    reads_pages: bool = False,
) -> tuple[list[TextSpan], list[Rejection]]:
    """The spans of the files that are in the corpus's format, and an account of the others."""
    in_folder = root.is_dir()
    steps = list(walk(root, output_dir, _may_be_text)) if in_folder else []
    paths = (
        [f"{folder}/{n}" for folder, names in steps for n in names] if in_folder else [str(root)]
    )
    settings = (corpus.format, corpus.encoding, target_bytes, in_folder, reads_pages)
    facts = cache.facts(f"cuts {settings}", paths, partial(_learn, *settings))
    spans, rejections = [], list(lost_links(folder for folder, names in steps if not names))
    for path in paths:
        match fact := facts[path]:
            case {"cuts": cuts, "is_json": is_json}:
                spans += [TextSpan(path, *Cut(*cut), is_json) for cut in cuts]
            case {"reason": reason, "detail": detail}:
                rejections.append(Rejection("", path, reason, detail))
            case _:
                rejections.append(
                    Rejection("", path, "unreadable_file", fact.strerror or str(fact))
                )
    return spans, rejections


def _may_be_text(name: str) -> bool:
    return (is_web_page(name) or not is_data_file(name)) and not is_notice(name)


def _learn(
    format: str, encoding: str, target_bytes: int, in_folder: bool, reads_pages: bool, path: str
) -> Any:
    name, is_page = Path(path).name, is_web_page(path)
    if is_page and not reads_pages:
        return {"reason": SKIPPED_FILE, "detail": "it is a web page; to read it, set `text.clean`"}
    if in_folder and is_notice(name):
        return {"reason": SKIPPED_FILE, "detail": "by its name, it only describes the corpus"}
    if re.search("[\udc80-\udcff]", path):
        return {"reason": "bad_encoding", "detail": "the file's name is not UTF-8; rename it"}
    try:
        with open_bytes(path) as file:
            head = file.read(3)  # A damaged archive is unreadable, which says more than `binary`.
            kind = sniff_text(path, encoding)
            if kind == "undecodable":
                return {"reason": "bad_encoding", "detail": encoding_advice(path, encoding)}
            if detail := _why_not(kind, format, is_data_file(name) and not is_page):
                return {"reason": SKIPPED_FILE, "detail": detail}
            file.seek(0)
            # Line ends cannot be found among the bytes of UTF-16.
            size = _WHOLE_FILE if is_wide(encoding_of(head, encoding)) or is_page else target_bytes
            cuts = list(cut_file(file, size, only_at_blank_lines=format == "conllu"))
    except READ_ERRORS as error:
        if isinstance(error, OSError) and error.errno:
            raise  # Not a fact about the content, so it is not cached.
        return {"reason": "unreadable_file", "detail": str(error)}
    return {"cuts": cuts, "is_json": kind == "json"}


def _why_not(kind: Kind, format: str, is_data: bool) -> str | None:
    if kind == "empty":
        return "it is empty"
    if kind == "binary":
        return "it is not plain text; if it is UTF-16, set the corpus's `encoding`"
    if kind == "raw" and is_data:
        return "by its extension, it is not running text; if it is, name it .txt"
    found = "raw" if kind == "json" else kind
    return None if found == format else f"it looks like `format: {found}`, not `{format}`"

"""Reading CoNLL-U as analyses: lemma as stem, UPOS as tag and features as affixes.

The format: https://universaldependencies.org/format.html
"""

import logging
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from conllu.exceptions import ParseException
from conllu.parser import parse_dict_value, parse_id_value

from corpusmill.corpora.files.lines import read_lines
from corpusmill.corpora.text.files import COLUMNS_COMMENT
from corpusmill.corpora.text.reading import read_span_lines
from corpusmill.formats.text.written import Sentence
from corpusmill.normalize import fold, normalize
from corpusmill.records import Analysis, Rejection, TextShard, TextSpan
from corpusmill.wording import count

log = logging.getLogger(__name__)

_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b")
_FORM = re.compile(r"\d+\t([^\t]*)")
_TEXT = re.compile(r"#\s*text\s*=(.*)")

Block = list[tuple[int, str | Rejection]]
"""A sentence's comments and word lines, with their line numbers."""


def read_treebank(shard: TextShard) -> Iterator[list[Analysis] | Rejection]:
    """Each sentence, and an empty one after each document. A file ends a document too."""
    yield from shard.rejections
    in_document = False
    for span in shard.spans:
        wordless = 0
        for block in _blocks(span, shard.encoding):
            if in_document and _opens_document(block):
                yield []
                in_document = False
            if sentence := _sentence(block, span.path):
                yield sentence
                wordless += _is_wordless(sentence)
                in_document = in_document or not isinstance(sentence, Rejection)
        if wordless:
            log.warning(
                "The treebank %s has no words in %s, only `_`, so they teach no stems. Such a "
                "treebank usually comes with a script that puts its text back.",
                *(span.path, count(wordless, "sentence")),
            )
        if in_document and span.ends_file:
            yield []
            in_document = False


def _is_wordless(sentence: list[Analysis] | Rejection) -> bool:
    """Some treebanks may not publish their text, and have `_` for every word."""
    words = sentence if isinstance(sentence, list) else []
    return len(words) > 1 and all(word.stems == (f"{word.tag}:_",) for word in words)


def _in_standard_columns(span: TextSpan, encoding: str) -> Callable[[str], str]:
    """CoNLL-U Plus names its columns in its first line."""
    lines = (line for _, line in read_lines(Path(span.path), encoding))
    first = next((line for line in lines if not isinstance(line, str) or line.strip()), "")
    if not (isinstance(first, str) and first.startswith(COLUMNS_COMMENT)):
        return str.strip
    names = first.partition("=")[2].split()

    def reordered(line: str) -> str:
        if (line := line.strip()).startswith("#") or len(cells := line.split("\t")) != len(names):
            return line
        row = dict(zip(names, cells, strict=True))
        return "\t".join(row.get(name, "_") for name in _COLUMNS)

    return reordered


def _blocks(span: TextSpan, encoding: str) -> Iterator[Block]:
    standard = _in_standard_columns(span, encoding)
    lines = (
        (number, standard(line) if isinstance(line, str) else line)
        for number, line in read_span_lines(span, encoding)
    )
    return (
        list(block) for is_blank, block in groupby(lines, lambda row: not row[1]) if not is_blank
    )


def _opens_document(block: Block) -> bool:
    return any(isinstance(line, str) and _NEW_DOCUMENT.match(line) for _, line in block)


def _sentence(block: Block, path: str) -> list[Analysis] | Rejection:
    words: list[Analysis] = []
    for number, line in block:
        if isinstance(line, Rejection):
            return line
        try:
            if not line.startswith("#") and (word := _word(line, len(words) + 1)):
                words.append(word)
        except (ValueError, ParseException) as error:
            return Rejection("", f"{path}:{number}", "malformed_conllu", str(error))
    return Sentence(words, written_text([line for _, line in block if isinstance(line, str)]))


def written_text(lines: list[str]) -> str:
    """The `text` comment, or else the forms of the words."""
    forms = (found[1] for found in map(_FORM.match, lines) if found)
    comment = next(filter(None, map(_TEXT.match, lines)), None)
    return normalize(comment[1] if comment else " ".join(forms))


def _word(line: str, expected_id: int) -> Analysis | None:
    """None for a multiword token, whose parts follow it, and for an empty node, which is unsaid."""
    columns = line.split("\t")
    if len(columns) != len(_COLUMNS):
        raise ValueError(f"a word has {len(_COLUMNS)} tab-separated columns, not {len(columns)}")
    word_id, form, lemma, upos, _, features, *_ = columns
    if word_id != str(expected_id):
        if isinstance(parse_id_value(word_id), tuple):
            return None
        raise ValueError(f"word {expected_id} should come next, not {word_id}")
    return _analysis(form if lemma in ("_", "") else lemma, upos, features)


@lru_cache(maxsize=2**17)
def _analysis(lemma: str, upos: str, features: str) -> Analysis:
    tag = "X" if upos in ("_", "") else normalize(upos)
    values = parse_dict_value(normalize(features)) or {}
    affixes = tuple(f"UD:{name}:{value or ''}" for name, value in values.items())
    return Analysis(tag, (f"{tag}:{fold(lemma)}",), affixes)

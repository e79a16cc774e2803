"""Reading CoNLL-U as analyses: lemma as stem, UPOS as tag and features as affixes.

The format: https://universaldependencies.org/format.html
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from conllu.exceptions import ParseException
from conllu.parser import parse_dict_value, parse_id_value

from corpusmill.corpora.text import read_span
from corpusmill.normalize import fold, normalize
from corpusmill.records import Analysis, Rejection, TextShard, TextSpan

_COLUMNS = 10
_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b")

Block = list[tuple[int, str]]
"""A sentence's comments and word lines, with their line numbers."""


def read_treebank(shard: TextShard) -> Iterator[list[Analysis] | Rejection]:
    """Each sentence, and an empty one after each document. A file ends a document too."""
    in_document = bool(shard.spans) and shard.spans[0].start > 0
    for span in shard.spans:
        for block in _blocks(span, shard.encoding):
            if in_document and any(_NEW_DOCUMENT.match(line) for _, line in block):
                yield []
                in_document = False
            if sentence := _sentence(block, span.path):
                yield sentence
                in_document = in_document or not isinstance(sentence, Rejection)
        if in_document and span.ends_file:
            yield []
            in_document = False


def _blocks(span: TextSpan, encoding: str) -> Iterator[Block]:
    lines = (
        line.decode(encoding, "surrogateescape").lstrip("\ufeff").strip()
        for line in read_span(span).splitlines()
    )
    for has_text, block in groupby(enumerate(lines, span.first_line), lambda row: bool(row[1])):
        if has_text:
            yield list(block)


def _sentence(block: Block, path: str) -> list[Analysis] | Rejection:
    words: list[Analysis] = []
    for number, line in block:
        if line.startswith("#"):
            continue
        try:
            if word := _word(line, len(words) + 1):
                words.append(word)
        except (ValueError, ParseException) as error:
            source = f"{path}:{number}"
            return Rejection(source, source, "malformed_conllu", str(error))
    return words


def _word(line: str, expected_id: int) -> Analysis | None:
    """None for a multiword token, whose parts follow it, and for an empty node, which is unsaid."""
    columns = line.split("\t")
    if len(columns) != _COLUMNS:
        raise ValueError(f"a word has {_COLUMNS} tab-separated columns, not {len(columns)}")
    word_id, form, lemma, upos, _, features, *_ = columns
    if word_id != str(expected_id):
        if isinstance(parse_id_value(word_id), tuple):
            return None
        raise ValueError(f"word {expected_id} should come next, not {word_id}")
    return _analysis(form if lemma in ("_", "") else lemma, upos, features)


@lru_cache(maxsize=2**17)
def _analysis(lemma: str, upos: str, features: str) -> Analysis:
    if re.search("[\ud800-\udfff]", lemma + upos + features):
        raise ValueError("the line is not in the corpus's encoding")
    tag = "X" if upos in ("_", "") else normalize(upos)
    values = parse_dict_value(normalize(features)) or {}
    affixes = tuple(f"UD:{name}:{value or ''}" for name, value in values.items())
    return Analysis(tag, (f"{tag}:{fold(lemma)}",), affixes)

"""Files that hold one recording's transcript: plain text, or a document with times."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.corpora.documents.choice import Fitting
from corpusmill.corpora.documents.cues import turn_of_all
from corpusmill.corpora.documents.reading import DOCUMENT_SUFFIXES, read_document
from corpusmill.corpora.documents.turns import Reading, Turn
from corpusmill.corpora.files.lines import check_decoded, encoding_advice
from corpusmill.corpora.limits import MAX_LINE_CHARACTERS
from corpusmill.corpora.speech.entries import Source
from corpusmill.formats.annotations.elan.media import Link
from corpusmill.formats.annotations.subtitles import are_subtitles, read_subtitles
from corpusmill.formats.plain_text import as_text
from corpusmill.formats.rejections import RecordError

_PLAIN_SUFFIXES = (".txt", ".lab")
# A TextGrid beside a plain transcript is most often an earlier alignment, so it comes later.
TRANSCRIPT_SUFFIXES = _PLAIN_SUFFIXES + DOCUMENT_SUFFIXES
UNREAD_SUFFIXES = (
    *(".trs", ".exb", ".flextext", ".par", ".stm", ".ctm", ".wrd", ".xml", ".json"),
    *(".ass", ".ssa", ".sbv", ".sub", ".smi", ".lrc", ".ttml", ".dfxp", ".scc"),
    *(".doc", ".docx", ".odt", ".rtf", ".pdf", ".md", ".html", ".csv", ".tsv", ".xlsx"),
)
"""Other files in which people keep transcripts."""

Content = str | Reading | RecordError
"""A plain transcript's text, what a document says, or why the file has neither."""


def preferred_suffixes(corpus: SpeechCorpus) -> tuple[str, ...]:
    """Whoever asks for tiers or their times means the file that has them."""
    wants_tiers = corpus.tiers or corpus.keep_times
    return DOCUMENT_SUFFIXES + _PLAIN_SUFFIXES if wants_tiers else TRANSCRIPT_SUFFIXES


def read_transcript_files(
    source: Source, paths: Iterable[str], heard: Mapping[str, Fitting] = {}
) -> dict[str, Content]:
    """`heard` is what listening found, for the files that have tiers to choose between."""
    corpus, groups, facts = source.corpus, defaultdict(list), dict[str, Any]()
    for path in paths:
        groups[json.dumps(heard[path]) if path in heard else "{}"].append(path)
    for found, group in groups.items():
        kind = f"transcript {corpus.encoding} {corpus.tiers or found}"
        learn = partial(_learn, corpus=corpus, heard=json.loads(found))
        facts |= source.cache.facts(kind, group, learn)
    return {path: _content(fact) for path, fact in facts.items()}


def _content(fact: Any) -> Content:
    if isinstance(fact, str):
        return fact
    if isinstance(fact, OSError):
        return RecordError("unreadable_file", fact.strerror or str(fact))
    if isinstance(fact, dict):
        return RecordError(**fact)
    digest, turns, links, *rest = fact
    turns = [
        Turn._make([*head, tuple(map(tuple, voices)), tuple(cues)]) for *head, voices, cues in turns
    ]
    return Reading(digest, turns, [*map(Link._make, links)], *rest)


def _learn(path: str, corpus: SpeechCorpus, heard: Fitting) -> Any:
    encoding = corpus.encoding
    try:
        if path.lower().endswith(DOCUMENT_SUFFIXES):
            return read_document(path, encoding, corpus.tiers, heard)
        with as_text(Path(path).open("rb"), encoding) as file:
            text = file.read(MAX_LINE_CHARACTERS + 1)
        if len(text) > MAX_LINE_CHARACTERS:
            detail = f"the file has over {MAX_LINE_CHARACTERS:,} characters"
            raise RecordError("transcript_too_long", detail)
        check_decoded(text, path, encoding)
        if are_subtitles(text):
            return turn_of_all(read_subtitles(path, encoding).cues).text
        return text.strip("\ufeff\x1a\n ")
    except UnicodeError:
        return {"reason": "bad_encoding", "detail": encoding_advice(path, encoding)}
    except RecordError as error:
        return {"reason": error.reason, "detail": str(error)}

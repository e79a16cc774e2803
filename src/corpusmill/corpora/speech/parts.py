"""Checking one part of a speech corpus, such as a folder or a thousand rows of a manifest.

The cache keeps what comes of it. Row 0 is its `Index`, and an `Utterance` follows for each usable
record, so that a change to one part is planned without opening the utterances of any other.
"""

import json
from collections.abc import Collection
from dataclasses import astuple, dataclass, field, replace
from typing import Any

from pydantic_core import to_json

from corpusmill.corpora.speech.clips import ClipMaker
from corpusmill.corpora.speech.entries import Entry, Part, Source, records_of
from corpusmill.corpora.speech.pauses import divided
from corpusmill.corpora.speech.split_names import implied_split
from corpusmill.corpora.speech.utterances import (
    checked_utterance,
    text_fault,
)
from corpusmill.formats.decisions import recording_mark
from corpusmill.formats.rejections import RecordError
from corpusmill.hashing import digest, stable_fraction
from corpusmill.normalize import composed
from corpusmill.records import NO_TRANSCRIPT, Clip, Rejection, Split, Utterance

ROW_DIGEST_LENGTH = 16
_TO_RECOGNISE = (
    "; to recognise its speech, set speech.transcribe.model, or name the text that it reads as the "
    "corpus's `book`"
)


@dataclass(slots=True)
class Listed:
    """What it takes to give an utterance its id, its split and its shard."""

    id: str
    speaker: str
    seconds: float
    split: Split
    implied: Split | None
    """By the name of its folder or manifest. Whether that counts depends on the others."""
    recording: str
    """The file's name without its folder or extension, which a move or a conversion changes."""
    draw: float
    """From 0 to 1, by its id. A low one opens a shard."""
    digest: str
    """Of its row."""
    is_recognised: bool = False
    is_gap: bool = False
    part: str = ""
    row: int = 0
    source_id: str = ""
    """Set if a namesake has made it take its long id."""
    is_shared: bool = False


@dataclass
class Index:
    """With a list for each field of `Listed`, which loads faster than an object for each record."""

    columns: list[Any] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    long_ids: list[str] = field(default_factory=list)
    """These two go on after the usable records, with the others that have a transcript."""
    rejections: list[Any] = field(default_factory=list)
    recording_marks: list[str] = field(default_factory=list)


def check_part(
    part: Part, source: Source, decided: Collection[str], hash_audio: bool
) -> tuple[dict[str, Any], list[bytes]]:
    """A record with no usable text is kept only if a model, book or decision may give it one."""
    index, entries, faulty = Index(), list[tuple[Entry, RecordError | None]](), set[str]()
    rejections, named = list[Rejection](), dict[int, Entry]()
    for record in records_of([part]):
        if isinstance(record, Rejection):
            rejections.append(record)
            continue
        fault = text_fault(record, source.corpus)
        if fault and fault.reason in NO_TRANSCRIPT and source.finds_text:
            parts = [record] if source.corpus.book else divided(record, source.cache)
            entries += ((one, fault) for one in parts)
            continue
        faulty.update(record.names if fault else ())
        if fault and not any(name in decided for name in record.names):
            rejection = fault.rejection(record.id, record.source)
            advice = _TO_RECOGNISE * (fault.reason == NO_TRANSCRIPT[0])
            rejections.append(replace(rejection, detail=rejection.detail + advice))
            named |= {} if record.fault else {id(record): record}
        else:
            entries.append((record, fault))
    clips, rows, listed = ClipMaker(source, [e for e, _ in entries], hash_audio=hash_audio), [], []
    usable = []
    for entry, fault in entries:
        try:
            utterance = checked_utterance(entry, fault, clips, source.corpus)
        except RecordError as error:
            rejections.append(error.rejection(entry.id, entry.source))
            named[id(entry)] = entry
            continue
        usable.append(entry)
        may_have_gaps = utterance.lacks_text or utterance.document
        index.recording_marks.append(recording_mark(utterance.clip) if may_have_gaps else "")
        rows.append(to_json(utterance))
        implied = implied_split(source.corpus.path, entry.source, entry.audio)
        is_recognised = utterance.lacks_text and source.recognises and not source.corpus.book
        listed.append(_listed(utterance, implied, rows[-1], is_recognised))
    index.columns = [*zip(*listed, strict=True)]
    index.ids = [entry.id for entry in (*usable, *named.values())]
    index.long_ids = [entry.long_id for entry in (*usable, *named.values())]
    index.rejections = [astuple(printable(rejection)) for rejection in rejections]
    content = json.dumps(vars(index)).encode()
    result = {
        "digest": digest(content),
        "entries": len(index.ids),
        "rejections": len(rejections),
        "faulty": sorted(faulty),
        "decided": sorted(faulty.intersection(decided)),
    }
    return result, [content, *rows]


def printable(rejection: Rejection) -> Rejection:
    """With undecoded bytes spelled out, so that it can be written as UTF-8."""
    fields = (field.encode(errors="backslashreplace").decode() for field in astuple(rejection))
    return Rejection(*(field.replace("\0", r"\0") for field in fields))


def draw_of(id: str) -> float:
    return stable_fraction("cut", id)


def _listed(
    u: Utterance, implied: Split | None, row: bytes, is_recognised: bool
) -> tuple[object, ...]:
    facts = (
        u.id,
        u.speaker,
        u.clip.expected_s,
        u.split,
        implied,
        _recording_of(u.clip),
        draw_of(u.id),
    )
    return *facts, digest(row)[:ROW_DIGEST_LENGTH], is_recognised, u.is_gap


def _recording_of(clip: Clip) -> str:
    if clip.is_command or clip.cell:
        return clip.digest
    return composed(clip.path.rpartition("/")[2].rsplit(".", 1)[0])

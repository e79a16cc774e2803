"""Listing a speech corpus's records, and which of them are usable."""

import json
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Set
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from itertools import count, repeat
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.corpora.detect import format_advice
from corpusmill.corpora.files.lines import content_suffix
from corpusmill.corpora.files.walk import check_corpus_path
from corpusmill.corpora.readers import reader_of
from corpusmill.corpora.speech.entries import Source, as_parts
from corpusmill.corpora.speech.ids import hashed_id
from corpusmill.corpora.speech.parts import ROW_DIGEST_LENGTH, Index, Listed, check_part, draw_of
from corpusmill.errors import ChangedInputError, UserError
from corpusmill.hashing import digest
from corpusmill.records import Rejection, Utterance
from corpusmill.workflow.planning.cache import ScanCache, Work, key_of

_PARTS_AT_ONCE = 64
_UTTERANCE = TypeAdapter(Utterance)


class SpeechScan:
    """Every record of a corpus, as an utterance or a rejection. They are loaded on demand."""

    def __init__(self, source: Source, parts: list[str], notes: list[str]) -> None:
        self._source, self._parts = source, parts
        results = [source.cache.result(key) for key in parts]
        self.digest = digest("".join(result["digest"] for result in results).encode())
        self.notes = notes

    @property
    def listed(self) -> list[Listed]:
        return self._records[0]

    @property
    def rejections(self) -> list[Rejection]:
        return self._records[1]

    @cached_property
    def utterances(self) -> list[Utterance]:
        return [*map(self.load, self.listed)]

    def load(self, listed: Listed) -> Utterance:
        row = self._row(listed.part, listed.row)
        if digest(row)[:ROW_DIGEST_LENGTH] != listed.digest:
            self._source.cache.forget(*self._parts)  # In case the cache itself is damaged.
            raise ChangedInputError(str(self._source.corpus.path))
        utterance = _UTTERANCE.validate_json(row)
        utterance.id = utterance.clip.id = listed.id
        utterance.source_id = listed.source_id or utterance.source_id
        utterance.split, utterance.is_shared = listed.split, listed.is_shared
        return utterance

    def named(self, names: Collection[str]) -> Iterator[Listed]:
        """Those whose id or long id in the corpus, or whose `recording_mark`, is among these."""
        places = {
            (part, row)
            for part, index in (self._indexes() if names else ())
            for row, id, long_id, mark in zip(
                count(1), index.ids, index.long_ids, index.recording_marks
            )
            if id in names or long_id in names or (mark and mark in names)
        }
        return (one for one in (self.listed if places else ()) if (one.part, one.row) in places)

    @cached_property
    def _records(self) -> tuple[list[Listed], list[Rejection]]:
        listed, ids, long_ids, rejections = list[Listed](), [], [], list[Rejection]()
        others: list[tuple[str, str]] = []
        for part, index in self._indexes():
            own = [*map(Listed, *index.columns, repeat(part), count(1))] if index.columns else []
            listed += own
            ids += index.ids[: len(own)]
            long_ids += index.long_ids[: len(own)]
            others += zip(index.ids[len(own) :], index.long_ids[len(own) :], strict=True)
            rejections += (Rejection(*row) for row in index.rejections)
        lowered = [*map(str.lower, ids), *(id.lower() for id, _ in others)]
        if len(set(lowered)) < len(lowered):
            _rename_namesakes(listed, [*zip(ids, long_ids, strict=True), *others], lowered)
            listed = [*self._distinct(listed, rejections)]
        return listed, sorted(rejections, key=_file_and_line)

    def _distinct(self, listed: list[Listed], rejections: list[Rejection]) -> Iterator[Listed]:
        firsts: dict[str, Listed] = {}
        for one in listed:
            if (first := firsts.setdefault(one.id, one)) is one:
                yield one
            else:  # A list of everything may come before the one that holds it out.
                first.split = one.split if first.split == "train" else first.split
                first.implied = (
                    one.implied
                    if first.implied in (None, "train") and one.implied
                    else first.implied
                )
                again, detail = self.load(one), f"{self.load(first).source} has the same id"
                rejections.append(Rejection(again.names[0], again.source, "duplicate_id", detail))

    def _indexes(self) -> Iterator[tuple[str, Index]]:
        return ((part, Index(**json.loads(self._row(part, 0)))) for part in self._parts)

    def _row(self, part: str, number: int) -> bytes:
        if not (row := self._source.cache.row(part, number)):
            raise ChangedInputError(str(self._source.corpus.path))
        return row


def scan_speech(
    corpus: SpeechCorpus,
    cache: ScanCache,
    output_dir: Path | None = None,
    *,
    hash_audio: bool = True,
    decided: Set[str] = frozenset(),
    recognises: bool = False,
) -> SpeechScan:
    """Read the parts that have changed. `decided` has the ids that decisions name."""
    source = Source(corpus, cache, output_dir, recognises)
    settings = key_of(corpus, output_dir, hash_audio, recognises)

    def holds(key: str) -> bool:
        result = cache.result(key)
        return bool(result) and result["decided"] == sorted(decided & set(result["faulty"]))

    def read() -> tuple[dict[str, Any], list[bytes]]:
        keys, waiting, notice = [], dict[str, Work](), lru_cache(partial(print, file=sys.stderr))
        with advising(corpus):
            for part in as_parts(reader_of(corpus.format).read(source)):
                keys.append(key := key_of(settings, part.key))
                if not holds(key):
                    waiting[key] = partial(check_part, part, source, decided, hash_audio)
                if len(waiting) == _PARTS_AT_ONCE:
                    notice(f"Reading {corpus.path}, much of which is new or changed.")
                    cache.compute(waiting)
                    waiting.clear()
            cache.compute(waiting)
        results = [*map(cache.result, keys)]
        if not any(result["entries"] for result in results):
            _explain_nothing(source, any(result["rejections"] for result in results))
        return {"parts": keys, "notes": source.notes}, []

    check_corpus_path(corpus.path, output_dir)
    if not ((whole := cache.result(settings)) and all(map(holds, whole["parts"]))):
        cache.compute({settings: read})
    return SpeechScan(source, **cache.result(settings))


@contextmanager
def advising(corpus: SpeechCorpus) -> Iterator[None]:
    """If a corpus cannot be read in its format, say which format it looks like."""
    try:
        yield
    except UserError as error:
        if advice := format_advice(corpus.path, corpus.format):
            raise UserError(f"{advice}\n{error}") from error
        raise


def _explain_nothing(source: Source, has_rejections: bool) -> None:
    corpus = source.corpus
    if advice := format_advice(corpus.path, corpus.format):
        raise UserError(advice)
    if not has_rejections:
        raise UserError(f"{corpus.path} has no `{corpus.format}` records{_census(source)}.")


def _rename_namesakes(listed: list[Listed], names: list[tuple[str, str]], keys: list[str]) -> None:
    """An id depends on no other record, unless their names are the same.

    `keys` are in lower case, since names that differ only in case are one file on macOS.
    """
    uses = Counter(dict(zip(names, keys, strict=True)).values())
    for one, (id, long_id), key in zip(listed, names, keys, strict=False):
        if uses[key] > 1:
            one.source_id = long_id or id
            one.id = hashed_id(one.source_id)
            one.draw = draw_of(one.id)


def _census(source: Source) -> str:
    if not source.corpus.path.is_dir():
        return ""
    suffixes = {content_suffix(name) for _, names in source.walk() for name in names} - {""}
    only = f", only {', '.join(sorted(suffixes))} files" if suffixes else ""
    return f": it holds no audio with transcripts{only}"


def _file_and_line(rejection: Rejection) -> tuple[str, int]:
    file, _, line = rejection.source.rpartition(":")
    return (file, int(line)) if line.isdecimal() else (rejection.source, 0)

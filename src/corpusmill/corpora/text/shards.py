"""Cutting text corpora into shards that stay put when the text changes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, TypeVar

from corpusmill.config.corpora import SpeechCorpus, TextCorpus
from corpusmill.config.root import Config
from corpusmill.corpora.cache import ScanCache
from corpusmill.corpora.detect import detect_format
from corpusmill.corpora.files.walk import check_corpus_path
from corpusmill.corpora.speech.entries import Source
from corpusmill.corpora.speech.scan import SpeechScan, checked_text, list_entries, printable
from corpusmill.corpora.text.files import scan_text_files
from corpusmill.errors import UserError
from corpusmill.formats.audio.files import AUDIO_SUFFIXES
from corpusmill.formats.rejections import RecordError
from corpusmill.hashing import stable_fraction, stable_int
from corpusmill.records import Rejection, TextShard, TextSpan

T = TypeVar("T")

_FIRST_SHARD = "0" * 16
_MAX_OVERFILL = 1.4
_FILES_TO_NAME = 10


class _Said(NamedTuple):
    corpus: str
    speaker: str
    id: str
    text: str


def scan_text_corpora(
    config: Config, speech: dict[str, SpeechScan], cache: ScanCache
) -> dict[str, list[TextShard]]:
    """Each corpus's shards, in order. Cuts fall between documents if they can, else lines."""
    target_bytes = max(1, round(config.text.shard_mb * 1e6))
    shards: dict[str, list[TextShard]] = {}
    for name, corpus in config.text.corpora.items():
        parts: list[tuple[str, tuple[TextSpan, ...], tuple[str, ...]]]
        if corpus.path is None or corpus.format == "transcripts":
            said, rejections = _transcripts(name, corpus, config, speech, cache)
            parts = [(key, (), lines) for key, lines in _group_transcripts(said, target_bytes)]
        else:
            check_corpus_path(corpus.path, config.output_dir)
            spans, rejections = scan_text_files(
                corpus.path, corpus, target_bytes, cache, config.output_dir
            )
            _refuse_speech(corpus.path, spans, rejections)
            parts = [(key, run, ()) for key, run in _group_spans(corpus.path, spans, target_bytes)]
        account = tuple(map(printable, rejections))
        if not parts:
            reasons = "".join(f"\n  {r.source}: {r.detail}" for r in account[:_FILES_TO_NAME])
            raise UserError(f"Text corpus {name!r} has no `{corpus.format}` text.{reasons}")
        settings = (corpus.encoding, corpus.split_sentences)
        shards[name] = [
            TextShard(key, corpus.format, run, lines, *settings, () if index else account)
            for index, (key, run, lines) in enumerate(parts)
        ]
    return shards


def _refuse_speech(path: Path, spans: list[TextSpan], skipped: list[Rejection]) -> None:
    recordings = sum(rejection.source.lower().endswith(AUDIO_SUFFIXES) for rejection in skipped)
    if (not spans or 2 * recordings > len(spans)) and (found := detect_format(path)):
        raise UserError(
            f"{path} looks like a `{found}` speech corpus. For its text, set "
            "`format: transcripts`; for its speech, list it under speech.corpora."
        )


def _transcripts(
    name: str, corpus: TextCorpus, config: Config, speech: dict[str, SpeechScan], cache: ScanCache
) -> tuple[list[_Said], list[Rejection]]:
    chosen = [key for key in speech if _names(corpus.path, key, config.speech.corpora[key].path)]
    if chosen:
        kept = [(key, u) for key in chosen for u in speech[key].utterances if u.split == "train"]
        if not kept:
            raise UserError(
                f"text.corpora.{name}: nothing may be learned from the transcripts of "
                f"{', '.join(chosen)}, because none has the `split` train."
            )
        return [_Said(key, u.speaker, u.id, u.text) for key, u in kept], []
    if corpus.path is None:
        raise UserError(f"Text corpus {name!r} needs a `path`, as the config has no speech corpus.")
    check_corpus_path(corpus.path, config.output_dir)
    if (format := detect_format(corpus.path)) is None:
        raise UserError(
            f"{corpus.path} is not a speech corpus, which `format: transcripts` reads. For plain "
            "text, set `format: raw`."
        )
    outside = SpeechCorpus(path=corpus.path, format=format, encoding=corpus.encoding)
    entries, rejections = list_entries(Source(outside, cache, config.output_dir))
    utterances = (utterance for scan in speech.values() for utterance in scan.utterances)
    held_out = {(u.clip.path, u.clip.offset_s) for u in utterances if u.split != "train"}
    said = []
    for entry in (entry for entry in entries if (entry.audio, entry.offset_s) not in held_out):
        try:
            said.append(_Said("", entry.speaker, entry.id, checked_text(entry, corpus.encoding)))
        except RecordError as error:
            rejections.append(error.rejection(entry.id, entry.source))
    return said, rejections


def _names(path: Path | None, name: str, speech_path: Path) -> bool:
    """Whether a `transcripts` corpus's `path` means this speech corpus."""
    if path is None or path == speech_path:
        return True
    # The config made a name into a path, which may also be a folder that holds the corpus.
    return path.name == name and (not path.exists() or speech_path.is_relative_to(path))


def _group_transcripts(
    said: list[_Said], target_bytes: int
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """A speaker's transcripts, in the order of their ids, make one document."""
    pieces = []
    for _, group in groupby(sorted(said), key=lambda one: (one.corpus, one.speaker)):
        turns = list(group)
        for turn in turns:
            lines = (turn.text, "") if turn is turns[-1] else (turn.text,)
            pieces.append((f"{turn[:3]}", len(turn.text), lines))
    for name, run in _group(pieces, target_bytes):
        yield name, tuple(line for lines in run for line in lines)


def _group_spans(
    root: Path, spans: list[TextSpan], target_bytes: int
) -> Iterator[tuple[str, tuple[TextSpan, ...]]]:
    pieces = [(span.path[len(str(root)) :], span.end - span.start, span) for span in spans]
    return ((name, tuple(run)) for name, run in _group(pieces, target_bytes))


def _group(
    pieces: Sequence[tuple[str, int, T]], target_bytes: int
) -> Iterator[tuple[str, list[T]]]:
    """Name runs of (key, size, piece). A key's hash opens a run, so an edit moves few others."""
    runs: dict[str, list[T]] = {}
    uses: Counter[str] = Counter()
    name, filled = _FIRST_SHARD, 0
    for key, size, piece in pieces:
        uses[key] += 1
        is_chosen = stable_fraction("cut", key) < size / (2 * target_bytes)
        if runs and (is_chosen or filled + size > _MAX_OVERFILL * target_bytes):
            name, filled = f"{stable_int('shard', key, uses[key]):016x}", 0
        runs.setdefault(name, []).append(piece)
        filled += size
    return iter(runs.items())

"""Cutting text corpora into shards that stay put when the text changes."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from corpusmill.config.corpora import SpeechCorpus, TextCorpus
from corpusmill.config.root import Config
from corpusmill.corpora.detect import detect_format
from corpusmill.corpora.files.walk import check_corpus_path
from corpusmill.corpora.readers import reader_of
from corpusmill.corpora.speech.entries import Source, records_of
from corpusmill.corpora.speech.parts import printable
from corpusmill.corpora.speech.shards import FIRST_SHARD, SpeechShard
from corpusmill.corpora.speech.split_names import are_splits, implied_split, split_named
from corpusmill.corpora.speech.utterances import own_split, text_fault
from corpusmill.corpora.text.files import scan_text_files
from corpusmill.errors import UserError
from corpusmill.formats.audio.files import AUDIO_SUFFIXES
from corpusmill.formats.rejections import SKIPPED_FILE, RecordError
from corpusmill.hashing import stable_fraction, stable_int
from corpusmill.normalize import written_lines
from corpusmill.records import Rejection, TextShard, TextSpan, Utterance
from corpusmill.workflow.planning.cache import ScanCache

T = TypeVar("T")

_BYTES_PER_SECOND = 15  # Of speech, written down.
_MAX_OVERFILL = 1.4
_FILES_TO_NAME = 10


class _Said(NamedTuple):
    speaker: str
    id: str
    text: str


def scan_text_corpora(
    config: Config, speech: dict[str, list[SpeechShard]], cache: ScanCache
) -> dict[str, list[TextShard]]:
    """Each corpus's shards, in order. Cuts fall between documents if they can, else lines."""
    target_bytes = max(1, round(config.text.shard_mb * 1e6))
    reads_pages = bool(config.text.clean and config.text.clean.markup)
    shards: dict[str, list[TextShard]] = {}
    for name, corpus in config.text.corpora.items():
        parts: list[tuple[str, tuple[TextSpan, ...], tuple[str, ...]]]
        if corpus.format == "transcripts" and (own := _own_speech(name, corpus, config, speech)):
            shards[name] = [*_group_speech(own, corpus, target_bytes)]
            continue
        if corpus.path is None or corpus.format == "transcripts":
            said, rejections = _transcripts(name, corpus, config, speech, cache)
            parts = [(key, (), lines) for key, lines in _group_transcripts(said, target_bytes)]
        else:
            check_corpus_path(corpus.path, config.output_dir)
            spans, rejections = scan_text_files(
                corpus.path, corpus, target_bytes, cache, config.output_dir, reads_pages
            )
            _refuse_speech(corpus.path, spans, rejections)
            held = _held_out_files(corpus.path, {span.path for span in spans})
            rejections += (Rejection("", path, SKIPPED_FILE, held[path]) for path in sorted(held))
            spans = [span for span in spans if span.path not in held]
            parts = [(key, run, ()) for key, run in _group_spans(corpus.path, spans, target_bytes)]
        account = tuple(map(printable, rejections))
        if not parts:
            reasons = "".join(f"\n  {r.source}: {r.detail}" for r in account[:_FILES_TO_NAME])
            raise UserError(f"Text corpus {name!r} has no `{corpus.format}` text.{reasons}")
        settings: dict[str, Any] = corpus.model_dump(include={"encoding", "split_sentences"})
        shards[name] = [
            TextShard(
                key, corpus.format, run, lines, rejections=() if index else account, **settings
            )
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


def _held_out_files(root: Path, paths: set[str]) -> dict[str, str]:
    """With the reason. The first name below `root` that says a split counts, as for speech."""
    names = {path: Path(path).relative_to(root).parts for path in paths}
    splits = {path: next(filter(None, map(split_named, names[path])), None) for path in paths}
    apart = ("dev", "test") * are_splits({*splits.values()})
    why = "by its name, it is the corpus's `{}`; to learn from it, list it as a corpus of its own"
    return {path: why.format(split) for path, split in splits.items() if split in apart}


def speech_as_text(name: str, shards: list[SpeechShard], split_sentences: bool) -> TextShard:
    """A shard whose text a job gathers from these shards' transcripts."""
    speech, seconds = (
        tuple((s.corpus, s.name) for s in shards),
        sum(s.seconds["train"] for s in shards),
    )
    size = math.ceil(seconds * _BYTES_PER_SECOND)
    return TextShard(name, "transcripts", (), (), speech, size, split_sentences=split_sentences)


def _own_speech(
    name: str, corpus: TextCorpus, config: Config, speech: dict[str, list[SpeechShard]]
) -> list[SpeechShard]:
    """The shards with `train` in them, of the config's speech corpora that this one names."""
    chosen = [key for key in speech if _names(corpus.path, key, config.speech.corpora[key].path)]
    shards = [shard for key in sorted(chosen) for shard in speech[key] if "train" in shard.seconds]
    if chosen and not shards:
        raise UserError(
            f"text.corpora.{name}: nothing may be learned from the transcripts of "
            f"{', '.join(chosen)}, because none has the `split` train."
        )
    return shards


def _group_speech(
    shards: list[SpeechShard], corpus: TextCorpus, target_bytes: int
) -> Iterator[TextShard]:
    pieces = [
        (f"{s.corpus}/{s.name}", speech_as_text("", [s], False).size_bytes, s) for s in shards
    ]
    for name, run in _group(pieces, target_bytes):
        yield speech_as_text(name, run, corpus.split_sentences)


def _transcripts(
    name: str,
    corpus: TextCorpus,
    config: Config,
    speech: dict[str, list[SpeechShard]],
    cache: ScanCache,
) -> tuple[list[_Said], list[Rejection]]:
    """The `train` of a speech corpus that the config does not build, so it has no decisions."""
    if corpus.path is None:
        raise UserError(f"Text corpus {name!r} needs a `path`, as the config has no speech corpus.")
    check_corpus_path(corpus.path, config.output_dir)
    if (format := detect_format(corpus.path)) is None:
        raise UserError(
            f"{corpus.path} is not a speech corpus, which `format: transcripts` reads. For plain "
            "text, set `format: raw`."
        )
    outside = SpeechCorpus(path=corpus.path, format=format, encoding=corpus.encoding)
    held_out = {tuple(one) for s in chain(*speech.values()) for one in s.fact(cache, _held_out)}
    said, rejections, implied = [], [], set()
    for record in records_of(reader_of(format).read(Source(outside, cache, config.output_dir))):
        if isinstance(record, Rejection):
            rejections.append(record)
        elif fault := text_fault(record, outside):
            rejections.append(fault.rejection(record.id, record.source))
        elif (record.audio, record.offset_s) not in held_out:
            implied.add(named := implied_split(corpus.path, record.source, record.audio))
            with suppress(RecordError):  # An unknown split may be a held-out one.
                if own_split(record, outside) == "train":
                    said.append(
                        (named, _Said(record.speaker, record.id, written_lines(record.text)))
                    )
    apart = ("dev", "test") * are_splits(implied)
    return [one for named, one in said if named not in apart], rejections


def _held_out(utterances: list[Utterance]) -> list[tuple[str, float]]:
    return [(u.clip.path, u.clip.offset_s) for u in utterances if u.split != "train"]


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
    for _, group in groupby(sorted(said), key=lambda one: one.speaker):
        turns = list(group)
        for turn in turns:
            lines = (turn.text, "") if turn is turns[-1] else (turn.text,)
            pieces.append((f"{turn[:2]}", len(turn.text), lines))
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
    name, filled = FIRST_SHARD, 0
    for key, size, piece in pieces:
        uses[key] += 1
        is_chosen = stable_fraction("cut", key) < size / (2 * target_bytes)
        if runs and (is_chosen or filled + size > _MAX_OVERFILL * target_bytes):
            name, filled = f"{stable_int('shard', key, uses[key]):016x}", 0
        runs.setdefault(name, []).append(piece)
        filled += size
    return iter(runs.items())

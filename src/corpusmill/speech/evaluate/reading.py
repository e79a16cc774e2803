"""Reading word timings from words.jsonl, CTM files and TextGrids."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import regex
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from corpusmill.corpora.readers.textgrid import read_tiers
from corpusmill.errors import UserError
from corpusmill.files import files_under
from corpusmill.formats.rejections import RecordError
from corpusmill.speech.evaluate.scoring import Span, TimedFile

_WORD_TIER = regex.compile(r"(?:.+ - )?words?(?: \d+)?", regex.IGNORECASE)


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True)
class _Word:
    word: str
    start: float
    end: float


@dataclass(frozen=True)
class _Line:
    """The fields of words.jsonl that scoring needs."""

    id: str
    audio: str
    words: list[_Word]
    speaker: str = ""
    source_id: str | None = None
    recording: str | None = None


def read_timings(path: Path, tier: str | None = None) -> list[TimedFile]:
    """Read a words.jsonl, a CTM file, a TextGrid, a folder of one of those kinds, or a build.

    `tier` names the TextGrid tier with the words. By default it is `words`, or each
    `SPEAKER - words`, or else the only interval tier.
    """
    if not path.exists():
        raise UserError(f"There is no file or folder {path}.")
    built = [*path.glob("words.jsonl"), *sorted(path.glob("speech/*/words.jsonl"))]
    files = built or files_under(path)
    grids, ctms, lines = (
        [file for file in files if file.suffix.lower() == suffix]
        for suffix in (".textgrid", ".ctm", ".jsonl")
    )
    if grids:
        root = path if path.is_dir() else Path(path.absolute().anchor)
        return [_read_textgrid(file, root, tier) for file in grids]
    if ctms:
        return _read_ctms(ctms)
    if built or lines == [path]:
        return _read_jsonl(lines)
    raise UserError(f"{path} has no timings: give a words.jsonl, a .ctm file or TextGrids.")


def _read_textgrid(path: Path, root: Path, tier: str | None) -> TimedFile:
    try:
        tiers = read_tiers(path)
    except RecordError as error:
        cause = "it is neither UTF-8 nor UTF-16" if error.reason == "bad_encoding" else error
        raise UserError(f"Cannot read the TextGrid {path}: {cause}.") from None
    names = [name for name, _ in tiers]
    if tier is None:
        chosen = [name for name in names if _WORD_TIER.fullmatch(name) or len(tiers) == 1]
    else:
        chosen = [name for name in names if tier.casefold() in _tier_names(name)]
    if not chosen:
        raise UserError(
            f"{path} has no tier named {tier or 'words'!r}. Its interval tiers are "
            f"{', '.join(map(repr, names)) or 'none'}. Choose the reference's with --tier."
        )
    spans = [
        Span(label, start, end, name.rpartition(" - ")[0])
        for name, intervals in tiers
        if name in chosen
        for start, end, label in intervals
    ]
    return TimedFile(str(path.absolute().relative_to(root.absolute()).with_suffix("")), spans)


def _tier_names(name: str) -> tuple[str, str]:
    """With and without its speaker."""
    return name.casefold(), name.casefold().rpartition(" - ")[2]


def _read_ctms(paths: list[Path]) -> list[TimedFile]:
    spans = defaultdict(list)
    for path in paths:
        for number, line in _numbered_lines(path):
            if line.lstrip().startswith(";;"):
                continue
            try:
                name, span = _ctm_entry(line)
            except ValueError:
                raise UserError(
                    f"{path}:{number}: {line.strip()[:80]!r} is not a CTM line. Write the file's "
                    "name, channel, start, duration and word, with times in seconds like 1.25."
                ) from None
            spans[name].append(span)
    return [TimedFile(name, words) for name, words in spans.items()]


def _ctm_entry(line: str) -> tuple[str, Span]:
    name, channel, start, duration, word, *_ = line.split()
    start_s, duration_s = float(start), float(duration)
    if not (math.isfinite(start_s + duration_s) and duration_s >= 0):
        raise ValueError(line)
    return name, Span(word, start_s, start_s + duration_s, channel)


def _read_jsonl(paths: list[Path]) -> list[TimedFile]:
    adapter = TypeAdapter(_Line)
    spans: dict[str, list[Span]] = defaultdict(list)
    aliases = defaultdict(set)
    for path in paths:
        for number, text in _numbered_lines(path):
            try:
                line = adapter.validate_json(text)
            except ValidationError as error:
                fault = error.errors()[0]
                cause = " ".join([*map(str, fault["loc"]), fault["msg"]])
                raise UserError(f"{path}:{number} is not a line of words.jsonl: {cause}") from None
            spans[line.audio] += [Span(w.word, w.start, w.end, line.speaker) for w in line.words]
            aliases[line.audio].add(line.recording or line.id)
            if line.recording in (None, line.id):  # Else its id names a part of the file.
                aliases[line.audio].add(line.source_id or line.id)
    return [
        TimedFile(str(Path(audio).with_suffix("")), words, tuple(sorted(aliases[audio])))
        for audio, words in spans.items()
    ]


def _numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8. Save it again as UTF-8.") from None

"""Reading word timings from words.jsonl, CTM files, TextGrids and ELAN files."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from corpusmill.corpora.documents.choice import is_named
from corpusmill.corpora.documents.reading import ELAN, TEXTGRID, read_tiers
from corpusmill.corpora.documents.timings import timed_tiers, words_with_phones
from corpusmill.errors import UserError
from corpusmill.files import files_under
from corpusmill.formats.annotations.elan.media import origin_of
from corpusmill.formats.annotations.tiers import Interval, Tier
from corpusmill.formats.plain_text import as_text
from corpusmill.formats.rejections import RecordError
from corpusmill.speech.evaluate.scoring import Span, TimedFile


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True)
class _Phone:
    phone: str
    start: float
    end: float


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True)
class _Word:
    word: str
    start: float
    end: float
    phones: tuple[_Phone, ...] = ()

    def span(self, speaker: str) -> Span:
        phones = tuple(Span(phone.phone, phone.start, phone.end) for phone in self.phones)
        return Span(self.word, self.start, self.end, speaker, phones)


@dataclass(frozen=True)
class _WordsLine:
    """The fields of words.jsonl that scoring needs."""

    id: str
    audio: str
    words: list[_Word]
    speaker: str = ""
    source_id: str | None = None
    recording: str | None = None


def read_timings(path: Path, tier: str | None = None) -> list[TimedFile]:
    """Read a words.jsonl, a CTM, TextGrid or ELAN file, a folder of such files, or a build.

    `tier` names the tier with the words. By default it is `words`, or each `SPEAKER - words`, or
    else the only interval tier.
    """
    elans, grids, ctms, lines = _timed_files(path)
    if documents := {file.with_suffix(""): file for file in elans + grids}:
        root = path if path.is_dir() else Path(path.absolute().anchor)
        return [_read_document(file, root, tier) for file in documents.values()]
    if ctms:
        return _read_ctms(ctms)
    if lines:
        return _read_jsonl(lines)
    raise UserError(
        f"{path} has no timings: give a words.jsonl, a .ctm file, TextGrids or ELAN files."
    )


def has_timings(path: Path) -> bool:
    return any(_timed_files(path))


def _timed_files(path: Path) -> list[list[Path]]:
    """Its ELAN files, TextGrids, CTM files and words.jsonl files."""
    if not path.exists():
        raise UserError(f"There is no file or folder {path}.")
    built = built_words(path)
    files = built or files_under(path)
    found = [[f for f in files if f.suffix.lower() == one] for one in (ELAN, TEXTGRID, ".ctm")]
    return [*found, built]


def built_words(path: Path) -> list[Path]:
    """The words.jsonl of a build, or the file itself if it has such lines under any name."""
    if path.is_file() and path.suffix.lower() == ".jsonl":
        first = next((line for _, line in numbered_lines(path)), "")
        return [path] if '"text"' not in first or '"words"' in first else []
    return [*path.glob("words.jsonl"), *sorted(path.glob("speech/*/words.jsonl"))]


def _read_document(path: Path, root: Path, wanted: str | None) -> TimedFile:
    try:
        tiers, links = read_tiers(str(path))
    except (RecordError, UnicodeError) as error:
        cause = "it is neither UTF-8 nor UTF-16" if isinstance(error, UnicodeError) else error
        kind = "ELAN file" if path.suffix.lower() == ELAN else "TextGrid"
        raise UserError(f"Cannot read the {kind} {path}: {cause}.") from None
    origin_s = origin_of(path.with_suffix(".wav").name, links)
    timed = words_with_phones(tiers, _word_tiers(path, tiers, wanted))
    spans = [
        _span(word, speaker * (len(timed) > 1), origin_s, phones)
        for speaker, words in timed.items()
        for word, phones in words
    ]
    name = str(path.absolute().relative_to(root.absolute()).with_suffix(""))
    return TimedFile(name, spans, tuple(Path(link.name).stem for link in links if link.name))


def _span(one: Interval, speaker: str, origin_s: float, phones: Iterable[Interval] = ()) -> Span:
    inner = tuple(_span(phone, speaker, origin_s) for phone in phones)
    return Span(one.text, one.start_s + origin_s, one.end_s + origin_s, speaker, inner)


def _word_tiers(path: Path, tiers: list[Tier], wanted: str | None) -> list[Tier]:
    timed = [tier for tier in tiers if tier.is_timed]
    if wanted is None:
        chosen = timed_tiers(tiers, "words") or (timed if len(tiers) == 1 else [])
    else:
        names = ((tier, (tier.name, tier.name.rpartition(" - ")[2])) for tier in timed)
        chosen = [tier for tier, both in names if any(is_named(name, wanted) for name in both)]
    if not chosen:
        listed = ", ".join(repr(tier.name) for tier in timed) or "none"
        raise UserError(
            f"{path} has no tier named {wanted or 'words'!r}. Its tiers with times of their own "
            f"are {listed}. Choose the reference's with --tier."
        )
    return chosen


def _read_ctms(paths: list[Path]) -> list[TimedFile]:
    spans = defaultdict(list)
    for path in paths:
        for number, line in numbered_lines(path):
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
    adapter = TypeAdapter(_WordsLine)
    spans: dict[str, list[Span]] = defaultdict(list)
    aliases = defaultdict(set)
    for path in paths:
        for number, text in numbered_lines(path):
            try:
                line = adapter.validate_json(text)
            except ValidationError as error:
                fault = error.errors()[0]
                cause = " ".join([*map(str, fault["loc"]), fault["msg"]])
                raise UserError(f"{path}:{number} is not a line of words.jsonl: {cause}") from None
            spans[line.audio] += [word.span(line.speaker) for word in line.words]
            aliases[line.audio].add(line.recording or line.id)
            if line.recording in (None, line.id):  # Else its id names a part of the file.
                aliases[line.audio].add(line.source_id or line.id)
    return [
        TimedFile(str(Path(audio).with_suffix("")), words, tuple(sorted(aliases[audio])))
        for audio, words in spans.items()
    ]


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with as_text(path.open("rb"), "utf-8") as file:
            lines = (line.lstrip("\ufeff").replace("\x1a", "") for line in file)
            yield from ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8. Save it again as UTF-8.") from None

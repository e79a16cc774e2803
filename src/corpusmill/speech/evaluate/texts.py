"""Scoring recognised text against references, with or without times."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.config.speech.datasets import NormalizeSettings
from corpusmill.corpora.detect import detect_format
from corpusmill.corpora.readers import reader_of
from corpusmill.corpora.speech.entries import Entry, Source, records_of
from corpusmill.errors import UserError
from corpusmill.files import files_under
from corpusmill.speech.evaluate.error_rates import Comparison, error_rates
from corpusmill.speech.evaluate.reading import (
    built_words,
    has_timings,
    numbered_lines,
    read_timings,
)
from corpusmill.speech.evaluate.scoring import Span, TimedFile, pair_files
from corpusmill.speech.selection.said import said_in_text
from corpusmill.workflow.planning.cache import ScanCache


def score_texts(recognised: Path, reference: Path, tier: str | None = None) -> dict[str, Any]:
    """A reference with no recognised text counts as all left out, as a hard file must."""
    by_recording = has_timings(recognised) or has_timings(reference)
    heard, said = _read(recognised, by_recording), _read(reference, by_recording, tier)
    partners = pair_files(heard, said)
    comparisons = [
        Comparison(
            one.name,
            one.spans[0].speaker if one.spans else "",
            _text(one),
            _text(heard[partners[number]]) if number in partners else "",
        )
        for number, one in enumerate(said)
    ]
    paired = set(partners.values())
    return error_rates(comparisons) | {
        "missing_files": [one.name for number, one in enumerate(said) if number not in partners],
        "extra_files": [one.name for number, one in enumerate(heard) if number not in paired],
    }


def _text(file: TimedFile) -> str:
    written = " ".join(span.word for span in sorted(file.spans, key=lambda span: span.start_s))
    return said_in_text(written, NormalizeSettings())


def _read(path: Path, by_recording: bool, tier: str | None = None) -> list[TimedFile]:
    format = None if tier or built_words(path) else detect_format(path)
    if format:
        source = Source(SpeechCorpus(path=path.absolute(), format=format), ScanCache())
        records = records_of(reader_of(format).read(source))
        return _of_corpus(
            [r for r in records if isinstance(r, Entry) and not r.fault], by_recording
        )
    if has_timings(path):
        return read_timings(path, tier)
    if path.is_file():
        rows = (line.split(maxsplit=1) for _, line in numbered_lines(path))
        return [TimedFile(id, [Span(" ".join(text), 0, 0)]) for id, *text in rows]
    if files := [file for file in files_under(path) if file.suffix.lower() in (".txt", ".lab")]:
        return [
            TimedFile(
                str(file.relative_to(path).with_suffix("")),
                [Span(line, 0, 0, file.parent.name) for _, line in numbered_lines(file)],
            )
            for file in files
        ]
    raise UserError(f"{path} has no text: give a corpus, a folder of .txt files, or a build.")


def _of_corpus(entries: list[Entry], by_recording: bool) -> list[TimedFile]:
    """Timings are by audio file, so beside them a corpus's utterances are joined likewise."""
    groups = defaultdict(list)
    for entry in entries:
        is_joined = by_recording and not entry.cell
        groups[str(Path(entry.audio).with_suffix("")) if is_joined else entry.names[1]].append(
            entry
        )
    return [
        TimedFile(
            name,
            [Span(e.text, e.offset_s, 0, e.speaker or Path(e.audio).parent.name) for e in own],
            (own[0].id, str(Path(own[0].audio).with_suffix(""))) if len(own) == 1 else (),
        )
        for name, own in groups.items()
    ]

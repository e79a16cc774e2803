"""Finding what a build would reject, without building."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpusmill.config.root import Config
from corpusmill.corpora.cache import ScanCache
from corpusmill.corpora.decisions.applying import decisions_by_corpus
from corpusmill.corpora.speech.scan import SpeechScan, scan_speech
from corpusmill.corpora.speech.splits import assign_splits, describe_splits
from corpusmill.corpora.text.files import LINE_PATTERNS
from corpusmill.corpora.text.reading import read_sentences, read_span_lines
from corpusmill.corpora.text.shards import scan_text_corpora
from corpusmill.files import atomic
from corpusmill.formats.audio.decoding import load_clip
from corpusmill.formats.rejections import RecordError, check_rejected_share, write_rejections
from corpusmill.parallel import ordered_map
from corpusmill.records import Rejection, TextShard, Utterance

_EXAMPLES_PER_REASON = 20


@dataclass(frozen=True)
class Findings:
    section: str
    name: str
    kept: int
    summary: str
    rejections: list[Rejection]
    notes: Sequence[str] = ()


def check_corpora(
    config: Config, carving: Path, *, decode: bool = False, output: Path | None = None
) -> None:
    """Print each corpus's account, and raise `UserError` if a build would stop."""
    findings = []
    for found in _findings(config, carving, decode):
        print(*_report(found), sep="\n", flush=True)
        findings.append(found)
    if output:
        with atomic(output) as draft:
            write_rejections(draft, (row for found in findings for row in found.rejections))
    for found in findings:
        check_rejected_share(
            found.name, found.rejections, found.kept, config.max_rejected_share, output
        )


def _findings(config: Config, carving: Path, decode: bool) -> Iterator[Findings]:
    cache, scans, decisions = ScanCache(), {}, decisions_by_corpus(config.output_dir)
    for name, corpus in config.speech.corpora.items():
        scan = scan_speech(
            corpus, cache, config.output_dir, hash_audio=False, decisions=decisions[name]
        )
        notes = scan.notes
        if decode:
            scan = _decoded(scan, config.speech.features.sample_rate)
        if corpus.has_transcripts:
            scans[name] = scan
        minutes = sum(utterance.clip.expected_s for utterance in scan.utterances) / 60
        speakers = len({utterance.speaker for utterance in scan.utterances})
        summary = f"{len(scan.utterances):,} utterances kept"
        summary += f" ({minutes:,.1f} min, {speakers:,} speaker{'s' * (speakers != 1)})"
        yield Findings("Speech", name, len(scan.utterances), summary, scan.rejections, notes)
    if all(scan.utterances for scan in scans.values()):
        carved, warnings = assign_splits(config, scans, carving)
        for note in describe_splits(scans.values(), carved) + warnings:
            print(note)
    for name, shards in scan_text_corpora(config, scans, cache).items():
        kept, rejections = 0, []
        for shard in shards:
            for item in _text_records(shard):
                if isinstance(item, Rejection):
                    rejections.append(item)
                elif item:
                    kept += 1
        unit = "word lines" if shards[0].format == "conllu" else "sentences"
        yield Findings("Text", name, kept, f"{kept:,} {unit} kept", rejections)


def _decoded(scan: SpeechScan, sample_rate: int) -> SpeechScan:
    def attempt(utterance: Utterance) -> Utterance | Rejection:
        try:
            load_clip(utterance.clip, sample_rate)
        except RecordError as error:
            return error.rejection(utterance.source_id, utterance.source)
        return utterance

    results = list(ordered_map(attempt, scan.utterances, os.cpu_count() or 1))
    return SpeechScan(
        [result for result in results if isinstance(result, Utterance)],
        scan.rejections + [result for result in results if isinstance(result, Rejection)],
    )


def _text_records(shard: TextShard) -> Iterator[str | Rejection]:
    """Annotated text is checked for the shape of its lines, and not parsed."""
    if shard.format not in ("conllu", "parsed"):
        yield from read_sentences(shard)
        return
    yield from shard.rejections
    pattern = LINE_PATTERNS["conllu" if shard.format == "conllu" else "parsed"]
    for span in shard.spans:
        for number, line in read_span_lines(span, shard.encoding):
            if isinstance(line, Rejection) or pattern.match(line):
                yield line
            elif line.strip() and not (shard.format == "conllu" and line.startswith("#")):
                detail = f"the line is not in the `{shard.format}` format"
                yield Rejection("", f"{span.path}:{number}", "malformed_line", detail)


def _report(found: Findings) -> Iterator[str]:
    rejected = len(found.rejections)
    yield f"{found.section} corpus {found.name}: {found.summary}, {rejected:,} rejected"
    yield from (f"  {note}" for note in found.notes)
    for reason, count in Counter(row.reason for row in found.rejections).most_common():
        yield f"  {reason}: {count:,}"
        rows = [row for row in found.rejections if row.reason == reason]
        for row in rows[:_EXAMPLES_PER_REASON]:
            line = f"{row.source}{f' ({row.id})' if row.id else ''}: {row.detail}"
            yield f"    {line if line.isprintable() else repr(line)[1:-1]}"
        if count > _EXAMPLES_PER_REASON:
            yield f"    and {count - _EXAMPLES_PER_REASON:,} more, which --output lists"

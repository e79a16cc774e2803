"""Finding what a build would reject, without building."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.config.root import Config
from corpusmill.corpora.decisions.applying import apply_decisions
from corpusmill.corpora.decisions.pairing import divide_and_pair
from corpusmill.corpora.speech.books import likely_book, read_book
from corpusmill.corpora.speech.division import ShardedCorpus
from corpusmill.corpora.text.files import LINE_PATTERNS
from corpusmill.corpora.text.reading import read_sentences, read_span_lines
from corpusmill.corpora.text.shards import scan_text_corpora
from corpusmill.corpora.text.treebank import read_treebank
from corpusmill.files import atomic
from corpusmill.formats.audio.decoding import load_clip
from corpusmill.formats.decisions import Decision
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.formats.rejections import RecordError, check_rejected_share, write_rejections
from corpusmill.formats.transcripts import Resolution
from corpusmill.records import Rejection, TextShard, Utterance
from corpusmill.runtime.parallel import ordered_map
from corpusmill.wording import count
from corpusmill.workflow.planning.cache import ScanCache

_EXAMPLES_PER_REASON = 20

_Spoken = dict[tuple[str, str], list[str]]
"""The transcripts of `train`, by corpus and shard."""


@dataclass(frozen=True)
class Account:
    section: str
    name: str
    kept: int
    summary: str
    rejections: list[Rejection]
    notes: Sequence[str] = ()


def check_corpora(config: Config, *, decode: bool = False, output: Path | None = None) -> None:
    """Print each corpus's account, and raise `UserError` if a build would stop."""
    findings = []
    for found in _findings(config, decode):
        print(*_report(found), sep="\n", flush=True)
        findings.append(found)
    if output:
        with atomic(output) as draft:
            write_rejections(draft, (row for found in findings for row in found.rejections))
    for found in findings:
        check_rejected_share(
            found.name, found.rejections, found.kept, config.max_rejected_share, output
        )


def _findings(config: Config, decode: bool) -> Iterator[Account]:
    division, decisions = divide_and_pair(config, cache := ScanCache(), hash_audio=False)
    spoken: _Spoken = {}
    for name, corpus in division.corpora.items():
        settings = config.speech.corpora[name]
        finds_text = bool(settings.book or config.speech.transcribe.model)
        rate = config.speech.features.sample_rate if decode else None
        check = partial(_checked, decisions[name].by_utterance, finds_text, rate)
        found = _speech_account(name, corpus, check, (os.cpu_count() or 1) if decode else 1, spoken)
        yield replace(found, notes=[*corpus.notes, *_of_book(settings)])
    for note in division.notes:
        print(note)
    corpora = config.speech.corpora
    speech = {n: c.shards for n, c in division.corpora.items() if corpora[n].has_transcripts}
    for name, shards in scan_text_corpora(config, speech, cache).items():
        yield _text_account(name, shards, spoken)


def _speech_account(
    name: str,
    corpus: ShardedCorpus,
    check: Callable[[Utterance], Utterance | Rejection],
    threads: int,
    spoken: _Spoken,
) -> Account:
    rejections, kept = [*corpus.rejections], list[tuple[str, float]]()
    for shard in corpus.shards:
        results = [*ordered_map(check, [u for u in shard.load() if not u.is_gap], threads)]
        rejections += (result for result in results if isinstance(result, Rejection))
        usable = [result for result in results if isinstance(result, Utterance)]
        kept += ((u.speaker, u.clip.expected_s) for u in usable)
        spoken[name, shard.name] = [u.text for u in usable if u.split == "train"]
    minutes, speakers = sum(s for _, s in kept) / 60, len({speaker for speaker, _ in kept})
    summary = f"{len(kept):,} utterances kept ({minutes:,.1f} min, {count(speakers, 'speaker')})"
    return Account("Speech", name, len(kept), summary, rejections)


def _text_account(name: str, shards: list[TextShard], spoken: _Spoken) -> Account:
    sentences, rejections = 0, []
    for planned in shards:
        lines = (*planned.lines, *(line for key in planned.speech for line in spoken[key]))
        for item in _text_records(replace(planned, lines=lines)):
            if isinstance(item, Rejection):
                rejections.append(item)
            elif item:
                sentences += 1
    return Account("Text", name, sentences, f"{sentences:,} sentences kept", rejections)


def _of_book(corpus: SpeechCorpus) -> Iterator[str]:
    if corpus.book:
        words = count(len(read_book(corpus.book, corpus.encoding).split()), "word")
        yield f"Its book has {words}. Only a build can tell which recordings are in it."
    elif corpus.format == "folder" and (book := likely_book(corpus.path)):
        yield f"If its recordings are read from {book.name}, give the corpus `book: {book}`."


def _checked(
    decisions: dict[str, list[Decision]],
    finds_text: bool,
    sample_rate: int | None,
    utterance: Utterance,
) -> Utterance | Rejection:
    """With a `sample_rate`, its audio is decoded too."""
    if finds_text and utterance.lacks_text:
        utterance = replace(utterance, fault=None)
    utterance, _ = apply_decisions(
        utterance, decisions.get(utterance.id, ()), found := Resolution()
    )
    if found.rejections:
        return replace(found.rejections[0], id=utterance.source_id, source=utterance.source)
    try:
        _check_length(utterance)
        if sample_rate:
            load_clip(utterance.clip, sample_rate)
    except RecordError as error:
        return error.rejection(utterance.source_id, utterance.source)
    return utterance


def _check_length(utterance: Utterance) -> None:
    """Find a text with more words than frames, such as a book. A command's length is a guess."""
    words, seconds = len(utterance.text.split()), utterance.clip.expected_s
    if 1 <= seconds < words * FRAME_SHIFT_S and not utterance.clip.is_command:
        detail = f"it has {words:,} words, and the audio lasts {seconds:.2f} s"
        raise RecordError("transcript_too_long", detail)


def _text_records(shard: TextShard) -> Iterator[object]:
    """Parsed text is checked only for the shape of its lines. A treebank logs its own warnings."""
    if shard.format != "parsed":
        yield from read_treebank(shard) if shard.format == "conllu" else read_sentences(shard)
        return
    yield from shard.rejections
    for span in shard.spans:
        for number, line in read_span_lines(span, shard.encoding):
            if isinstance(line, Rejection) or LINE_PATTERNS["parsed"].match(line):
                yield line
            elif line.strip():
                detail = "the line is not in the `parsed` format"
                yield Rejection("", f"{span.path}:{number}", "malformed_line", detail)


def _report(found: Account) -> Iterator[str]:
    rejected = len(found.rejections)
    yield f"{found.section} corpus {found.name}: {found.summary}, {rejected:,} rejected"
    yield from (f"  {note}" for note in found.notes)
    for reason, number in Counter(row.reason for row in found.rejections).most_common():
        yield f"  {reason}: {number:,}"
        rows = [row for row in found.rejections if row.reason == reason]
        for row in rows[:_EXAMPLES_PER_REASON]:
            line = f"{row.source}{f' ({row.id})' if row.id else ''}: {row.detail}"
            yield f"    {line if line.isprintable() else repr(line)[1:-1]}"
        if number > _EXAMPLES_PER_REASON:
            yield f"    and {number - _EXAMPLES_PER_REASON:,} more, which --output lists"

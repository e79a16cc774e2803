"""Listing a speech corpus's records, and which of them are usable."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.corpora.cache import ScanCache
from corpusmill.corpora.decisions.applying import Decided, Review
from corpusmill.corpora.detect import format_advice
from corpusmill.corpora.documents.turns import Document
from corpusmill.corpora.files.lines import check_decoded, content_suffix
from corpusmill.corpora.files.walk import check_corpus_path
from corpusmill.corpora.limits import MAX_UTTERANCE_WORDS
from corpusmill.corpora.readers import reader_of
from corpusmill.corpora.speech.clips import ClipMaker
from corpusmill.corpora.speech.entries import Entry, Source
from corpusmill.corpora.speech.ids import hashed_id, safe_id
from corpusmill.corpora.speech.split_names import split_named
from corpusmill.errors import UserError
from corpusmill.formats.decisions import Decision
from corpusmill.formats.rejections import RecordError
from corpusmill.normalize import written_lines, written_words
from corpusmill.records import Rejection, Split, Utterance, Verdicts


@dataclass(frozen=True)
class SpeechScan:
    utterances: list[Utterance]
    rejections: list[Rejection]
    decided: Decided | None = None
    verdicts: Verdicts = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    documents: dict[str, Document] = field(default_factory=dict)


def scan_speech(
    corpus: SpeechCorpus,
    cache: ScanCache,
    output_dir: Path | None = None,
    *,
    hash_audio: bool = True,
    decisions: Sequence[Decision] = (),
) -> SpeechScan:
    """Every record of a corpus becomes an utterance or a rejection."""
    source = Source(corpus, cache, output_dir)
    review = Review(source, decisions)
    entries, rejections = review.retyped(*list_entries(source))
    clips = ClipMaker(source, entries, hash_audio=hash_audio)
    names = _Names(entries)
    kept: dict[str, Utterance] = {}
    for entry in review.undropped(entries):
        try:
            text = checked_text(entry, corpus.encoding, corpus.has_transcripts)
            id, source_id = names.of(entry)
            if id in kept:
                raise RecordError("duplicate_id", f"{kept[id].source} has the same id")
            clip, split = clips.clip(id, entry), _split_of(entry, corpus)
        except RecordError as error:
            rejections.append(error.rejection(entry.id, entry.source))
            continue
        speaker = entry.speaker or entry.audio.rsplit("/", 2)[-2]
        kept[id] = Utterance(
            id, source_id, entry.source, speaker, text, clip, entry.token_alignment, _lines(entry)
        )
        kept[id].voices, kept[id].split = entry.voices, split
    rejections = sorted(map(printable, rejections + review.drops), key=_file_and_line)
    utterances = list(kept.values())
    verdicts = review.verdicts(utterances)
    source.notes.extend(_unused_splits(entries, corpus))
    return SpeechScan(
        utterances, rejections, review.decided, verdicts, source.notes, source.documents
    )


def list_entries(source: Source) -> tuple[list[Entry], list[Rejection]]:
    """Read a corpus in its format. If nothing comes of it, say which format it looks like."""
    corpus = source.corpus
    check_corpus_path(corpus.path, source.output_dir)
    try:
        records = list(reader_of(corpus.format).read(source))
    except UserError as error:
        if advice := format_advice(corpus.path, corpus.format):
            raise UserError(f"{advice}\n{error}") from error
        raise
    entries = [record for record in records if isinstance(record, Entry)]
    if not entries and (advice := format_advice(corpus.path, corpus.format)):
        raise UserError(advice)
    if not records:
        raise UserError(f"{corpus.path} has no `{corpus.format}` records{_census(source)}.")
    return entries, [record for record in records if isinstance(record, Rejection)]


def checked_text(entry: Entry, encoding: str, is_required: bool = True) -> str:
    """The entry's words with single spaces between them, or `RecordError`."""
    check_decoded(f"{entry.id}{entry.speaker}{entry.text}{entry.audio}", entry.source, encoding)
    words = written_words(entry.text)
    if not words and is_required:
        raise RecordError("empty_transcript", "the transcript has no words")
    if len(words) > MAX_UTTERANCE_WORDS:
        detail = f"it has {len(words):,} words, and the limit is {MAX_UTTERANCE_WORDS:,}"
        raise RecordError("transcript_too_long", detail)
    return " ".join(words)


def _split_of(entry: Entry, corpus: SpeechCorpus) -> Split:
    if not (corpus.columns.split and entry.listed_split):
        return entry.split
    if split := split_named(entry.listed_split):
        return split
    detail = f"the split is {entry.listed_split!r}, and not train, dev or test"
    raise RecordError("malformed_line", detail)


def _unused_splits(entries: list[Entry], corpus: SpeechCorpus) -> Iterator[str]:
    """The column is not obeyed unasked, since that would take examples out of egs.scp."""
    listed = (split_named(e.listed_split) for e in entries if e.listed_split and e.split == "train")
    if not (corpus.columns.split or corpus.split) and {"dev", "test"} & set(listed):
        yield (
            "Warning: its `split` column is not used, so its test data may be trained on. To use "
            "it, give the corpus `columns: {split: split}`."
        )


def _lines(entry: Entry) -> str | None:
    if ":" not in entry.text and "：" not in entry.text:
        return None
    return written_lines(entry.text)


def printable(rejection: Rejection) -> Rejection:
    """With undecoded bytes spelled out, so that it can be written as UTF-8."""
    fields = (field.encode(errors="backslashreplace").decode() for field in astuple(rejection))
    return Rejection(*(field.replace("\0", r"\0") for field in fields))


class _Names:
    """Gives each entry an id that depends on no other entry, unless their names are the same."""

    def __init__(self, entries: list[Entry]) -> None:
        # Names that differ only in case are one file on macOS and Windows.
        first: dict[str, Entry] = {}
        self._shared: set[str] = set()
        for entry in entries:
            other = first.setdefault(entry.id.lower(), entry)
            if other.id != entry.id or other.long_id != entry.long_id:
                self._shared.add(entry.id.lower())

    def of(self, entry: Entry) -> tuple[str, str]:
        """The id, and the source id that leads back to the entry."""
        if entry.id.lower() not in self._shared:
            return safe_id(entry.id), entry.id
        name = entry.long_id or entry.id
        return hashed_id(name), name


def _census(source: Source) -> str:
    if not source.corpus.path.is_dir():
        return ""
    suffixes = {content_suffix(name) for _, names in source.walk() for name in names} - {""}
    only = f", only {', '.join(sorted(suffixes))} files" if suffixes else ""
    return f": it holds no audio with transcripts{only}"


def _file_and_line(rejection: Rejection) -> tuple[str, int]:
    file, _, line = rejection.source.rpartition(":")
    return (file, int(line)) if line.isdecimal() else (rejection.source, 0)

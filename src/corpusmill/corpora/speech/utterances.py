"""From an entry to an utterance, with its text, its clip and its split checked."""

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.corpora.files.lines import check_decoded
from corpusmill.corpora.limits import MAX_UTTERANCE_WORDS
from corpusmill.corpora.speech.clips import ClipMaker
from corpusmill.corpora.speech.entries import Entry
from corpusmill.corpora.speech.ids import safe_id
from corpusmill.corpora.speech.paragraphs import paragraph_starts
from corpusmill.corpora.speech.split_names import split_named
from corpusmill.formats.rejections import RecordError
from corpusmill.normalize import composed, written_lines, written_words
from corpusmill.records import Split, Utterance


def text_fault(entry: Entry, corpus: SpeechCorpus) -> RecordError | None:
    """Why its transcript cannot be used, if it cannot."""
    try:
        check_decoded(
            f"{entry.id}{entry.speaker}{entry.text}{entry.audio}", entry.source, corpus.encoding
        )
    except RecordError as error:
        return error
    fault = entry.fault or (length_fault(entry.text) if corpus.has_transcripts else None)
    return RecordError(*fault) if fault else None


def length_fault(text: str) -> tuple[str, str] | None:
    if (words := len(written_words(text))) > MAX_UTTERANCE_WORDS:
        detail = f"it has {words:,} words, and the limit is {MAX_UTTERANCE_WORDS:,}"
        return "transcript_too_long", detail
    return None if words else ("empty_transcript", "the transcript has no words")


def checked_utterance(
    entry: Entry, fault: RecordError | None, clips: ClipMaker, corpus: SpeechCorpus
) -> Utterance:
    if fault:  # Retyping mends the text, but not a name.
        check_decoded(f"{entry.id}{entry.speaker}{entry.audio}", entry.source, corpus.encoding)
    id, text = safe_id(entry.id), "" if fault and fault.reason == "bad_encoding" else entry.text
    return Utterance(
        id=id,
        source_id=entry.id,
        source=entry.source,
        speaker=composed(entry.speaker.strip() or entry.audio.rsplit("/", 2)[-2]),
        text=written_lines(text),
        clip=clips.clip(id, entry),
        token_alignment=entry.token_alignment,
        split=own_split(entry, corpus),
        voices=tuple((word, composed(name)) for word, name in entry.voices),
        cues=entry.cues,
        names=entry.names,
        fault=(fault.reason, str(fault)) if fault else None,
        document=entry.document,
        metadata=entry.metadata,
        paragraphs=paragraph_starts(text),
    )


def own_split(entry: Entry, corpus: SpeechCorpus) -> Split:
    if corpus.split or not entry.listed_split:
        inner = entry.source.removeprefix(str(corpus.path)).lower()
        return "test" if inner.startswith("/test/") else entry.split
    if split := split_named(entry.listed_split):
        return split
    raise RecordError(
        "malformed_line",
        f"the split is {entry.listed_split!r}, and not train, dev or test. To ignore that column, "
        "give the corpus a `split`",
    )

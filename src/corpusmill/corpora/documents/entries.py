"""The records of a recording that has a document."""

from collections.abc import Iterator
from dataclasses import replace

from corpusmill.corpora.documents.channels import own_channels
from corpusmill.corpora.documents.cues import turn_of_all
from corpusmill.corpora.documents.lag import lag_of
from corpusmill.corpora.documents.reading import SUBTITLE_SUFFIXES, TIER_SUFFIXES
from corpusmill.corpora.documents.turns import Reading, Turn, only_speaker
from corpusmill.corpora.speech.entries import Entry, Source
from corpusmill.corpora.speech.pauses import gaps
from corpusmill.formats.annotations.elan.media import origin_of
from corpusmill.formats.annotations.subtitles import read_subtitles
from corpusmill.records import UNIDENTIFIED, Document


def document_entries(whole: Entry, reading: Reading, source: Source) -> Iterator[Entry]:
    """One for each turn and, if a model can transcribe them, for the gaps between tiers' turns."""
    document = Document(whole.source, reading.digest, source.corpus.encoding)
    has_tiers = document.suffix in TIER_SUFFIXES
    if not reading.turns:
        yield replace(whole, document=document if has_tiers else None)
        return
    whole, origin_s = replace(whole, document=document), origin_of(whole.audio, reading.links)
    turns = reading.turns
    if document.suffix in SUBTITLE_SUFFIXES and lag_of(whole.audio, reading.spans, source.cache):
        turns = [turn_of_all(read_subtitles(document.path, document.encoding).cues)]
    entries = [_entry(whole, turn, origin_s, len(turns) > 1) for turn in turns]
    if has_tiers and only_speaker(turns) == UNIDENTIFIED:
        # A tier that names nobody may hold any of the others' speech, and not the folder's.
        for entry, turn in zip(entries, turns, strict=True):
            entry.speaker = turn.speaker or UNIDENTIFIED
    channels = own_channels(entries, source.cache) if source.corpus.channel == "mix" else {}
    yield from (replace(entry, channel=channels.get(entry.speaker)) for entry in entries)
    is_timed = all(turn.end_s is not None for turn in reading.turns)
    if source.recognises and has_tiers and is_timed and not source.corpus.book:
        # Audio from before an ELAN file's clock starts has no place on its tiers.
        spans = [(0.0, origin_s), *((a + origin_s, b + origin_s) for a, b in reading.spans)]
        yield from gaps(_named(whole, "-gap", only_speaker(reading.turns)), spans, source.cache)


def _entry(whole: Entry, turn: Turn, origin_s: float, has_others: bool) -> Entry:
    suffix = f"-{turn.speaker}" * bool(turn.speaker) + f"-{turn.start_s * 1000:08.0f}"
    entry = _named(whole, suffix * has_others, turn.speaker)
    entry.text, entry.voices, entry.cues = turn.text, turn.voices, turn.cues
    entry.margin_s = turn.margin_s
    if turn.start_s or turn.end_s is not None:
        entry.offset_s = round(turn.start_s + origin_s, 9)
    if turn.end_s is not None:
        entry.duration_s = round(turn.end_s - turn.start_s, 9)
    return entry


def _named(whole: Entry, suffix: str, speaker: str) -> Entry:
    return replace(
        whole,
        id=whole.id + suffix,
        long_id=whole.long_id + suffix,
        speaker=speaker or whole.speaker,
    )

"""Reading a document of any of the formats."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from corpusmill.corpora.documents.chat import turns_of_chat
from corpusmill.corpora.documents.choice import Fitting, choose_tiers, unconfirmed
from corpusmill.corpora.documents.content import without_placeholders
from corpusmill.corpora.documents.cues import turns_of_cues
from corpusmill.corpora.documents.roles import role_of, speaker_of
from corpusmill.corpora.documents.turns import Reading, Turn, only_speaker
from corpusmill.corpora.limits import MAX_DOCUMENT_MB
from corpusmill.formats.annotations.chat import read_chat
from corpusmill.formats.annotations.elan.media import Link, media_links
from corpusmill.formats.annotations.elan.reading import elan_tiers, read_elan
from corpusmill.formats.annotations.subtitles import read_subtitles
from corpusmill.formats.annotations.suggestions import Timeline, retyped_in
from corpusmill.formats.annotations.textgrid import read_textgrid
from corpusmill.formats.annotations.tiers import Tier, TierName
from corpusmill.formats.rejections import RecordError
from corpusmill.hashing import file_digest

TEXTGRID, ELAN = TIER_SUFFIXES = (".textgrid", ".eaf")
SUBTITLE_SUFFIXES = (".vtt", ".srt")
CHAT = ".cha"
DOCUMENT_SUFFIXES = (*TIER_SUFFIXES, *SUBTITLE_SUFFIXES, CHAT)


def read_document(
    path: str, encoding: str, wanted: Sequence[str] | None, heard: Fitting
) -> Reading:
    """Raises `RecordError`, or `UnicodeError`."""
    if path.lower().endswith(SUBTITLE_SUFFIXES):
        _check_size(path)
        cues = read_subtitles(path, encoding).cues
        spans = sorted((cue.start_s, cue.end_s) for cue in cues if cue.payload)
        return Reading(file_digest(path), [*turns_of_cues(cues)], [], [], [], spans=spans)
    if path.lower().endswith(CHAT):
        _check_size(path)
        chat = read_chat(path, encoding)
        links = [Link(f"{chat.media}.wav", "")] if chat.media else []
        return Reading(file_digest(path), [*turns_of_chat(chat.lines)], links, [], [])
    return _read_tier_file(path, encoding, wanted, heard)


def _read_tier_file(
    path: str, encoding: str, wanted: Sequence[str] | None, heard: Fitting
) -> Reading:
    tiers, links = read_tiers(path, encoding)
    tiers = [*map(without_placeholders, tiers)]
    chosen = choose_tiers(tiers, wanted, heard)
    turns = [turn for tier in chosen for turn in _turns_of(tier, speaker_of(tier, tiers))]
    transcribed = [one for tier in chosen + _passed_over(tiers, wanted) for one in tier.intervals]
    own, speaker = Timeline(transcribed), only_speaker(turns)
    retyped = [one.interval for one in retyped_in(tiers) if not own.covers(*one[:2])]
    return Reading(
        digest=file_digest(path),
        turns=turns + [Turn(speaker, *one) for one in retyped if one.text],
        links=links,
        tiers=[tier.name for tier in tiers if tier.intervals and not tier.is_ours],
        chosen=[tier.name for tier in chosen],
        has_word_times=any(tier.is_ours and tier.intervals for tier in tiers),
        spans=sorted(one[:2] for one in transcribed + retyped),
        unconfirmed=[] if wanted else [*unconfirmed(chosen, tiers, heard)],
    )


def _turns_of(tier: Tier, speaker: str) -> Iterator[Turn]:
    """An interval is an utterance, and a tier of words is one utterance of the whole recording."""
    intervals, name = tier.intervals, TierName.parse(tier.name)
    if not (tier.is_timed and role_of(tier) == "words" and tier.has_single_words):
        for (start_s, end_s), parts in groupby(intervals, key=lambda one: one[:2]):
            yield Turn(speaker, start_s, end_s, " ".join(part.text for part in parts))
        return
    text = " ".join(interval.text for interval in intervals)
    if name and name.lane > 1:
        yield Turn(speaker, intervals[0].start_s, intervals[-1].end_s, text)
    else:
        yield Turn(speaker, 0.0, None, text)


def _passed_over(tiers: list[Tier], wanted: Sequence[str] | None) -> list[Tier]:
    """A speaker whom `tiers` leaves out is transcribed all the same."""
    with suppress(RecordError):
        return choose_tiers(tiers, None, {}) if wanted else []
    return []


def read_tiers(path: str, encoding: str = "utf-8") -> tuple[list[Tier], list[Link]]:
    """Of an ELAN file or a TextGrid, with the media that it links to."""
    _check_size(path)
    if not path.lower().endswith(ELAN):
        return read_textgrid(path, encoding).tiers(), []
    root = read_elan(path)
    return elan_tiers(root), media_links(root)


def _check_size(path: str) -> None:
    if Path(path).stat().st_size > MAX_DOCUMENT_MB * 1e6:
        raise RecordError("transcript_too_long", f"the file has over {MAX_DOCUMENT_MB} MB")

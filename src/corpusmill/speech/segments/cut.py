"""Turning one shard's alignments into pieces."""

import logging
import shutil
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from corpusmill.config.segments import SegmentSettings
from corpusmill.files import write_records
from corpusmill.formats.alignments import (
    Alignment,
    Seed,
    Tokens,
    Word,
    read_alignments,
    read_seeds,
)
from corpusmill.formats.decisions import letters_of, occurrences
from corpusmill.formats.features import FRAME_SHIFT_S, FeatureEntry, FeatureShard
from corpusmill.formats.rejections import read_rejections, write_rejections
from corpusmill.formats.transcripts import Resolution, read_resolution, read_transcripts
from corpusmill.records import Clip, Rejection
from corpusmill.speech.segments.clock import Clock
from corpusmill.speech.segments.parts import Part, parts_of
from corpusmill.speech.segments.pieces import (
    Piece,
    TimedEvent,
    marked,
    write_pieces,
)
from corpusmill.speech.segments.sources import source_of
from corpusmill.speech.segments.verdicts import Sieve
from corpusmill.speech.segments.voices import by_voice

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Aligned:
    """All that the stages know of one utterance."""

    clip: Clip
    speaker: str
    source_id: str
    entry: FeatureEntry
    alignment: Alignment
    tokens: Tokens
    cuts: set[int]


def cut_pieces(
    clips: list[Clip],
    source_ids: list[str],
    transcripts: Path,
    resolution: Path,
    audio_root: Path,
    features: Path,
    alignments: Path,
    output: Path,
    seeds: Path | None = None,
    segments: SegmentSettings | None = None,
) -> None:
    """Write a shard of pieces. Where a method seeded the HMM, the tokens are that method's."""
    rows = zip(clips, read_transcripts(transcripts), source_ids, strict=True)
    listed, resolved = {row[0].id: row for row in rows}, read_resolution([resolution])
    shard = FeatureShard(features)
    archive = shard.archive.relative_to(features.parent)
    seeded = {seed.id: seed for seed in read_seeds(seeds)} if seeds else {}
    sieve = Sieve(resolved.verdicts)

    def pieces(arrays: h5py.File) -> Iterator[Piece]:
        for alignment in read_alignments(alignments):
            if seeds and alignment.id not in seeded:
                continue  # The seeding method rejected it.
            clip, transcript, source_id = listed[alignment.id]
            tokens = seeded[clip.id].tokens if seeds else alignment.tokens
            if seeds:
                alignment = _with_guesses_of(seeded[clip.id], alignment)
            entry = shard.entries[clip.id]
            alignment = by_voice(alignment, transcript.voices, entry.duration_s)
            cuts = sieve.cuts(alignment)
            aligned = _Aligned(clip, transcript.speaker, source_id, entry, alignment, tokens, cuts)
            for piece, ids in _split(aligned, segments or SegmentSettings(), archive, audio_root):
                if sifted := sieve.sift(piece):
                    arrays.create_dataset(piece.id, data=ids, track_times=False)
                    yield sifted

    output.mkdir()
    image = BytesIO()  # HDF5 crashes where it cannot write a file, as on a full disk.
    with h5py.File(image, "w") as arrays:
        places = write_pieces(output, pieces(arrays))
    (output / "token_alignment.h5").write_bytes(image.getbuffer())
    shutil.copyfile((seeds or alignments) / "tokens.txt", output / "tokens.txt")
    rejections = _first_rejections(resolved, [*filter(None, (features, seeds, alignments))])
    write_rejections(output / "rejected.tsv", rejections + sieve.rejections)
    write_records(output / "dropped.jsonl", sieve.dropped)
    kept = {place.utterance for place in places} | sieve.utterances
    if unaccounted := listed.keys() ^ kept ^ {rejection.id for rejection in rejections}:
        raise RuntimeError(f"Not either kept or rejected: {sorted(unaccounted)}")
    log.info("Kept %d utterances as %d pieces; rejected %d.", *map(len, (kept, places, rejections)))


def _with_guesses_of(seed: Seed, alignment: Alignment) -> Alignment:
    """A word that the seeding model could not spell stays a guess when the HMM refines it."""
    guessed = {number for number, word in enumerate(seed.words) if word.guessed}
    words = [replace(w, guessed=True) if n in guessed else w for n, w in enumerate(alignment.words)]
    return replace(alignment, words=words)


def _first_rejections(resolved: Resolution, stages: list[Path]) -> list[Rejection]:
    """A later stage may repeat an earlier one's rejection, but the first knows the cause."""
    found = {rejection.id: rejection for rejection in resolved.rejections}
    for folder in stages:
        for rejection in read_rejections(folder / "rejected.tsv"):
            found.setdefault(rejection.id, rejection)
    return list(found.values())


def _split(
    aligned: _Aligned, bounds: SegmentSettings, archive: Path, audio_root: Path
) -> Iterator[tuple[Piece, NDArray[np.int32]]]:
    """The utterance, or each of its segments, with a token id for every frame."""
    clip, entry, tokens = aligned.clip, aligned.entry, aligned.tokens
    source = source_of(clip, entry)
    if not source.is_command:
        source = replace(source, path=source.path.removeprefix(f"{audio_root}/"))
    reaches_end = clip.duration_s is None or source.duration_s - entry.duration_s < FRAME_SHIFT_S
    ids = np.full(tokens.length, tokens.blank, np.int32)
    ids[tokens.frames] = tokens.ids
    parts = list(parts_of(aligned.alignment, entry.duration_s, bounds, aligned.cuts))
    named = zip(_ids(clip.id, parts), parts, strict=True)
    for (id, part), events in zip(named, _events(aligned, parts, source.duration_s), strict=True):
        rows = range(entry.frames)
        if part.number:
            rows = entry.rows_between(part.start_s, part.end_s)
            end_s = min(rows.stop * FRAME_SHIFT_S, entry.duration_s)
            part = replace(part, start_s=rows.start * FRAME_SHIFT_S, end_s=end_s)
        first, end = (round(time / tokens.frame_shift_s) for time in (part.start_s, part.end_s))
        part_ids = ids[first:end] if part.number else ids
        start_s = clip.offset_s + part.start_s
        clock = Clock(clip.offset_s, start_s, min(clip.offset_s + part.end_s, source.duration_s))
        piece = Piece(
            id=id,
            source_id=aligned.source_id,
            utterance=clip.id,
            speaker=_labelled_speaker(part.words) or aligned.speaker,
            source=source,
            start_s=round(start_s, 8),
            duration_s=round(part.end_s - part.start_s, 8),
            fills_file=reaches_end and not clip.offset_s,
            score=part.score,
            suspect=part.suspect,
            words=list(map(clock.word, part.words)),
            features=f"{archive}:{entry.offset}"
            + (f"[{rows[0]}:{rows[-1]}]" if part.number else ""),
            frames=len(rows),
            token_frames=len(part_ids),
            token_shift_s=tokens.frame_shift_s,
            events=tuple(events),
            audio_digest=clip.digest,
        )
        yield piece, part_ids


def _ids(utterance: str, parts: list[Part]) -> Iterator[str]:
    """A segment is named by its words and by which occurrence of them it is, never by its place."""
    letters = ""
    for part in parts:
        text = " ".join(word.word for word in part.words)
        letters += letters_of(text)
        occurrence = len(occurrences(text, letters))
        yield marked(utterance, f"{occurrence} {text}") if part.number else utterance


def _labelled_speaker(words: list[Word]) -> str | None:
    """The one whom the transcript's labels name for all of the words, if there is one."""
    names = {word.speaker for word in words if word.role != "note"}
    return names.pop() if len(names) == 1 else None


def _events(aligned: _Aligned, parts: list[Part], file_s: float) -> list[list[TimedEvent]]:
    """For each piece. An event between two segments goes with the later one."""
    ends_s = [part.end_s for part in parts[:-1]]
    clock = Clock(aligned.clip.offset_s, 0, file_s)
    events: list[list[TimedEvent]] = [[] for _ in range(len(ends_s) + 1)]
    for event in aligned.alignment.events:
        timed = TimedEvent(event.kind, clock(event.start_s), clock(event.end_s))
        events[bisect_left(ends_s, (event.start_s + event.end_s) / 2)].append(timed)
    return events

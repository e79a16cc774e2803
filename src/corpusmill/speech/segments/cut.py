"""Turning one shard's utterances into pieces: by their alignments, or without the aligner."""

import logging
import math
import shutil
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import replace
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.config.segments import SegmentSettings
from corpusmill.files import write_records
from corpusmill.formats.alignments import Alignment, Seed, Tokens, Word, read_alignments, read_seeds
from corpusmill.formats.decisions import letters_of, occurrences
from corpusmill.formats.features import FRAME_SHIFT_S, FeatureEntry, FeatureShard
from corpusmill.formats.rejections import read_rejections, write_rejections
from corpusmill.formats.transcripts import Resolution, read_resolution, read_transcripts
from corpusmill.records import Clip, Rejection, Split
from corpusmill.speech.segments.clock import Clock
from corpusmill.speech.segments.measuring import measured
from corpusmill.speech.segments.parts import ScoredSegment, parts_of
from corpusmill.speech.segments.pieces import JOINER, Piece, Spans, TimedEvent, marked, write_pieces
from corpusmill.speech.segments.sources import source_of
from corpusmill.speech.segments.verdicts import VerdictFilter
from corpusmill.speech.segments.voices import by_voice

log = logging.getLogger(__name__)


Listing = tuple[str, str, Split, str]
"""An utterance's `source_id`, `speaker`, `split` and `prefix`."""


def cut_pieces(
    clips: list[Clip],
    listed: list[Listing],
    audio_root: Path,
    measures: dict[str, str],
    transcripts: Path,
    resolution: Path,
    features: Path,
    alignments: Path,
    output: Path,
    seeds: Path | None = None,
    segments: SegmentSettings | None = None,
    held_out: Mapping[str, Spans] = {},
    sample_rate: int = 16000,
) -> None:
    """Write a shard of pieces. Where a method seeded the HMM, the tokens are that method's."""
    import h5py  # Imported late, since `list_pieces` does without it.

    shard, resolved = FeatureShard(features), read_resolution([resolution])
    wholes = {piece.id: (piece, clip) for piece, clip in _wholes(clips, listed, audio_root, shard)}
    voices = {one.id: one.voices for one in read_transcripts(transcripts)}
    seeded = {seed.id: seed for seed in read_seeds(seeds)} if seeds else {}
    verdicts, bounds = VerdictFilter(resolved.verdicts), segments or SegmentSettings()

    def pieces(arrays: h5py.File) -> Iterator[Piece]:
        for alignment in read_alignments(alignments):
            if seeds and alignment.id not in seeded:
                continue  # The seeding method rejected it.
            (whole, clip), entry = wholes[alignment.id], shard.entries[alignment.id]
            tokens = seeded[clip.id].tokens if seeds else alignment.tokens
            if seeds:
                alignment = _with_guesses_of(seeded[clip.id], alignment)
            alignment = by_voice(alignment, voices[clip.id], entry.duration_s)
            parts = list(parts_of(alignment, entry.duration_s, bounds, verdicts.cuts(alignment)))
            for piece, ids in _timed(whole, entry, alignment, parts, tokens):
                if kept := verdicts.sift(piece):
                    arrays.create_dataset(piece.id, data=ids, track_times=False)
                    yield measured(_compared(kept, held_out), clip, shard, measures)

    output.mkdir()
    image = BytesIO()  # HDF5 crashes where it cannot write a file, as on a full disk.
    with h5py.File(image, "w") as arrays:
        write_pieces(output, pieces(arrays))
        kept = {id.partition(JOINER)[0] for id in arrays} | {p.utterance for p in verdicts.dropped}
    (output / "token_alignment.h5").write_bytes(image.getbuffer())
    shutil.copyfile((seeds or alignments) / "tokens.txt", output / "tokens.txt")
    rejections = _first_rejections(resolved, [*filter(None, (features, seeds, alignments))])
    write_rejections(output / "rejected.tsv", rejections + verdicts.rejections)
    write_records(output / "dropped.jsonl", verdicts.dropped)
    if unaccounted := voices.keys() ^ kept ^ {rejection.id for rejection in rejections}:
        raise RuntimeError(f"Not either kept or rejected: {sorted(unaccounted)}")
    log.info("Kept %d utterances; rejected %d.", len(kept), len(rejections))


def list_pieces(
    clips: list[Clip],
    listed: list[Listing],
    audio_root: Path,
    measures: dict[str, str],
    transcripts: Path | None,
    resolution: Path | None,
    features: Path,
    output: Path,
    window_s: float | None = None,
    held_out: Mapping[str, Spans] = {},
) -> None:
    """Write a shard without the aligner: whole utterances, or windows of untranscribed audio."""
    shard = FeatureShard(features)
    texts = {one.id: one.text for one in read_transcripts(transcripts)} if transcripts else {}
    resolved = read_resolution(filter(None, [resolution]))
    left_out = resolved.left_out

    def pieces() -> Iterator[Piece]:
        for whole, clip in _wholes(clips, listed, audio_root, shard):
            said = [replace(whole, transcript=texts.get(clip.id, ""))]
            own = _windows(whole, shard.entries[clip.id], window_s) if window_s else said
            for piece in own if clip.id not in left_out else ():
                yield measured(_compared(piece, held_out), clip, shard, measures)

    output.mkdir()
    write_pieces(output, pieces())
    write_rejections(output / "rejected.tsv", _first_rejections(resolved, [features]))


def _wholes(
    clips: list[Clip], listed: list[Listing], audio_root: Path, shard: FeatureShard
) -> Iterator[tuple[Piece, Clip]]:
    """Each utterance that has features, so far with no text."""
    archive = shard.archive.relative_to(shard.folder.parent)
    for clip, (source_id, speaker, split, prefix) in zip(clips, listed, strict=True):
        if not (entry := shard.entries.get(clip.id)):
            continue
        source = source_of(clip, entry)
        if not source.is_command:
            source = replace(source, path=source.path.removeprefix(f"{audio_root}/"))
        to_end = clip.duration_s is None or source.duration_s - entry.duration_s < FRAME_SHIFT_S
        piece = Piece(
            id=clip.id,
            source_id=source_id,
            utterance=clip.id,
            speaker=speaker,
            source=source,
            start_s=round(clip.offset_s, 8),
            duration_s=round(entry.duration_s, 8),
            fills_file=to_end and not clip.offset_s,
            features=f"{archive}:{entry.offset}",
            frames=entry.frames,
            split=split,
            prefix=prefix,
            audio_digest=clip.digest,
        )
        yield piece, clip


def _compared(piece: Piece, held_out: Mapping[str, Spans]) -> Piece:
    """Neighbours in a manifest may overlap by the rounding of their times."""
    shared_s = (
        min(end_s or math.inf, piece.end_s) - max(start_s, piece.start_s)
        for start_s, end_s in held_out.get(piece.utterance, ())
    )
    return (
        replace(piece, shares_held_out=True) if max(shared_s, default=0) > FRAME_SHIFT_S else piece
    )


def _windows(whole: Piece, entry: FeatureEntry, window_s: float) -> Iterator[Piece]:
    """Equal ones, so that no scrap is left at the end. Each is named by its milliseconds."""
    whole, frames = replace(whole, split=None), entry.duration_s / FRAME_SHIFT_S
    count = math.ceil(frames / round(window_s / FRAME_SHIFT_S))
    starts_s = [math.ceil(n * frames / count) * FRAME_SHIFT_S for n in range(count)]
    for start_s, end_s in pairwise([*starts_s, entry.duration_s]):
        id = f"{whole.id}{JOINER}{1000 * start_s:07.0f}-{1000 * end_s:07.0f}"
        window = _segment(whole, entry, id, start_s, end_s)
        yield replace(window, duration_s=round(end_s - start_s, 8)) if count > 1 else whole


def _segment(whole: Piece, entry: FeatureEntry, id: str, start_s: float, end_s: float) -> Piece:
    rows, duration_s = entry.extent(start_s, end_s)
    return replace(
        whole,
        id=id,
        start_s=round(whole.start_s + rows.start * FRAME_SHIFT_S, 8),
        duration_s=round(duration_s, 8),
        features=f"{whole.features}[{rows[0]}:{rows[-1]}]",
        first_frame=rows.start,
        frames=len(rows),
    )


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


def _timed(
    whole: Piece,
    entry: FeatureEntry,
    alignment: Alignment,
    parts: list[ScoredSegment],
    tokens: Tokens,
) -> Iterator[tuple[Piece, NDArray[np.int32]]]:
    """The utterance, or each of its segments, with a token id for every frame."""
    ids = np.full(tokens.length, tokens.blank, np.int32)
    ids[tokens.frames] = tokens.ids
    rows = zip(_ids(whole.id, parts), parts, _events(whole, alignment, parts), strict=True)
    for id, part, events in rows:
        piece, own = whole, ids
        if part.number:
            piece = _segment(whole, entry, id, part.start_s, part.end_s)
            times_s = (piece.first_frame * FRAME_SHIFT_S + one for one in (0, piece.duration_s))
            own = ids[slice(*(round(time_s / tokens.frame_shift_s) for time_s in times_s))]
        clock = Clock(whole.start_s, piece.start_s, min(piece.end_s, whole.source.duration_s))
        timed = replace(
            piece,
            speaker=_labelled_speaker(part.words) or whole.speaker,
            score=part.score,
            suspect=part.suspect,
            words=list(map(clock.word, part.words)),
            token_frames=len(own),
            token_shift_s=tokens.frame_shift_s,
            events=tuple(events),
        )
        yield timed, own


def _ids(utterance: str, parts: list[ScoredSegment]) -> Iterator[str]:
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


def _events(
    whole: Piece, alignment: Alignment, parts: list[ScoredSegment]
) -> list[list[TimedEvent]]:
    """For each piece. An event between two segments goes with the later one."""
    ends_s = [part.end_s for part in parts[:-1]]
    clock = Clock(whole.start_s, 0, whole.source.duration_s)
    events: list[list[TimedEvent]] = [[] for _ in range(len(ends_s) + 1)]
    for event in alignment.events:
        timed = TimedEvent(event.kind, clock(event.start_s), clock(event.end_s))
        events[bisect_left(ends_s, (event.start_s + event.end_s) / 2)].append(timed)
    return events

"""Turning one shard's alignments into pieces."""

import logging
import shutil
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import replace
from io import BytesIO
from itertools import accumulate
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from corpusmill.config.speech.segments import SegmentSettings
from corpusmill.files import write_records
from corpusmill.formats.alignments import Alignment, Seed, Tokens, Word, read_alignments, read_seeds
from corpusmill.formats.decisions import letters_of, occurrences
from corpusmill.formats.features import FRAME_SHIFT_S, FeatureEntry, FeatureShard
from corpusmill.formats.rejections import write_rejections
from corpusmill.formats.transcripts import read_origins, read_resolution, read_transcripts
from corpusmill.records import Clip, Metadata
from corpusmill.speech.segments.attribution import Attribution
from corpusmill.speech.segments.clock import Clock
from corpusmill.speech.segments.measures.measuring import PieceAudio, measured
from corpusmill.speech.segments.parts import ScoredSegment, parts_of
from corpusmill.speech.segments.pieces import (
    JOINER,
    Piece,
    Spans,
    TimedEvent,
    copy_of,
    marked,
    write_pieces,
)
from corpusmill.speech.segments.verdicts import VerdictFilter, with_dropped_placed
from corpusmill.speech.segments.voices import by_voice
from corpusmill.speech.segments.wholes import (
    Listing,
    compared,
    first_rejections,
    segment_of,
    whole_pieces,
)

log = logging.getLogger(__name__)


def cut_pieces(
    clips: list[Clip],
    listed: list[Listing],
    audio_root: Path,
    measures: dict[str, str],
    transcripts: Path,
    resolution: Path,
    origins: Path,
    features: Path,
    alignments: Path,
    output: Path,
    seeds: Path | None = None,
    segments: SegmentSettings | None = None,
    held_out: Mapping[str, Spans] = {},
    sample_rate: int = 16000,
    metadata: Mapping[str, Metadata] = {},
    language: str | None = None,
    heard: Path | None = None,
) -> None:
    """Write a shard of pieces. Where a method seeded the HMM, the tokens are that method's.

    If the aligner `heard` features of its own, those are measured, so no preset changes a measure.
    """
    measurable = FeatureShard(heard or features)
    shard, resolved = FeatureShard(features), read_resolution([resolution])
    wholes = {
        piece.id: (piece, clip)
        for piece, clip in whole_pieces(clips, listed, audio_root, shard, metadata, language)
    }
    texts = {one.id: one for one in read_transcripts(transcripts)}
    written_by = read_origins(origins)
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
            alignment = by_voice(alignment, texts[clip.id].voices, entry.duration_s)
            alignment = with_dropped_placed(alignment, texts[clip.id])
            attribution = Attribution(written_by.get(clip.id))
            cuts = _words_at(verdicts.edges(clip.id) | attribution.edges(), alignment)
            paragraphs = _words_at({*resolved.paragraphs.get(clip.id, ())}, alignment)
            how = cuts, paragraphs, attribution.is_recognised
            parts = list(parts_of(alignment, entry.duration_s, bounds, *how))
            for piece, ids in _timed(whole, entry, alignment, parts, tokens):
                if kept := verdicts.sift(attribution.attributed(piece)):
                    arrays.create_dataset(piece.id, data=ids, track_times=False)
                    audio = PieceAudio(compared(kept, held_out), clip, measurable, sample_rate)
                    yield measured(audio, measures)

    output.mkdir()
    image = BytesIO()  # HDF5 crashes where it cannot write a file, as on a full disk.
    with h5py.File(image, "w") as arrays:
        write_pieces(output, pieces(arrays))
        kept = {id.partition(JOINER)[0] for id in arrays} | {p.utterance for p in verdicts.dropped}
    (output / "token_alignment.h5").write_bytes(image.getbuffer())
    _copy_audio([wholes[id][0] for id in kept], clips, sample_rate, output)
    shutil.copyfile((seeds or alignments) / "tokens.txt", output / "tokens.txt")
    rejections = first_rejections(resolved, [*filter(None, (features, seeds, alignments))])
    write_rejections(output / "rejected.tsv", rejections + verdicts.rejections)
    write_records(output / "dropped.jsonl", verdicts.dropped)
    if unaccounted := texts.keys() ^ kept ^ {rejection.id for rejection in rejections}:
        raise RuntimeError(f"Not either kept or rejected: {sorted(unaccounted)}")
    log.info("Kept %d utterances; rejected %d.", len(kept), len(rejections))


def _copy_audio(wholes: list[Piece], clips: list[Clip], sample_rate: int, output: Path) -> None:
    """Of those whose source is no plain file."""
    if copied := [whole for whole in wholes if not whole.source.is_plain]:
        from corpusmill.speech.segments.clips import encoded_clips  # Imported late, as it decodes.

        for whole, flac in encoded_clips(copied, clips, sample_rate, "FLAC"):
            copy_of(output, whole.id).write_bytes(flac)


def _words_at(edges: set[int], alignment: Alignment) -> set[int]:
    """The numbers of the words that start at these letters."""
    ends = accumulate(len(word.word) for word in alignment.words[:-1])
    return {number for number, end in enumerate(ends, 1) if end in edges} if edges else set()


def _with_guesses_of(seed: Seed, alignment: Alignment) -> Alignment:
    """A word that the seeding model could not spell stays a guess when the HMM refines it."""
    guessed = {number for number, word in enumerate(seed.words) if word.guessed}
    words = [replace(w, guessed=True) if n in guessed else w for n, w in enumerate(alignment.words)]
    return replace(alignment, words=words)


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
            piece = segment_of(whole, entry, id, part.start_s, part.end_s)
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

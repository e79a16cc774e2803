"""A shard's utterances as pieces, before any alignment. `list_pieces` writes them as they are."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from corpusmill.formats.features import FRAME_SHIFT_S, FeatureEntry, FeatureShard
from corpusmill.formats.rejections import read_rejections, write_rejections
from corpusmill.formats.transcripts import (
    Resolution,
    read_origins,
    read_resolution,
    read_transcripts,
)
from corpusmill.records import Clip, Metadata, Rejection, Split
from corpusmill.speech.segments.attribution import Attribution
from corpusmill.speech.segments.measures.measuring import PieceAudio, measured
from corpusmill.speech.segments.pieces import (
    JOINER,
    Piece,
    Spans,
    write_pieces,
)
from corpusmill.speech.segments.sources import source_of

Listing = tuple[str, str, Split, str]
"""An utterance's `source_id`, `speaker`, `split` and `prefix`."""
_LONGEST_SHARED_VALUE = 1000  # A longer one, such as a translation, is not copied to each segment.


def list_pieces(
    clips: list[Clip],
    listed: list[Listing],
    audio_root: Path,
    measures: dict[str, str],
    transcripts: Path | None,
    resolution: Path | None,
    origins: Path | None,
    features: Path,
    output: Path,
    window_s: float | None = None,
    held_out: Mapping[str, Spans] = {},
    sample_rate: int = 16000,
    metadata: Mapping[str, Metadata] = {},
    language: str | None = None,
) -> None:
    """Write a shard without the aligner: whole utterances, or windows of untranscribed audio."""
    shard = FeatureShard(features)
    texts = {one.id: one.text for one in read_transcripts(transcripts)} if transcripts else {}
    resolved = read_resolution(filter(None, [resolution]))
    left_out, written_by = resolved.left_out, read_origins(origins)

    def pieces() -> Iterator[Piece]:
        for whole, clip in whole_pieces(clips, listed, audio_root, shard, metadata, language):
            attribution = Attribution(written_by.get(clip.id))
            said = [attribution.attributed(replace(whole, transcript=texts.get(clip.id, "")))]
            own = _windows(whole, shard.entries[clip.id], window_s) if window_s else said
            for piece in own if clip.id not in left_out else ():
                audio = PieceAudio(compared(piece, held_out), clip, shard, sample_rate)
                yield measured(audio, measures)

    output.mkdir()
    write_pieces(output, pieces())
    write_rejections(output / "rejected.tsv", first_rejections(resolved, [features]))


def whole_pieces(
    clips: list[Clip],
    listed: list[Listing],
    audio_root: Path,
    shard: FeatureShard,
    metadata: Mapping[str, Metadata],
    language: str | None,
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
            language=language,
            metadata=metadata.get(clip.id, {}),
        )
        yield piece, clip


def compared(piece: Piece, held_out: Mapping[str, Spans]) -> Piece:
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
        window = segment_of(whole, entry, id, start_s, end_s)
        yield replace(window, duration_s=round(end_s - start_s, 8)) if count > 1 else whole


def segment_of(whole: Piece, entry: FeatureEntry, id: str, start_s: float, end_s: float) -> Piece:
    rows, duration_s = entry.extent(start_s, end_s)
    return replace(
        whole,
        id=id,
        start_s=round(whole.start_s + rows.start * FRAME_SHIFT_S, 8),
        duration_s=round(duration_s, 8),
        features=f"{whole.features}[{rows[0]}:{rows[-1]}]",
        first_frame=rows.start,
        frames=len(rows),
        metadata={k: v for k, v in whole.metadata.items() if len(str(v)) <= _LONGEST_SHARED_VALUE},
    )


def first_rejections(resolved: Resolution, stages: list[Path]) -> list[Rejection]:
    """A later stage may repeat an earlier one's rejection, but the first knows the cause."""
    found = {rejection.id: rejection for rejection in resolved.rejections}
    for folder in stages:
        for rejection in read_rejections(folder / "rejected.tsv"):
            found.setdefault(rejection.id, rejection)
    return list(found.values())

"""Choosing one shard's examples, and the text that each is trained on."""

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from corpusmill.config.datasets import FilterSettings, NormalizeSettings
from corpusmill.corpora.cleaning import clean
from corpusmill.formats.features import FRAME_SHIFT_S, FeatureShard
from corpusmill.formats.rejections import read_rejections, write_rejections
from corpusmill.formats.transcripts import read_resolution, read_transcripts
from corpusmill.records import Clip, Rejection, Split, Transcript
from corpusmill.speech.datasets.examples import LEFT_OUT, Example, write_examples
from corpusmill.speech.export.said import is_said, said_in_text, said_in_words
from corpusmill.speech.segments.pieces import JOINER, Piece, PieceShard

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rules:
    filter: FilterSettings
    normalize: NormalizeSettings
    aligned: bool
    """Whether the rule waits for the aligner's pieces."""
    drop_suspect: bool = False
    word_times: bool = False
    window_s: float | None = None
    """For audio with no transcripts, the longest cut."""


def select_examples(
    clips: list[Clip],
    speakers: list[str],
    held_out: dict[str, Split],
    prefixes: dict[str, str],
    rules: Rules,
    transcripts: Path | None,
    resolution: Path | None,
    features: Path,
    pieces: Path | None,
    output: Path,
) -> None:
    """Write a shard of examples, from the aligner's pieces if there are any.

    `prefixes` go before the ids that another corpus has too.
    """
    wholes = {e.id: e for e in _wholes(clips, speakers, held_out, FeatureShard(features))}
    left_out = read_rejections((pieces or features) / "rejected.tsv")
    candidates: Iterable[Example]
    if rules.window_s:
        candidates = (w for e in wholes.values() for w in _windows(e, rules.window_s))
    elif pieces:
        shard = PieceShard(pieces, Path())
        aligned = map(shard.piece, shard.places())
        candidates = (_of_piece(p, wholes[p.utterance], rules) for p in aligned)
    else:
        assert transcripts and resolution
        left_out += (row for row in read_resolution([resolution]).rejections if row.id in wholes)
        said = (t for t in read_transcripts(transcripts) if t.text and t.id in wholes)
        candidates = (_of_text(wholes[t.id], t, rules) for t in said)

    def kept() -> Iterator[Example]:
        for example in candidates:
            if fault := _fault(example, rules):
                left_out.append(Rejection(example.id, "", *fault))
            else:
                yield replace(example, id=prefixes.get(example.utterance, "") + example.id)

    output.mkdir()
    write_examples(output, kept())
    write_rejections(output / LEFT_OUT, left_out)
    log.info("Left out %d utterances and segments.", len(left_out))


def _wholes(
    clips: list[Clip],
    speakers: list[str],
    held_out: dict[str, Split],
    shard: FeatureShard,
) -> Iterator[Example]:
    """Each utterance that has features, so far with no text."""
    for clip, speaker in zip(clips, speakers, strict=True):
        if entry := shard.entries.get(clip.id):
            yield Example(
                id=clip.id,
                utterance=clip.id,
                speaker=speaker,
                split=held_out.get(clip.id, "train"),
                audio_digest=clip.digest,
                sample_rate=entry.audio.sample_rate,
                channel=entry.channel,
                start_s=clip.offset_s,
                duration_s=entry.duration_s,
            )


def _windows(whole: Example, window_s: float) -> Iterator[Example]:
    """Equal ones, so that no scrap is left at the end. They meet on a frame."""
    frames = whole.duration_s / FRAME_SHIFT_S
    count = math.ceil(frames / round(window_s / FRAME_SHIFT_S))
    starts_s = [math.ceil(n * frames / count) * FRAME_SHIFT_S for n in range(count)]
    for start_s, end_s in pairwise([*starts_s, whole.duration_s]):
        times = f"{1000 * start_s:07.0f}-{1000 * end_s:07.0f}"
        yield replace(
            whole,
            id=f"{whole.id}{JOINER}{times}" if count > 1 else whole.id,
            split=None,
            start_s=round(whole.start_s + start_s, 8),
            duration_s=round(end_s - start_s, 8),
            is_part=count > 1,
        )


def _of_text(whole: Example, transcript: Transcript, rules: Rules) -> Example:
    said = said_in_text(transcript.text, rules.normalize)
    return replace(whole, said=said, text=clean(said, rules.normalize))


def _of_piece(piece: Piece, whole: Example, rules: Rules) -> Example:
    said = said_in_words(piece.words, rules.normalize)
    timed = piece.words if rules.word_times else []
    return replace(
        whole,
        id=piece.id,
        speaker=piece.speaker,
        start_s=piece.start_s,
        duration_s=piece.duration_s,
        is_part=piece.id != piece.utterance,
        said=said,
        text=clean(said, rules.normalize),
        score=piece.score,
        suspect=piece.suspect,
        vouched_for=piece.vouched_for,
        words=tuple(word for word in timed if is_said(word.role, rules.normalize)),
    )


def _fault(example: Example, rules: Rules) -> tuple[str, str] | None:
    """Why it is left out, if it is: a reason to count by, and a detail."""
    bounds = rules.filter
    if example.split and not example.text:
        return "no_text", f"nothing is left of its transcript: {example.said or 'it is all notes'}"
    if rules.drop_suspect and example.suspect:
        return "suspect", f"its transcript looks wrong, with a score of {example.score}"
    if example.split not in bounds.splits:
        return None
    if example.duration_s < (bounds.min_duration_s or 0):
        return "too_short", f"it lasts {example.duration_s:g} s"
    if example.duration_s > (bounds.max_duration_s or math.inf):
        return "too_long", f"it lasts {example.duration_s:g} s"
    if (example.score or 0) < (bounds.min_score or 0) and not example.vouched_for:
        return "low_score", f"its score is {example.score}"
    return None

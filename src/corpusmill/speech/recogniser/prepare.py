"""Turning what people transcribed in one shard into examples."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

import soxr

from corpusmill.corpora.cleaning import clean
from corpusmill.formats.audio.decoding import Samples, load_clip
from corpusmill.formats.audio.embedded import unpacked
from corpusmill.formats.decisions import Decision, is_same_place
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.formats.rejections import RecordError
from corpusmill.hashing import stable_fraction
from corpusmill.records import Clip
from corpusmill.runtime.devices import Device
from corpusmill.runtime.parallel import ordered_map
from corpusmill.speech.align.hmm.features.starter import Starter
from corpusmill.speech.models import Pretrained
from corpusmill.speech.recogniser.examples import Example, Phones, write_examples
from corpusmill.speech.recogniser.hearing import SAMPLE_RATE, Hearing, Inputs
from corpusmill.speech.segments.pieces import JOINER, Piece
from corpusmill.speech.selection.said import said_in_text
from corpusmill.speech.selection.select import Selection

log = logging.getLogger(__name__)

ASIDE = "aside"
_MAX_TYPED_S = 60.0  # Without word times, a longer recording cannot be cut into examples.
_UNFIT = (
    "The recogniser cannot learn from what was typed for %s, which has digits or lasts over %d s. "
    "Save it as a transcript beside the audio."
)

_Spoken = tuple[Example, Clip, Piece | None]


def prepare_examples(
    clips: list[Clip],
    selection: Selection,
    encoder: Pretrained | None,
    speeds: list[float],
    aside: float,
    train_out: Path,
    held_out_out: Path,
    pieces: Path | None = None,
    decisions: Mapping[str, list[Decision]] = {},
    frozen: Path | None = None,
    device: Device = "auto",
    threads: int = 1,
) -> None:
    """`aside` is the share of `train` to test on. `decisions` stand in for the pieces of a shard
    that the recogniser itself will transcribe.
    """
    hear = Hearing(encoder or (Starter.load(frozen) if frozen else Starter.load()), device)
    with unpacked(clips) as readable:
        clip_of = {clip.id: clip for clip in readable}
        spoken = [*_selected(selection, pieces, clip_of, aside)] if pieces else []
        spoken += (
            one for id, own in decisions.items() for one in _typed(own, clip_of[id], selection)
        )
        for folder, is_train, own_speeds in ((train_out, True, speeds), (held_out_out, False, [1])):
            own = (one for one in spoken if own_speeds and (one[0].split == "train") == is_train)
            heard = ordered_map(partial(_at_speeds, hear, own_speeds), own, threads)
            write_examples(folder, chain.from_iterable(heard))
    log.info("Prepared %d examples.", len(spoken))


def _selected(
    selection: Selection, pieces: Path, clip_of: dict[str, Clip], aside: float
) -> Iterator[_Spoken]:
    for piece in selection.read([pieces]):
        if piece.origin != "recognised":
            is_aside = stable_fraction(ASIDE, piece.normalized) < aside and piece.split == "train"
            split = ASIDE if is_aside else str(piece.split)
            clip = piece.part_of(clip_of[piece.utterance])
            scores = tuple(word.score for word in piece.words) if selection.checks(piece) else ()
            example = Example(piece.id, piece.speaker, split, piece.normalized, word_scores=scores)
            yield example, clip, piece


def _typed(decisions: Sequence[Decision], clip: Clip, selection: Selection) -> Iterator[_Spoken]:
    """What was last typed for each part of a recording, unless it was dropped since."""
    typed: dict[tuple[float, float], str] = {}
    for decision in decisions:
        if decision.decision != "keep" and (span := decision.span_in(clip)):
            typed = {old: text for old, text in typed.items() if not is_same_place(old, span)}
            typed[span] = decision.new_text
    for (start_s, end_s), written in sorted(typed.items()):
        text = clean(said_in_text(written, selection.normalize), selection.normalize)
        is_unspelled = selection.normalize.numbers == "spell" and any(map(str.isdigit, text))
        if text and (is_unspelled or end_s - start_s > _MAX_TYPED_S):
            log.warning(_UNFIT, clip.id, _MAX_TYPED_S)
        elif text and end_s > start_s:
            part = replace(clip, offset_s=clip.offset_s + start_s, duration_s=end_s - start_s)
            yield Example(f"{clip.id}{JOINER}{start_s:.2f}", "", "train", text), part, None


def _at_speeds(
    hear: Hearing, speeds: Sequence[float], spoken: _Spoken
) -> list[tuple[Example, Inputs, Phones]]:
    example, clip, piece = spoken
    try:
        samples = load_clip(clip, SAMPLE_RATE).samples
    except RecordError as error:
        log.warning("The recogniser does without %s: %s", example.id, error)
        return []
    examples = []
    for speed in speeds:
        phones, edges = _in_frames(piece, speed) if piece and piece.words else (None, ())
        edges = edges if len(edges) == len(example.text.split()) + 1 else ()
        timed = replace(example, speed=speed, word_edges=edges)
        examples.append((timed, hear(_played(samples, speed)), phones))
    return examples


def _played(samples: Samples, speed: float) -> Samples:
    return samples if speed == 1 else soxr.resample(samples, SAMPLE_RATE * speed, SAMPLE_RATE)


def _in_frames(piece: Piece, speed: float) -> tuple[Phones, tuple[int, ...]]:
    """Its phones, and the edges of its words unless one is a guess."""

    def frame(time_s: float) -> int:
        return max(0, round((time_s - piece.start_s) / speed / FRAME_SHIFT_S))

    words = piece.words
    phones = [(p.phone, frame(p.start), frame(p.end)) for word in words for p in word.phones]
    edges = [words[0].start, *((a.end + b.start) / 2 for a, b in pairwise(words)), words[-1].end]
    return phones, () if any(word.guessed for word in words) else tuple(map(frame, edges))

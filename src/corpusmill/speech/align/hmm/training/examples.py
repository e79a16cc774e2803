"""Cutting utterances into training examples."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.runtime.parallel import ordered_map
from corpusmill.speech.align.hmm.acoustics.model import AcousticModel
from corpusmill.speech.align.hmm.arrays import runs
from corpusmill.speech.align.hmm.decoding.graph import Anchors, Words, min_frames
from corpusmill.speech.align.hmm.decoding.stretches import Stretch
from corpusmill.speech.align.hmm.spelling.script import Term
from corpusmill.speech.align.hmm.spelling.speller import Speller, is_sounded
from corpusmill.speech.align.hmm.spelling.writing import Style
from corpusmill.speech.align.hmm.training.expectation import TrainingExample
from corpusmill.speech.align.hmm.training.sample import MAX_RECORDING_S
from corpusmill.speech.align.hmm.utterance import PreparedUtterance

_MAX_FRAMES = round(MAX_RECORDING_S / FRAME_SHIFT_S)
_SEED_SLACK_FRAMES = 10
_SPELLED_OUT_EVERY = 4
_PAUSE_EDGE_FRAMES = 15
_OPENING_FRAMES = 9000
_DRIFT_FRAMES, _DRIFT_SHARE = 400, 0.15  # How far speech strays from its average pace.


def make_examples(
    utterances: list[PreparedUtterance], model: AcousticModel, speller: Speller, threads: int
) -> list[TrainingExample]:
    """An example for each stretch that `model` finds.

    A few stretches with phones come again in letters, for the words that the lexicon lacks.
    """

    def cut(utterance: PreparedUtterance) -> list[tuple[Style, list[Term], TrainingExample]]:
        utterance, found = utterance.without_translation(model), []
        for stretch in _stretches(utterance, model):
            if model.starter_weight:
                terms = utterance.terms_heard(model, stretch)
            else:  # An untrained model cannot choose.
                terms = utterance.script.part(stretch.words).without_doubts().terms
            words = [term.variants for term in terms]
            found.append((utterance.script.style, terms, _example(utterance, stretch, words)))
        return found

    found = chain.from_iterable(ordered_map(cut, utterances, threads))
    examples = []
    for number, (style, terms, example) in enumerate(found):
        examples.append(example)
        if speller.lexicon and number % _SPELLED_OUT_EVERY == 0:
            pairs = zip(terms, example.words, strict=True)
            spelled = [[speller.letters(t.spoken, style)] if is_sounded(w) else w for t, w in pairs]
            if spelled != example.words and min_frames(spelled) <= len(example.frames):
                anchors = example.anchors and example.anchors._replace(phones=None)
                examples.append(replace(example, words=spelled, anchors=anchors))
    return examples


def _stretches(utterance: PreparedUtterance, model: AcousticModel) -> Iterator[Stretch]:
    """The first stretches that are found, up to the limit for one recording."""
    frames = 0
    for stretch in filter(utterance.fits, utterance.stretches(model)):
        if frames < _MAX_FRAMES:
            yield stretch
        frames += stretch.end - stretch.start


def opening(utterance: PreparedUtterance) -> TrainingExample:
    """The first minutes of a long recording with no islands. Its words keep near an even pace."""
    speech = utterance.audio.normalized.speech
    frames = utterance.frames if utterance.frames <= 2 * _OPENING_FRAMES else _OPENING_FRAMES
    units = np.cumsum([max(1, len(variants[0])) for variants in utterance.words])
    spoken = np.cumsum(speech)[:frames]
    drift = _DRIFT_FRAMES + _DRIFT_SHARE * spoken
    earliest, latest = (
        np.searchsorted(units[:-1], (spoken + side * drift) * units[-1] / max(1, speech.sum()))
        for side in (-1, 1)
    )
    return TrainingExample(
        utterance.audio.frames(slice(0, frames)),
        utterance.words[: latest[-1] + 1],
        utterance.fold(utterance.whole),
        Anchors(2 * earliest, 2 * latest + 2),
        is_excerpt=frames < utterance.frames,
    )


def _example(utterance: PreparedUtterance, stretch: Stretch, words: Words) -> TrainingExample:
    """Without the middle of long pauses, which would cost most of the time and add nothing."""
    speech, anchors = (
        utterance.audio.normalized.speech[stretch.frames],
        utterance.anchors(stretch, words),
    )
    kept = np.ones(len(speech), bool)
    for start, end in runs(~speech):
        kept[start + _PAUSE_EDGE_FRAMES : max(0, end - _PAUSE_EDGE_FRAMES)] = False
    kept |= kept.sum() < min_frames(words)
    return TrainingExample(
        utterance.audio.frames(stretch.frames)[kept],
        words,
        utterance.fold(stretch),
        anchors and anchors.rows(kept),
        utterance.slack(_SEED_SLACK_FRAMES),
    )

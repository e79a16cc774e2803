"""From recordings to training examples."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.parallel import ordered_map
from corpusmill.speech.align.hmm.acoustics.model import Acoustics
from corpusmill.speech.align.hmm.arrays import runs
from corpusmill.speech.align.hmm.decoding.graph import Anchors, min_frames
from corpusmill.speech.align.hmm.decoding.stretches import Stretch
from corpusmill.speech.align.hmm.recording import Recording
from corpusmill.speech.align.hmm.spelling.speller import Speller, is_sounded
from corpusmill.speech.align.hmm.training.expectation import Example
from corpusmill.speech.align.hmm.training.sample import MAX_RECORDING_S

_MAX_FRAMES = round(MAX_RECORDING_S / FRAME_SHIFT_S)
_SEED_SLACK_FRAMES = 10
_SPELLED_OUT_EVERY = 4
_PAUSE_EDGE_FRAMES = 15
_OPENING_FRAMES = 9000
_DRIFT_FRAMES, _DRIFT_SHARE = 400, 0.15  # How far speech strays from its average pace.


def make_examples(
    recordings: list[Recording], acoustics: Acoustics, speller: Speller, threads: int
) -> list[Example]:
    """An example for each stretch that `acoustics` finds.

    A few stretches with phones come again in letters, for the words that the lexicon lacks.
    """

    def cut(recording: Recording) -> list[tuple[Recording, Stretch, Example]]:
        return [(recording, s, _example(recording, s)) for s in _stretches(recording, acoustics)]

    found = chain.from_iterable(ordered_map(cut, recordings, threads))
    examples = []
    for number, (recording, stretch, example) in enumerate(found):
        examples.append(example)
        if speller.lexicon and number % _SPELLED_OUT_EVERY == 0:
            pairs = zip(recording.script.terms[stretch.words], example.words, strict=True)
            style = recording.script.style
            spelled = [[speller.letters(t.spoken, style)] if is_sounded(w) else w for t, w in pairs]
            if spelled != example.words and min_frames(spelled) <= len(example.frames):
                anchors = example.anchors and example.anchors._replace(phones=None)
                examples.append(replace(example, words=spelled, anchors=anchors))
    return examples


def _stretches(recording: Recording, acoustics: Acoustics) -> Iterator[Stretch]:
    """The first of those that are found, up to the most that one recording may teach."""
    frames = 0
    for stretch in filter(recording.fits, recording.stretches(acoustics)):
        if frames < _MAX_FRAMES:
            yield stretch
        frames += stretch.end - stretch.start


def opening(recording: Recording) -> Example:
    """The first minutes of a long recording with no islands. Its words keep near an even pace."""
    speech = recording.audio.heard.speech
    frames = recording.frames if recording.frames <= 2 * _OPENING_FRAMES else _OPENING_FRAMES
    units = np.cumsum([max(1, len(variants[0])) for variants in recording.words])
    spoken = np.cumsum(speech)[:frames]
    drift = _DRIFT_FRAMES + _DRIFT_SHARE * spoken
    earliest, latest = (
        np.searchsorted(units[:-1], (spoken + side * drift) * units[-1] / max(1, speech.sum()))
        for side in (-1, 1)
    )
    return Example(
        recording.audio.frames(slice(0, frames)),
        recording.words[: latest[-1] + 1],
        recording.fold(recording.whole),
        Anchors(2 * earliest, 2 * latest + 2),
        is_excerpt=frames < recording.frames,
    )


def _example(recording: Recording, stretch: Stretch) -> Example:
    """Without the middle of long pauses, which would cost most of the time and teach nothing."""
    speech, anchors = recording.audio.heard.speech[stretch.frames], recording.anchors(stretch)
    words = recording.words[stretch.words]
    kept = np.ones(len(speech), bool)
    for start, end in runs(~speech):
        kept[start + _PAUSE_EDGE_FRAMES : max(0, end - _PAUSE_EDGE_FRAMES)] = False
    kept |= kept.sum() < min_frames(words)
    return Example(
        recording.audio.frames(stretch.frames)[kept],
        words,
        recording.fold(stretch),
        anchors and anchors.rows(kept),
        recording.slack(_SEED_SLACK_FRAMES),
    )

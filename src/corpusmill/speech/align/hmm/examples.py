"""From recordings to training examples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.speech.align.hmm.em import Example
from corpusmill.speech.align.hmm.frontend import runs
from corpusmill.speech.align.hmm.graph import Anchors, min_frames
from corpusmill.speech.align.hmm.model import Acoustics
from corpusmill.speech.align.hmm.recording import Recording
from corpusmill.speech.align.hmm.sample import MAX_RECORDING_S
from corpusmill.speech.align.hmm.spelling import letters
from corpusmill.speech.align.hmm.stretches import Stretch

_MAX_FRAMES = round(MAX_RECORDING_S / FRAME_SHIFT_S)
_SEED_SLACK_FRAMES = 10
_SPELLED_OUT_EVERY = 4
_PAUSE_EDGE_FRAMES = 15
_OPENING_FRAMES = 9000
_DRIFT_FRAMES, _DRIFT_SHARE = 400, 0.15  # How far speech strays from its average pace.


def shorten(recording: Recording) -> Recording:
    """Without the audio that training will not listen to, and with its words cut in proportion."""
    if recording.frames <= _MAX_FRAMES:
        return recording
    heard, count = recording.heard, len(recording.words) * _MAX_FRAMES // recording.frames + 1
    head = {name: values[:_MAX_FRAMES].copy() for name, values in vars(heard).items()}
    seed = recording.seed and replace(recording.seed, words=recording.seed.words[:count])
    written, words = recording.written[:count], recording.words[:count]
    return replace(recording, heard=replace(heard, **head), written=written, words=words, seed=seed)


def make_examples(recordings: Sequence[Recording], acoustics: Acoustics | None) -> list[Example]:
    """An example for each stretch. Without `acoustics`, long recordings with no seed are left out.

    A few stretches with phones come again in letters, for the words that the lexicon lacks.
    """
    usable = [r for r in recordings if acoustics or r.seed or not r.is_long]
    stretches = [
        (r, stretch) for r in usable for stretch in r.stretches(acoustics) if r.fits(stretch)
    ]
    examples = []
    for number, (recording, stretch) in enumerate(stretches):
        example = _example(recording, stretch)
        examples.append(example)
        if number % _SPELLED_OUT_EVERY == 0:
            spelled = [[letters(word)] for word in recording.written[stretch.words]]
            if spelled != example.words and min_frames(spelled) <= len(example.speech):
                examples.append(replace(example, words=spelled))
    return examples


def opening(recording: Recording) -> Example:
    """The first minutes of a long recording, for a flat start: the words keep near an even pace."""
    speech = recording.heard.speech
    frames = recording.frames if recording.frames <= 2 * _OPENING_FRAMES else _OPENING_FRAMES
    units = np.cumsum([max(1, len(variants[0])) for variants in recording.words])
    spoken = np.cumsum(speech)[:frames]
    drift = _DRIFT_FRAMES + _DRIFT_SHARE * spoken
    earliest, latest = (
        np.searchsorted(units[:-1], (spoken + side * drift) * units[-1] / max(1, speech.sum()))
        for side in (-1, 1)
    )
    return Example(
        recording.features[:frames],
        speech[:frames],
        recording.words[: latest[-1] + 1],
        Anchors(2 * earliest, 2 * latest + 2),
        is_excerpt=frames < recording.frames,
    )


def _example(recording: Recording, stretch: Stretch) -> Example:
    """Without the middle of long pauses, which would cost most of the time and teach nothing."""
    speech, anchors = recording.heard.speech[stretch.frames], recording.anchors(stretch)
    words = recording.words[stretch.words]
    kept = np.ones(len(speech), bool)
    for start, end in runs(~speech):
        kept[start + _PAUSE_EDGE_FRAMES : max(0, end - _PAUSE_EDGE_FRAMES)] = False
    kept |= kept.sum() < min_frames(words)
    return Example(
        recording.features[stretch.frames][kept],
        speech[kept],
        words,
        anchors and Anchors(anchors.earliest[kept], anchors.latest[kept]),
        _SEED_SLACK_FRAMES,
    )

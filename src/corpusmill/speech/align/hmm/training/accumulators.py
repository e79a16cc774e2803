"""The sufficient statistics of a training pass, and the model that is estimated from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from corpusmill.speech.align.hmm.acoustics.gmm import Mixtures
from corpusmill.speech.align.hmm.acoustics.inventory import SHARED_PDFS, SILENCE, SPEECH
from corpusmill.speech.align.hmm.acoustics.model import (
    GAUSSIAN_WEIGHT,
    STARTER_WEIGHT,
    AcousticModel,
    expected_blends,
)
from corpusmill.speech.align.hmm.acoustics.phonetics import CLASSES
from corpusmill.speech.align.hmm.arrays import Reals
from corpusmill.speech.align.hmm.decoding.graph import MOVES
from corpusmill.speech.align.hmm.features.normalization import CEPSTRAL_FEATURES

# Priors, in frames. With a weaker one, a state that was once skipped learns to be skipped always.
_PRIOR_MOVES = np.array([30.0, 20.0, 1.0])
_PRIOR_SILENCE_MOVES = np.array([9.0, 1.0, 0.0])
_ANY_SPEECH_MOVES = np.array([0.9, 0.1, 0.001])
_PRIOR_BLEND_FRAMES = 30
_MAX_LEARNED_SHARE = 0.7  # The rest of a blend is its prior, which suits other voices and rooms.
_HALF_TRUST_FRAMES = 3000  # With this much speech, the GMM gets half of its stream weight.
# The share of its weight that the starter loses as the Gaussians gain theirs.
_STARTER_FADE, _STARTER_FADE_WITH_ENCODER = 0.25, 0.5


@dataclass(frozen=True)
class Accumulators:
    powers: Reals
    """The sum of `gmm.powers`, by Gaussian and pdf."""
    classes: Reals
    """The frames of each of the starter's classes, by pdf."""
    moves: Reals
    """How often each of `graph.MOVES` is made, by pdf."""

    @classmethod
    def zeros(cls, gaussians: int, pdfs: int, dimensions: int) -> Self:
        shapes = (gaussians, pdfs, 1 + 2 * dimensions), (pdfs, len(CLASSES)), (pdfs, len(MOVES))
        return cls(*map(np.zeros, shapes))

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.powers + other.powers, self.classes + other.classes, self.moves + other.moves
        )

    @property
    def occupancy(self) -> Reals:
        """The frames of each pdf."""
        return self.powers[..., 0].sum(axis=0)

    def pooled(self) -> Self:
        """With one Gaussian for each pdf."""
        return replace(self, powers=self.powers.sum(axis=0, keepdims=True))

    def estimate(self, like: AcousticModel) -> AcousticModel:
        """The M step. It keeps `like`'s inventory, projection and use of the starter."""
        speech_frames = self.occupancy[SHARED_PDFS:].sum()
        is_aided = like.starter_weight > 0
        trust = speech_frames / (speech_frames + _HALF_TRUST_FRAMES) if is_aided else 1.0
        # An encoder repeats much of what the cepstra say, so together they count no more.
        share = CEPSTRAL_FEATURES / like.projection.shape[1]
        fade = _STARTER_FADE if share == 1 else _STARTER_FADE_WITH_ENCODER
        return replace(
            like,
            mixtures=self.mixtures(),
            blends=self._blends(expected_blends(like.inventory)),
            transitions=self._transitions(),
            gaussian_weight=round(float(GAUSSIAN_WEIGHT * share * trust), 6),
            starter_weight=round(float(STARTER_WEIGHT * is_aided * (1 - fade * trust)), 6),
        )

    def mixtures(self) -> Mixtures:
        """The garbage pdf is one Gaussian over the frames of all letters."""
        sums = self.powers.copy()
        sums[:, SPEECH] = 0
        sums[0, SPEECH] = self.powers[:, SPEECH:].sum(axis=(0, 1))
        return Mixtures.estimate(sums)

    def _blends(self, expected: Reals) -> Reals:
        counts = self.classes.copy()
        counts[SPEECH] = counts[SHARED_PDFS:].sum(axis=0)
        frames = counts.sum(axis=1, keepdims=True)
        per_frame = _MAX_LEARNED_SHARE / (frames + _PRIOR_BLEND_FRAMES)
        return per_frame * counts + (1 - per_frame * frames) * expected

    def _transitions(self) -> Reals:
        smoothed = self.moves + _PRIOR_MOVES
        smoothed[SILENCE] = self.moves[SILENCE] + _PRIOR_SILENCE_MOVES
        smoothed[SPEECH] = _ANY_SPEECH_MOVES
        return smoothed / smoothed.sum(axis=1, keepdims=True)


def total_of(counts: Sequence[Accumulators]) -> Accumulators:
    return sum(counts[1:], counts[0])

"""The acoustic model, which scores each pdf at each frame.

A score is a weighted sum of two streams. One is a GMM trained on the corpus. In the other, a pdf is
a mixture (a blend) of the phone classes of the pretrained starter network. Each stream is a
log-likelihood ratio to the garbage pdf, `SPEECH`, so that scores compare across recordings.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import logsumexp

from corpusmill.speech.align.hmm.acoustics.gmm import Mixtures, powers
from corpusmill.speech.align.hmm.acoustics.inventory import (
    SHARED_PDFS,
    SILENCE,
    SPEECH,
    STATES,
    Inventory,
)
from corpusmill.speech.align.hmm.acoustics.kernels import combine_streams
from corpusmill.speech.align.hmm.acoustics.phonetics import (
    CLASSES,
    FIRST_PHONE,
    NOISE,
    QUIET,
    expected_classes,
)
from corpusmill.speech.align.hmm.arrays import Flags, Floats, Ints, Reals
from corpusmill.speech.align.hmm.features.normalization import CEPSTRAL_FEATURES

# The stream weights are also acoustic scales: they are under 1 because frames are correlated.
GAUSSIAN_WEIGHT = 0.1
STARTER_WEIGHT = 0.3

_SUNG_LETTER_FRAMES = 13  # Speech has 8 to 11.
_SILENCE_BLEND = 0.9, 0.1
_QUIET_IN_LETTERS, _NOISE_IN_LETTERS = 0.005, 0.001


@dataclass(frozen=True)
class Frames:
    """The acoustic model's input, with a row for each 10 ms."""

    features: Floats
    """Cepstra with deltas and delta-deltas, and then any pretrained encoder's output."""
    classes: Floats
    """The likelihood of each of the starter's classes: its posterior divided by its prior."""
    noise: Floats
    """The starter's posterior of noise."""
    speech: Flags
    """Loud enough that somebody may be speaking."""
    pause: Floats
    """The probability of a pause: it is not that loud, and the starter hears no speech either."""

    def __len__(self) -> int:
        return len(self.speech)

    def __getitem__(self, rows: slice | Flags) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True)
class AcousticModel:
    """What training estimates. Arrays have a row for each pdf."""

    inventory: Inventory
    projection: Floats
    """The transform from a frame's features to the Gaussians' input."""
    mixtures: Mixtures
    blends: Reals
    """The mixture weight of each of the starter's classes."""
    transitions: Reals
    """The probability of each of `graph.MOVES`."""
    gaussian_weight: float
    starter_weight: float

    def score(self, frames: Frames) -> Floats:
        """The score of every pdf, by frame."""
        log_likelihoods, _ = self.mixtures.score(self.powers(frames))
        return self.weigh(frames, log_likelihoods, self.blended(frames))

    def powers(self, frames: Frames) -> Floats:
        """The `gmm.powers` of the projected features."""
        is_identity = len(self.projection) == CEPSTRAL_FEATURES
        return powers(frames.features if is_identity else frames.features @ self.projection)

    def weigh(self, frames: Frames, log_likelihoods: Floats, blended: Floats) -> Floats:
        """Combine the two streams. Their first columns must be `SILENCE` and `SPEECH`."""
        scores, starter = np.empty_like(blended), np.log(blended)
        weights = np.float32(self.gaussian_weight), np.float32(self.starter_weight)
        pause = frames.pause if self.starter_weight else (~frames.speech).astype(np.float32)
        combine_streams(log_likelihoods, starter, frames.noise, pause, *weights, scores)
        return scores

    def weigh_network(self, frames: Frames, log_likelihoods: Floats) -> Floats:
        """With a round's network in place of the GMM. Garbage scores the mean of speech pdfs."""
        scores = np.array(log_likelihoods, np.float32, order="C")
        scores[:, SPEECH] = logsumexp(scores[:, SPEECH:], axis=1) - np.log(scores.shape[1] - SPEECH)
        return self.weigh(frames, scores, self.blended(frames))

    def blended(self, frames: Frames, pdfs: Ints | slice = slice(None)) -> Floats:
        """The starter's likelihoods, by frame and pdf."""
        return frames.classes @ self._blends32[pdfs].T

    @cached_property
    def is_sung(self) -> bool:
        """Whether its letters last so long that a held sound is no sign of untranscribed speech."""
        stays = self.transitions[SHARED_PDFS:, 0]
        return bool(len(stays)) and STATES * np.mean(1 / (1 - stays)) > _SUNG_LETTER_FRAMES

    @cached_property
    def _blends32(self) -> Floats:
        return self.blends.astype(np.float32)


def expected_blends(inventory: Inventory) -> Reals:
    """The prior weight of each of the starter's classes in each pdf."""
    shared = np.zeros((2, len(CLASSES)))
    shared[SPEECH, FIRST_PHONE:] = 1 / (len(CLASSES) - FIRST_PHONE)
    shares = np.vstack([shared, *map(expected_classes, inventory.allophones)])
    shares[:, [QUIET, NOISE]] = _QUIET_IN_LETTERS, _NOISE_IN_LETTERS
    shares[SILENCE] = 0.01 * shares[SPEECH]
    shares[SILENCE, [QUIET, NOISE]] = _SILENCE_BLEND
    return shares

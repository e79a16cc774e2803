"""The front end: from an utterance's filterbanks to the acoustic model's input."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.formats.encoder_features import Encoding
from corpusmill.runtime.parallel import lazy
from corpusmill.speech.align.hmm.acoustics.kernels import row_maxima
from corpusmill.speech.align.hmm.acoustics.model import Frames
from corpusmill.speech.align.hmm.acoustics.phonetics import NOISE, QUIET
from corpusmill.speech.align.hmm.arrays import Flags, Floats, percentiles, sliding
from corpusmill.speech.align.hmm.features.normalization import NormalizedFeatures, with_deltas
from corpusmill.speech.align.hmm.features.starter import Starter

_SMOOTHING_REACH = 3
_LOUD_NATS = 3.5  # 15 dB.
_ECHO_FRAMES = 10
_BLOCK_FRAMES = 10_000


@dataclass(frozen=True)
class FrontEnd:
    """The starter network, and the settings of the filterbanks that it is given."""

    starter: Starter
    settings: FeatureSettings


@dataclass(frozen=True)
class AudioFeatures:
    """One utterance's features. Frames are assembled on request, since an hour would be too big."""

    front_end: FrontEnd
    stored: Floats
    """Filterbanks, as they are stored."""
    normalized: NormalizedFeatures
    encoding: Encoding | None

    def __len__(self) -> int:
        return len(self.stored)

    def frames(self, rows: slice) -> Frames:
        parts = [self._cepstra[rows]]
        if self.encoding:
            parts.append(self.encoding.frames(np.arange(*rows.indices(len(self)))))
        posteriors = self.front_end.starter.posteriors(self._embeddings[rows])
        likelihoods = posteriors / self.front_end.starter.priors
        noise, speech = posteriors[:, NOISE].copy(), self.normalized.speech[rows]
        pause = (noise + posteriors[:, QUIET]) * ~speech
        return Frames(np.hstack(parts), likelihoods, noise, speech, pause)

    @lazy
    def voiced(self) -> Flags:
        """Frames above the noise floor that the starter also classifies as speech."""
        return self.normalized.speech & (self._kinds.sum(axis=1) < 0.5)

    def noisy(self, in_words: Flags) -> Flags:
        """Frames that the starter takes for noise, or that are nearly as loud as the words."""
        peaks = row_maxima(self.stored)
        spoken = percentiles(peaks[in_words], 50)[0] if in_words.any() else np.inf
        room = percentiles(peaks[peaks > 0], 5)[0] if peaks.max() > 0 else 0
        loud = peaks > max(spoken - _LOUD_NATS, (spoken + room) / 2)
        # Loud frames beside a word are its reverberation.
        echoing = sliding(maximum_filter1d, in_words, _ECHO_FRAMES)
        return (self._kinds[:, NOISE] > 0.5) | (loud & ~echoing)

    @lazy
    def _kinds(self) -> Floats:
        """The probability of `QUIET` and of `NOISE`."""
        blocks = np.array_split(self._embeddings, 1 + len(self) // _BLOCK_FRAMES)
        kinds = np.vstack([self.front_end.starter.posteriors(b)[:, [QUIET, NOISE]] for b in blocks])
        return sliding(uniform_filter1d, kinds, _SMOOTHING_REACH, "reflect")

    @lazy
    def _cepstra(self) -> Floats:
        return with_deltas(self.normalized.cepstra)

    @lazy
    def _embeddings(self) -> Floats:
        return self.front_end.starter.embed(self.stored, self.front_end.settings)

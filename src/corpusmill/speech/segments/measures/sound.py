"""The measures of a piece's sound, from the levels that were kept when it was decoded."""

import math

import numpy as np

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.formats.audio import levels
from corpusmill.speech.align.hmm.features.starter import converted
from corpusmill.speech.segments.measures.measuring import PieceAudio
from corpusmill.speech.segments.measures.noise import band_powers, noise_shares
from corpusmill.speech.segments.pieces import Piece

_SNR_RANGE_DB = (-20, 60)
_CLIFF_HZ, _CLIFF_DB, _AUDIBLE_DB, _LOWEST_CLIFF_HZ = 750, 22, 70, 2000


def snr_db(piece: Piece, audio: PieceAudio) -> float | None:
    """The speech's power over the noise's, each taken over all of it. Plain audio has none."""
    if not piece.split or len(frames := audio.levels) < 2 or not frames["power"].any():
        return None
    offset = np.median(frames["mean"])  # A constant is no sound.
    power = (frames["power"] - offset * (2 * frames["mean"] - offset)).clip(0)
    settings = FeatureSettings(sample_rate=audio.feature_rate, num_mel_bins=audio.features.shape[1])
    fbank = converted(audio.features[: len(power)], settings)
    bands = band_powers(fbank, frames["mean"] - offset, power)
    noise = (noise_shares(bands, power) * bands).sum(dtype=float) + 1e-30
    speech = max(bands.sum(dtype=float) - noise, 1e-30)
    return round(float(np.clip(10 * math.log10(speech / noise), *_SNR_RANGE_DB)), 1)


def clipped_share(piece: Piece, audio: PieceAudio) -> float | None:
    """Of the samples at its own two extremes, so clipping still shows once it is turned down."""
    if not len(frames := audio.levels):
        return None
    peaks = frames["peaks"]
    ceilings = peaks.max(axis=0)
    ceilings[(ceilings > 1) & (ceilings < 2)] = 1
    at_ceiling = frames["at_peaks"][peaks >= levels.NEAR_PEAK * ceilings]
    return round(float(at_ceiling.sum()) / len(frames), 4)


def bandwidth_hz(piece: Piece, audio: PieceAudio) -> float:
    """Where its spectrum falls off a cliff, as a filter leaves it, or else where it fades out.

    Under a cliff lies the noise of rounding or of a codec, which no fixed threshold would fit.
    """
    band_hz = piece.source.sample_rate / 2 / levels.BANDS
    spectrum = 10 * np.log10((10 ** (audio.steps["spectrum_db"] / 10)).mean(axis=0))
    from_here_up = np.maximum.accumulate(spectrum[::-1])[::-1]
    end, reach = (from_here_up > spectrum.max() - _AUDIBLE_DB).sum(), math.ceil(_CLIFF_HZ / band_hz)
    falls = from_here_up[:-reach] - from_here_up[reach:]
    falls[: round(_LOWEST_CLIFF_HZ / band_hz)] = 0
    if len(cliffs := np.flatnonzero(falls >= _CLIFF_DB)):
        end = min(end, (from_here_up > from_here_up[cliffs[0]] - _CLIFF_DB / 2).sum())
    return round(end * band_hz)


def loudness_lufs(piece: Piece, audio: PieceAudio) -> float | None:
    loudness = levels.loudness_lufs(audio.levels)
    return None if loudness is None else round(loudness, 2)

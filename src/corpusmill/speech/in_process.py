"""Aligning samples and text in this process, as a build aligns a corpus of that one recording."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from corpusmill.config.speech.segments import SegmentSettings
from corpusmill.corpora.limits import MAX_UTTERANCE_HOURS, MAX_UTTERANCE_WORDS
from corpusmill.errors import UserError
from corpusmill.formats.audio.decoding import Samples, mono_at
from corpusmill.formats.audio.fbank import fbank
from corpusmill.formats.encoder_features import Encoding, mean_row
from corpusmill.normalize import written_words
from corpusmill.runtime.devices import DeviceSetting, resolve_device
from corpusmill.speech.align.encoder.revisions import of_saved_aligner
from corpusmill.speech.align.hmm.align import align_utterance
from corpusmill.speech.align.hmm.features.front_end import AudioFeatures
from corpusmill.speech.align.hmm.features.normalization import normalize_alone
from corpusmill.speech.align.hmm.languages import for_language, primary_language
from corpusmill.speech.align.hmm.model import AlignerModel
from corpusmill.speech.align.hmm.spelling.transcript import read_script
from corpusmill.speech.align.hmm.utterance import PreparedUtterance, Scorer
from corpusmill.speech.align.realignment.publish import saved_networks
from corpusmill.speech.segments.clock import Clock
from corpusmill.speech.segments.parts import parts_of
from corpusmill.speech.segments.pieces import TimedEvent, TimedWord
from corpusmill.workflow.planning.cache import ScanCache

if TYPE_CHECKING:
    from corpusmill.speech.align.encoder.network import SpeechEncoder

_MIN_RATE, _MAX_RATE, _MAX_CHANNELS = 1000, 768_000, 64


@dataclass(frozen=True)
class TimedSegment:
    """What a line of words.jsonl says of the audio. Times are seconds from the first sample."""

    start: float
    end: float
    score: float
    suspect: bool
    words: list[TimedWord]


@dataclass(frozen=True)
class Timings:
    segments: list[TimedSegment]
    """One, unless the audio is long."""
    events: list[TimedEvent]

    @property
    def words(self) -> list[TimedWord]:
        return [word for segment in self.segments for word in segment.words]

    @property
    def suspect(self) -> bool:
        """Whether any segment is."""
        return any(segment.suspect for segment in self.segments)


class Aligner:
    """A build's `speech/aligner` folder, loaded once. Several threads may share it.

    `encoder` says where its encoder's folder now lies, if that has moved. `language` chooses among
    the aligners of a build that had several.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        device: DeviceSetting = "auto",
        encoder: str | os.PathLike[str] | None = None,
        language: str | None = None,
    ) -> None:
        folder, code = Path(folder), primary_language(language)
        self._model = AlignerModel.load(for_language(folder, code))
        self._scorers = [_scorer(for_language(one, code), device) for one in saved_networks(folder)]
        self._encoder: SpeechEncoder | None = None
        moved = os.fspath(Path(encoder).resolve()) if encoder else None
        if chosen := of_saved_aligner(ScanCache(), folder, moved):
            from corpusmill.speech.align.encoder import network

            self._encoder = network.SpeechEncoder(*chosen, resolve_device(device))

    def align(self, samples: ArrayLike, sample_rate: int, text: str) -> Timings:
        """Find the words of `text`, or raise `UserError` where a build would reject them.

        `samples` are floats from -1 to 1, or signed integers. Several channels are mixed.
        """
        frames = _as_frames(samples, sample_rate)
        utterance = self._utterance(frames, sample_rate, text)
        if rejection := utterance.rejection:
            raise UserError(f"Cannot align the text: {rejection.detail}.")
        found, _ = align_utterance(self._model, utterance)
        for scorer in self._scorers:
            found, _ = align_utterance(self._model, utterance, scorer=scorer, previous=found)
        clock = Clock(0, 0, min(utterance.duration_s, len(frames) / sample_rate))
        return Timings(
            [
                TimedSegment(p.start_s, p.end_s, p.score, p.suspect, list(map(clock.word, p.words)))
                for p in parts_of(found, utterance.duration_s, SegmentSettings())
            ],
            [TimedEvent(e.kind, clock(e.start_s), clock(e.end_s)) for e in found.events],
        )

    def _utterance(self, frames: Samples, sample_rate: int, text: str) -> PreparedUtterance:
        if not 0 < len(written_words(text)) <= MAX_UTTERANCE_WORDS:
            raise UserError(f"The text must have from 1 to {MAX_UTTERANCE_WORDS:,} words.")
        front_end = self._model.front_end
        rate = front_end.settings.sample_rate
        mono = mono_at(frames, sample_rate, rate)
        if not len(features := fbank(mono, rate, front_end.settings.num_mel_bins)):
            raise UserError("The audio is shorter than one frame.")
        audio = AudioFeatures(
            front_end, features, normalize_alone(features), self._encoding(frames, sample_rate)
        )
        return PreparedUtterance(
            "", len(mono) / rate, audio, read_script(text, self._model.speller)
        )

    def _encoding(self, frames: Samples, sample_rate: int) -> Encoding | None:
        if not (encoder := self._encoder):
            return None
        from corpusmill.speech.align.encoder.encode import encode_samples

        rows = encode_samples(encoder, mono_at(frames, sample_rate, encoder.sample_rate))
        return Encoding(encoder.info, rows, mean_row([rows]))


def _scorer(network: Path, device: DeviceSetting) -> Scorer:
    from corpusmill.speech.align.realignment.network import FrameClassifier

    return FrameClassifier.load(network).to(resolve_device(device)).log_likelihoods


def _as_frames(samples: ArrayLike, sample_rate: int) -> Samples:
    """As floats, with a column for each channel. The shorter axis is taken for the channels."""
    array = np.asarray(samples)
    if array.dtype.kind not in "if" or array.ndim not in (1, 2) or not array.size:
        raise UserError("`samples` must be an array of numbers, with one axis or two.")
    frames = array.reshape(len(array), -1)
    frames = frames.T if len(frames) < frames.shape[1] else frames
    if frames.shape[1] > _MAX_CHANNELS:
        raise UserError(f"`samples` has {frames.shape[1]} channels, so it is not audio.")
    if not _MIN_RATE <= sample_rate <= _MAX_RATE:
        raise UserError(f"`sample_rate` is in Hz, such as 16000, and cannot be {sample_rate}.")
    if len(frames) > MAX_UTTERANCE_HOURS * 3600 * sample_rate:
        raise UserError(f"The audio may last at most {MAX_UTTERANCE_HOURS} hours.")
    full_scale = 2 ** (8 * array.itemsize - 1) if array.dtype.kind == "i" else 1
    # Python's own integers become 64 bits wide, and nearly always hold 16-bit samples.
    return frames.astype(np.float32) / (2**15 if array.dtype == np.int64 else full_scale)

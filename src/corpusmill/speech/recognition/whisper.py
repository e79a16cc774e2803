"""Whisper, run by CTranslate2."""

from itertools import accumulate
from typing import Any

import ctranslate2
import numpy as np
import tokenizers
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens

from corpusmill.normalize import written_words
from corpusmill.runtime.devices import Device, takes_gpu
from corpusmill.speech.align.hmm.spelling.writing import is_unspaced
from corpusmill.speech.models import Pretrained
from corpusmill.speech.recognition.activity import Window
from corpusmill.speech.recognition.cublas import load_cublas
from corpusmill.speech.recognition.recogniser import Passage
from corpusmill.speech.recognition.whisper_files import converted, whisper_code

_FRAMES, _FRAME_S = 3000, 0.02  # The features of a window, and the step of the encoder's output.
_BEAM = 5
_TOKENS_PER_SECOND, _SPARE_TOKENS, _MAX_TOKENS = 30, 40, 448  # CTranslate2 allows half of this.
_CPU_BATCH, _CUDA_BATCH = 4, 16


class WhisperRecogniser:
    window_s = 30.0

    def __init__(
        self, model: Pretrained, device: Device, language: str | None, threads: int
    ) -> None:
        on_gpu = takes_gpu(device, "CTranslate2", ctranslate2.get_cuda_device_count, load_cublas)
        folder = converted(model)
        self._model = ctranslate2.models.Whisper(
            str(folder),
            "cuda" if on_gpu else "cpu",
            compute_type="auto" if on_gpu else "int8",
            inter_threads=1 if on_gpu else threads,
            intra_threads=1,  # So that the number of cores changes no sum.
        )
        self.batch = _CUDA_BATCH if on_gpu else _CPU_BATCH
        self._extractor = FeatureExtractor(self._model.n_mels)
        self._tokens = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._suppressed = [*get_suppressed_tokens(self._tokenizer("en"), [-1])]

    def recognise(self, windows: list[Window], language: str | None) -> list[Passage]:
        """Without a `language`, each window is written in its likeliest."""
        spectra = [self._extractor(window.samples)[:, :_FRAMES] for window in windows]
        padded = np.stack([np.pad(one, ((0, 0), (0, _FRAMES - one.shape[1]))) for one in spectra])
        encoded = self._model.encode(
            ctranslate2.StorageView.from_array(np.ascontiguousarray(padded))
        )
        languages = self._languages(encoded, len(windows))
        codes = [
            whisper_code(language) if language else max(own, key=own.__getitem__)
            for own in languages
        ]
        writers = [*map(self._tokenizer, codes)]
        longest_s = max(window.seconds for window in windows)
        results = self._model.generate(
            encoded,
            [[*writer.sot_sequence, writer.no_timestamps] for writer in writers],
            beam_size=_BEAM,
            max_length=min(round(_TOKENS_PER_SECOND * longest_s) + _SPARE_TOKENS, _MAX_TOKENS),
            suppress_tokens=self._suppressed,
            return_no_speech_prob=True,
        )
        ids = [result.sequences_ids[0] for result in results]
        read = self._read_again(encoded, writers, ids, [s.shape[1] for s in spectra])
        passages = []
        for n, result in enumerate(results):
            words, confidences, ends_s = _words(writers[n], ids[n], read[n])
            no_speech = result.no_speech_prob
            passages.append(Passage(words, confidences, ends_s, languages[n], codes[n], no_speech))
        return passages

    def _tokenizer(self, code: str) -> Tokenizer:
        return Tokenizer(self._tokens, self._model.is_multilingual, "transcribe", code)

    def _languages(self, encoded: Any, count: int) -> list[dict[str, float]]:
        if not self._model.is_multilingual:
            return [{"en": 1.0}] * count
        return [
            {token[2:-2]: p for token, p in own} for own in self._model.detect_language(encoded)
        ]

    def _read_again(
        self, encoded: Any, writers: list[Tokenizer], ids: list[list[int]], frames: list[int]
    ) -> list[Any]:
        """For each token's probability and frames. A search keeps only the product."""
        texts = [own or [writers[0].eot] for own in ids]
        by_language = {
            code: self._model.align(
                encoded, writer.sot_sequence, texts, frames, median_filter_width=1
            )
            for code, writer in {writer.language_code: writer for writer in writers}.items()
        }
        return [by_language[w.language_code][n] for n, w in enumerate(writers)]


def _words(
    writer: Tokenizer, ids: list[int], read: Any
) -> tuple[list[str], list[float], list[float]]:
    """With the confidence and the end of each, by its tokens that have letters.

    Punctuation is a matter of taste, and takes the time of the pause after it.
    """
    pieces, tokens = writer.split_tokens_on_unicode(ids)
    probabilities, last_frames = read.text_token_probs, dict(read.alignments)
    words, lettered, ends_s = list[str](), list[list[float]](), list[float]()
    for piece, own, end in zip(pieces, tokens, accumulate(map(len, tokens)), strict=True):
        for number, part in enumerate(written_words(piece)):
            if number or piece[0].isspace() or not words:
                words.append("")
                lettered.append([])
                ends_s.append(ends_s[-1] if ends_s else 0)
            words[-1] += part
            if any(map(str.isalnum, part)):
                lettered[-1] += probabilities[end - len(own) : end]
                ends_s[-1] = max(ends_s[-1], last_frames.get(end - 1, 0) * _FRAME_S)
    return words, [*map(_likelihood, words, lettered)], ends_s


def _likelihood(word: str, probabilities: list[float]) -> float:
    """In a script without spaces a word is a whole clause, so its tokens are averaged."""
    if not probabilities:
        return 1.0
    return float(np.mean(probabilities) if is_unspaced(word) else np.prod(probabilities))

"""Synthetic speech to learn from: made-up words, which eSpeak NG says in many languages."""

import ctypes
import ctypes.util
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import soxr

from corpusmill.formats.audio.fbank import fbank
from corpusmill.speech.align.hmm.acoustics.phonetics import PHONES
from corpusmill.speech.align.hmm.arrays import Floats
from corpusmill.speech.align.hmm.features.starter import FEATURES
from starter.labels import Labelled, frame_labels

_LANGUAGES = "it es fi tr pl cs hu id sw ro de fr pt nl sv hr lt eu ca cy sq et"
_VARIANTS = "m1 m2 m3 m4 m6 m7 f1 f2 f3 f4 f5 klatt klatt2 klatt3 klatt4 Annie linda steph"
_ONSETS = [*"ptkbdgmnlrsfvzhjwptkmnlrr", "ch", "sh", "tr", "st", "pr", "mb", "nd", "gr", "sk", ""]
_CODAS = [*"nmlrst", *[""] * 16]
_SUBSTITUTES = (
    "ɑ:a ɐ:a ɒ:ɔ ʌ:ə ɨ:ɪ ɯ:ʊ y:i ʏ:ɪ ø:e œ:ɛ ɡ:g ɣ:g β:v ʋ:v ɾ:r ʁ:x χ:x ç:ʃ ʒ:ʃ ɕ:ʃ "
    "ʂ:ʃ ʑ:ʃ ɲ:n ʎ:l ɫ:l ɭ:l ʝ:j ɦ:h ɟ:dʒ c:tʃ tɕ:tʃ dʑ:dʒ ts:t,s,s dz:d,z,z "
    "ɜ:ə ɵ:ʊ aɪ:a,a,ɪ aʊ:a,a,ʊ ɛɪ:ɛ,ɛ,ɪ eɪ:e ʌʊ:a,a,ʊ ɔø:ɔ,ɔ,ɪ œy:a,ɛ,ɪ"
)
_NEAREST = dict(pair.split(":") for pair in _SUBSTITUTES.split())
_STOPS = ("p", "t", "k", "tʃ", "b", "d", "g")
_SYNCHRONOUS, _IPA_EVENTS, _PHONEME_EVENT, _RATE, _PITCH, _UTF8 = 2, 3, 7, 1, 3, 1
_WORD_EVENT, _SPACED_IPA = 1, 2 | ord(" ") << 8
_CLOSURE_NATS = 9  # Below the loudest frame.


class _Event(ctypes.Structure):
    """`espeak_EVENT`, in speak_lib.h."""

    _fields_ = (
        ("type", ctypes.c_int),
        ("unused", ctypes.c_int * 3),
        ("position_ms", ctypes.c_int),
        ("sample", ctypes.c_int),
        ("user_data", ctypes.c_void_p),
        ("name", ctypes.c_char * 8),
    )


_Callback = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.POINTER(_Event)
)


class Synthesiser:
    def __init__(self) -> None:
        self._library = ctypes.CDLL(ctypes.util.find_library("espeak-ng"))
        self._rate = self._library.espeak_Initialize(_SYNCHRONOUS, 0, None, _IPA_EVENTS)
        self._callback = _Callback(self._receive)
        self._library.espeak_SetSynthCallback(self._callback)
        self._library.espeak_TextToPhonemes.restype = ctypes.c_char_p
        self._samples: list[np.ndarray] = []
        self._phones: list[tuple[int, str]] = []
        self._words: list[int] = []  # How many phones came before each.

    def say(self, random: np.random.Generator) -> Labelled:
        """A sentence in a random language, voice, pace and pitch."""
        voice = f"{random.choice(_LANGUAGES.split())}+{random.choice(_VARIANTS.split())}"
        pace, pitch = int(random.integers(110, 200)), int(random.integers(25, 80))
        _, features = self._speak(_sentence(random), voice, pace, pitch)
        return Labelled([features], frame_labels(len(features), self._intervals(features)))

    def timed(self, text: str, voice: str, pace: int) -> tuple[Floats, list[tuple[int, int]]]:
        """Samples, and each word's first frame and end, by eSpeak's own account."""
        samples, features = self._speak(text, voice, pace, 50)
        phones = [*self._intervals(features)]
        firsts = {sum(bool(name) for _, name in self._phones[:n]) for n in self._words}
        bounds = pairwise(sorted(firsts | {len(phones)}))
        return samples, [(phones[first][0], phones[end - 1][1]) for first, end in bounds]

    def _speak(self, text: str, voice: str, pace: int, pitch: int) -> tuple[Floats, Floats]:
        self._library.espeak_SetVoiceByName(voice.encode())
        self._library.espeak_SetParameter(_RATE, pace, 0)
        self._library.espeak_SetParameter(_PITCH, pitch, 0)
        self._samples, self._phones, self._words = [], [], []
        self._library.espeak_Synth(
            text.encode(), len(text.encode()) + 1, 0, 1, 0, _UTF8, None, None
        )
        samples = np.concatenate(self._samples).astype(np.float32) / 2**15
        samples = soxr.resample(samples, self._rate, FEATURES.sample_rate)
        return samples, fbank(samples, FEATURES.sample_rate, FEATURES.num_mel_bins)

    def pronounce(self, word: str, language: str) -> list[str]:
        """Its phones in IPA, or none if eSpeak takes it for a word of another language."""
        self._library.espeak_SetVoiceByName(language.encode())
        text = ctypes.byref(ctypes.c_char_p(word.encode()))
        phones = self._library.espeak_TextToPhonemes(text, _UTF8, _SPACED_IPA).decode().split()
        return [phone.strip("-ˈˌ") for phone in phones if "(" not in "".join(phones)]

    def _receive(self, samples: Any, count: int, events: Any) -> int:
        if count > 0:
            self._samples.append(np.ctypeslib.as_array(samples, (count,)).copy())
        for event in events:
            if not event.type:
                break
            if event.type == _WORD_EVENT:
                self._words.append(len(self._phones))
            if event.type == _PHONEME_EVENT:
                self._phones.append(
                    (round(event.position_ms / 10), event.name.decode(errors="ignore"))
                )
        return 0

    def _intervals(self, features: Floats) -> Iterator[tuple[int, int, list[str]]]:
        """eSpeak counts a silence with the phone before it. A stop's closure is the stop's own."""
        silent = features.max(axis=1) < features.max() - _CLOSURE_NATS
        ends = [*(start for start, _ in self._phones[1:]), len(features)]
        sound_ended = 0
        for (start, name), end in zip(self._phones, ends, strict=True):
            if not name:
                continue
            sounds = sounds_of(name)
            is_closure = sounds and sounds[0] in _STOPS and start - sound_ended < 10
            first, sound_ended = sound_ended if is_closure else start, min(end, len(features))
            while sound_ended > start + 2 and silent[sound_ended - 1]:
                sound_ended -= 1
            yield first, sound_ended, sounds


def sounds_of(name: str) -> list[str]:
    """The starter's phones that one of eSpeak's goes through, or none if it has no like."""
    bare = name.strip("-ˈˌːʲʰ\u0303\u032a\u033a\u033b\u031e")
    sounds = _NEAREST.get(bare, bare).split(",")
    return sounds if set(sounds) <= set(PHONES) else []


def _sentence(random: np.random.Generator) -> str:
    def word() -> str:
        parts = [_ONSETS, [*"aeiouaeo"], _CODAS] * random.integers(1, 4)
        return "".join(random.choice(part) for part in parts) + "," * (random.random() < 0.1)

    return " ".join(word() for _ in range(random.integers(3, 12))) + random.choice([*".?!"])

"""Faults that real recordings and transcripts have, put into labelled speech.

The sounds are made here, by other means than those that the starter network was trained on.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import scipy.signal
import soxr
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks.alignment_corpora import RATE, Spans, recordings, samples, save, transcript

Samples = NDArray[np.float64]

_NOTES = (
    "[door slams in background]",
    "(coughs)",
    "((laughs a lot))",
    "{phone rings}",
    "<long sigh>",
)
_CODES = ("EM3985771", "1987", "$4,250", "B12")
_CASES_OF_A_KIND = 16


@dataclass(frozen=True)
class Said:
    samples: Samples
    words: list[str]
    spans: NDArray[np.float64]
    """NaN for words that are not spoken."""

    def inserted(self, sound: Samples, at_s: float) -> "Said":
        later = self.spans.mean(axis=1, keepdims=True) > at_s
        joined = np.insert(self.samples, round(at_s * RATE), sound)
        return Said(joined, self.words, self.spans + later * len(sound) / RATE)

    def noted(self, note: str, before: int) -> "Said":
        spans = np.insert(self.spans, [before] * len(note.split()), np.nan, axis=0)
        return Said(
            self.samples, [*self.words[:before], *note.split(), *self.words[before:]], spans
        )

    def room(self, seconds: float) -> Samples:
        """The recording's own quiet."""
        quiet = self.samples[: max(400, int((np.nanmin(self.spans) - 0.04) * RATE))]
        return np.resize(np.r_[quiet, quiet[::-1]], int(seconds * RATE))

    def as_loud(self, sound: Samples, decibels: float) -> Samples:
        return sound * self.samples.std() / sound.std() * 10 ** (decibels / 20)


def read_said(audio: Path, labels: Spans) -> Said:
    return Said(samples(audio), transcript(audio).split(), labels[audio.stem])


def joined(parts: list[Said]) -> Said:
    starts = np.cumsum([0, *(len(part.samples) for part in parts[:-1])]) / RATE
    return Said(
        np.concatenate([part.samples for part in parts]),
        [word for part in parts for word in part.words],
        np.vstack([part.spans + start for part, start in zip(parts, starts, strict=True)]),
    )


def write_cases(corpus: Path, labels: Spans, folder: Path) -> Spans:
    """Add faulty copies of labelled utterances to `folder`, each named `utterance.kind`."""
    random, spans = np.random.default_rng(0), {}
    files = [audio for audio in recordings(corpus) if len(labels.get(audio.stem, ())) > 4]
    for kind, spoil in KINDS.items():
        for number in random.permutation(len(files))[:_CASES_OF_A_KIND]:
            audio, other = files[number], read_said(files[number - len(files) // 2], labels)
            case, name = spoil(read_said(audio, labels), other, random), f"{audio.stem}.{kind}"
            path = folder / audio.relative_to(corpus).with_name(f"{name}.flac")
            save(path, case.samples / max(1, np.abs(case.samples).max()), " ".join(case.words))
            spans[name] = case.spans
    return spans


def _music(said: Said, other: Said, random: Generator) -> Said:
    tune = said.as_loud(
        np.concatenate([*_notes(random, random.uniform(3, 12))]), random.uniform(-6, 3)
    )
    if random.random() < 0.4:
        return joined([said.inserted(tune, len(said.samples) / RATE), said])
    return said.inserted(tune, random.choice([0, len(said.samples) / RATE]))


def _notes(random: Generator, seconds: float) -> Iterator[Samples]:
    """Chords of frequency-modulated tones, like an electric piano's."""
    ratio, depth, length_s = random.integers(1, 4), random.uniform(0, 3), random.uniform(0.2, 0.5)
    times = np.arange(int(length_s * RATE))[:, None] / RATE
    for _ in range(int(seconds / length_s)):
        phases = 2 * np.pi * times * 130 * 2 ** (random.integers(0, 24, random.integers(1, 4)) / 12)
        tones = np.sin(phases + depth * np.exp(-3 * times) * np.sin(ratio * phases))
        yield (tones * np.exp(-2 * times)).sum(axis=1) * scipy.signal.windows.tukey(
            len(times), 0.05
        )


def _stray_speech(said: Said, other: Said, random: Generator) -> Said:
    """Half a second of another speaker at each end."""
    for at_s in (len(said.samples) / RATE, 0):
        start = int(random.uniform(other.spans[0, 0], other.spans[-1, 1] - 0.5) * RATE)
        said = said.inserted(said.as_loud(other.samples[start : start + RATE // 2], 0), at_s)
    return said


def _narrowband(said: Said, other: Said, random: Generator) -> Said:
    narrow = soxr.resample(said.samples, RATE, 8000)
    if random.random() < 0.5:
        telephone = scipy.signal.butter(4, [300, 3400], "bandpass", fs=8000, output="sos")
        narrow = scipy.signal.sosfiltfilt(telephone, narrow)
    return replace(said, samples=soxr.resample(narrow, 8000, RATE))


def _knock(said: Said, other: Said, random: Generator) -> Said:
    """A tenth of a second, 0.8 s before the speech."""
    lead, count = said.room(0.95 - min(0.8, said.spans[0, 0])), RATE // 10
    wood = scipy.signal.butter(2, random.uniform(300, 3000), fs=RATE, output="sos")
    knock = scipy.signal.sosfilt(wood, random.normal(size=count)) * np.geomspace(1, 0.03, count)
    lead[RATE // 20 : RATE // 20 + count] += said.as_loud(knock, random.uniform(-15, 5))
    return said.inserted(lead, 0)


def _code(said: Said, other: Said, random: Generator) -> Said:
    """A code stands for three or four spoken words."""
    count = random.integers(3, min(5, len(said.words) - 1))
    first = random.integers(0, len(said.words) - count + 1)
    span = said.spans[first, 0], said.spans[first + count - 1, 1]
    words = [*said.words[:first], random.choice(_CODES), *said.words[first + count :]]
    return Said(
        said.samples, words, np.vstack([said.spans[:first], span, said.spans[first + count :]])
    )


def _note(said: Said, other: Said, random: Generator) -> Said:
    """Half of the notes have a sound to go with them: a noise, or speech played backwards."""
    before = random.integers(1, len(said.words))
    if random.random() < 0.5:
        start = int(other.spans[1, 0] * RATE)
        sounds = (
            other.samples[start : start + 12000][::-1],
            random.normal(size=8000) * np.hanning(8000),
        )
        sound = np.r_[said.room(0.1), said.as_loud(sounds[random.integers(2)], -3), said.room(0.1)]
        said = said.inserted(sound, said.spans[before, 0])
    return said.noted(random.choice(_NOTES), before)


def _markup(said: Said, other: Said, random: Generator) -> Said:
    """Tags or parentheses around spoken words, and sometimes a speaker's label."""
    opening, closing = [("<i>", "</i>"), ("(", ")")][random.integers(2)]
    words, first = list(said.words), random.integers(0, len(said.words) - 2)
    words[first] = opening + words[first]
    words[first + random.integers(3)] += closing
    said = replace(said, words=words)
    return said.noted("Interviewer:", 0) if random.random() < 0.5 else said


KINDS: dict[str, Callable[[Said, Said, Generator], Said]] = {
    "music": _music,
    "stray-speech": _stray_speech,
    "narrowband": _narrowband,
    "knock": _knock,
    "code": _code,
    "note": _note,
    "markup": _markup,
}


def long_recording(
    corpus: Path, labels: Spans, talk_s: tuple[int, int, int], unspoken: tuple[int, int, int]
) -> Said:
    """Up to five minutes of labelled speech as one recording.

    At its start, middle and end go `talk_s` of other speakers, and so many `unspoken` sentences.
    """
    files = recordings(corpus)
    parts = [read_said(audio, labels) for audio in files if audio.stem in labels]
    parts = [part for part in parts if len(part.words) == len(part.spans)]
    parts = parts[: np.searchsorted(np.cumsum([len(part.samples) for part in parts]), 300 * RATE)]
    written = {" ".join(part.words) for part in parts}
    others = [a for a in files if a.stem not in labels and transcript(a) not in written]
    talk = np.resize(np.concatenate([samples(audio) for audio in others]), sum(talk_s) * RATE)
    sounds = np.split(talk, np.cumsum(talk_s[:-1]) * RATE)
    texts = np.split(np.array([transcript(a) for a in others[::-1]]), np.cumsum(unspoken))
    extras = [
        Said(sound, words := " ".join(text).split(), np.full((len(words), 2), np.nan))
        for sound, text in zip(sounds, texts, strict=False)
    ]
    half = len(parts) // 2
    return joined([extras[0], *parts[:half], extras[1], *parts[half:], extras[2]])

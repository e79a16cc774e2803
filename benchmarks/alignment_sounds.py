"""Word timings in noise, music, song and hesitant speech, and whether their uncertainty is honest.

`python -m benchmarks.alignment_sounds` prints these figures alone. None depends on the machine.
"""

import logging
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.signal.windows import tukey

from benchmarks.alignment_cases import Said, Samples, read_said
from benchmarks.alignment_corpora import (
    GRIKO,
    RATE,
    TIMIT,
    Spans,
    read_labels,
    recordings,
    samples,
    save,
    transcript,
)
from benchmarks.alignment_runs import Alignments, align, errors_ms, is_set_aside, mean_errors
from benchmarks.measures_data import is_held_out, read
from benchmarks.support import DATA, figure

SINGING = DATA / "singing" / "corpus"

_SNR_DB, _LEAD_S = 5, 1
_FAR_MS, _OFF_MS = 300, 100
_DOUBTFUL_MS = 50


def run(work: Path, has_encoder: bool) -> None:
    logging.getLogger("corpusmill").setLevel(logging.ERROR)
    corpora = {"timit-sample": (TIMIT, read_labels(TIMIT)), "griko": (GRIKO, read_labels(GRIKO))}
    corpora |= {kind: (work / kind, in_sound(kind, work / kind)) for kind in ("noise", "music")}
    corpora["hesitations"] = work / "hesitant", hesitant(work / "hesitant")
    corpora["singing"] = SINGING, read_labels(SINGING)
    pooled = []
    for name, (corpus, labels) in corpora.items():
        found = align(recordings(corpus))
        figure(f"{name}: error", mean_errors(found, labels))
        pooled.append(_doubts(found, labels))
        _far_off(found, labels)
        figure("  most uncertain tenth", _caught(pooled[-1]))
        if has_encoder and name in ("noise", "griko"):
            figure(
                "  with the encoder", mean_errors(align(recordings(corpus), encode=True), labels)
            )
    figure("all together: most uncertain tenth", _caught(rows := np.vstack(pooled)))
    for low, high in pairwise((0, 15, 25, _DOUBTFUL_MS, np.inf)):
        own = rows[(low <= rows[:, 0]) & (rows[:, 0] < high) & (rows[:, 2] == 1)]
        means = f"expected {own[:, 0].mean():.0f} ms, found {own[:, 1].mean():.0f}"
        figure(f"  set aside, uncertainty from {low} ms", f"{len(own)} boundaries; {means}")
    scores = [one.score for one in align(recordings(DATA / "voices" / "yoruba")).values()]
    figure("yoruba, which the starter never heard: mean score", f"{np.mean(scores):.3f}")


def _doubts(found: Alignments, labels: Spans) -> np.ndarray:
    """For each boundary, its uncertainty, its error, and whether it is set aside."""
    return np.array(
        [
            (*pair, is_set_aside(name))
            for name, errors in errors_ms(found, labels).items()
            for word, own in zip(found[name].words, errors, strict=True)
            if word.uncertainty_ms
            for pair in zip(word.uncertainty_ms, own, strict=True)
        ]
    )


def _caught(rows: np.ndarray) -> str:
    def share(own: np.ndarray) -> str:
        is_off = own[np.argsort(-own[:, 0], kind="stable"), 1] >= _OFF_MS
        return f"{is_off[: len(own) // 10].sum()} of {is_off.sum()}"

    return f"has {share(rows)} that are {_OFF_MS} ms off (set aside {share(rows[rows[:, 2] == 1])})"


def _far_off(found: Alignments, labels: Spans) -> None:
    """A boundary is flagged if its file is suspect, or its word's uncertainty is large."""
    far = unflagged = 0
    for name, errors in errors_ms(found, labels).items():
        words = [found[name].words[n] for n in np.flatnonzero(errors.max(axis=1) >= _FAR_MS)]
        is_sure = any(max(word.uncertainty_ms or [0]) < _DOUBTFUL_MS for word in words)
        far, unflagged = far + bool(words), unflagged + (is_sure and not found[name].suspect)
    figure(f"  files with a boundary {_FAR_MS} ms off", f"{far}, of which {unflagged} not flagged")
    figure("  suspect", f"{sum(one.suspect for one in found.values())} of {len(found)}")


def in_sound(kind: str, folder: Path, seed: int = 0) -> Spans:
    """TIMIT over sounds that the starter never heard, which go on for a second at each end."""
    random, labels = np.random.default_rng(seed), read_labels(TIMIT)
    sounds = [read(f) for f in sorted((DATA / "sounds" / kind).rglob("*.opus")) if is_held_out(f)]
    for audio in recordings(TIMIT):
        speech, sound = samples(audio), np.zeros(1)
        padded = np.pad(speech, _LEAD_S * RATE)
        while sound.std() < 1e-3:  # Some recordings are mostly digital silence.
            whole = sounds[random.integers(len(sounds))]
            sound = np.resize(np.roll(whole, -random.integers(len(whole))), len(padded))
        mixed = padded + sound * speech.std() / sound.std() / 10 ** (_SNR_DB / 20)
        save(folder / audio.relative_to(TIMIT), 0.7 * mixed / abs(mixed).max(), transcript(audio))
    return {name: spans + _LEAD_S for name, spans in labels.items()}


def hesitant(folder: Path) -> Spans:
    """TIMIT with a filler or a false start before one word of each labelled sentence."""
    random, labels, moved = np.random.default_rng(0), read_labels(TIMIT), {}
    for number, audio in enumerate(recordings(TIMIT)):
        if audio.stem not in labels:
            save(folder / audio.relative_to(TIMIT), samples(audio), transcript(audio))
            continue
        said = read_said(audio, labels)
        start_s = said.spans[random.integers(1, len(said.words)), 0]
        sound = (_filler if number % 2 else _false_start)(said, start_s, random.uniform(0.2, 0.5))
        before, after = (said.room(random.choice([0, 0.1, 0.25])) for _ in range(2))
        said = said.inserted(np.r_[before, sound * tukey(len(sound), 0.2), after], start_s)
        save(folder / audio.relative_to(TIMIT), said.samples, transcript(audio))
        moved[audio.stem] = said.spans
    return moved


def _false_start(said: Said, start_s: float, length_s: float) -> Samples:
    return said.samples[int(start_s * RATE) :][: int(length_s * RATE)]


def _filler(said: Said, start_s: float, length_s: float) -> Samples:
    """One period of the loudest vowel, held."""
    peak, lags = int(np.abs(said.samples).argmax()), np.arange(RATE // 350, RATE // 70)
    vowel = said.samples[peak:]
    period = lags[np.argmax([vowel[:400] @ vowel[lag:][:400] for lag in lags])]
    return 0.4 * np.resize(vowel[:period], int(length_s * RATE))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        run(Path(temporary), has_encoder=True)

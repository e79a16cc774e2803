"""Harder corpora made from real ones, with word boundaries that are still known."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import Literal

import numpy as np
import scipy.signal
import soundfile
import soxr
from numpy.typing import NDArray

from benchmarks.support import DATA

Spans = dict[str, NDArray[np.float64]]
"""For each recording's name, a row of start and end for each word."""

TIMIT = DATA / "timit-sample" / "corpus"
GRIKO = DATA / "griko" / "corpus"
HOUR = DATA / "librispeech-hour"
RATE = 16000

Noisy = Literal["all", "pauses", "nothing"]
"""What the added noise covers."""


def read_labels(corpus: Path) -> Spans:
    """From words.tsv beside the corpus."""
    rows = defaultdict(list)
    with (corpus.parent / "words.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            rows[row["audio"]].append((float(row["start"]), float(row["end"])))
    return {name: np.array(spans) for name, spans in rows.items()}


def recordings(corpus: Path) -> list[Path]:
    return sorted(path for path in corpus.rglob("*") if path.suffix in (".flac", ".opus", ".wav"))


def transcript(audio: Path) -> str:
    text, lab = audio.with_suffix(".txt"), audio.with_suffix(".lab")
    return (text if text.exists() else lab).read_text(encoding="utf-8").strip()


def samples(audio: Path) -> NDArray[np.float64]:
    values, rate = soundfile.read(audio)
    return values if rate == RATE else soxr.resample(values, rate, RATE)


def save(audio: Path, values: NDArray[np.float64], text: str) -> None:
    audio.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(audio, values.clip(-1, 1), RATE)
    audio.with_suffix(".txt").write_text(text, encoding="utf-8")


def degrade(corpus: Path, folder: Path, labels: Spans, cuts: Spans, noisy: Noisy = "all") -> Spans:
    """TIMIT with pauses of up to 2 s, noise at 15 dB and digital silence at both ends.

    Pauses go between labelled words or, in the unlabelled half, between those of `cuts`.
    """
    random = np.random.default_rng(0)
    moved = {}
    for audio in recordings(corpus):
        speech, spans = samples(audio), (cuts | labels)[audio.stem].copy()
        power = np.mean(speech[int(spans[0, 0] * RATE) : int(spans[-1, 1] * RATE)] ** 2)
        paused = random.choice(len(spans) - 1, min(2, len(spans) - 1), replace=False)
        for word in sorted(paused, reverse=True):
            pause = np.full(int(random.uniform(0.2, 2) * RATE), np.nan)
            speech = np.insert(speech, int(spans[word, 1] * RATE), pause)
            spans[word + 1 :] += len(pause) / RATE
        room, zeros = (random.uniform(0, 1, (2, 2)) * RATE).astype(int)
        speech = np.pad(speech, room, constant_values=np.nan)
        covered = {"all": True, "pauses": np.isnan(speech), "nothing": False}[noisy]
        colour = [1, -random.uniform(0, 0.95)]  # From white noise to a rumble.
        noise = scipy.signal.lfilter([1], colour, random.standard_normal(len(speech)))
        speech = np.nan_to_num(speech) + covered * noise * np.sqrt(
            power / np.mean(noise**2) / 10**1.5
        )
        save(folder / audio.relative_to(corpus), np.pad(speech, zeros), transcript(audio))
        moved[audio.stem] = spans + (room[0] + zeros[0]) / RATE
    return {name: moved[name] for name in labels if name in moved}


def swap(corpus: Path, folder: Path, share: float) -> set[str]:
    """Link a corpus with this share of its transcripts passed round, and name those now wrong."""
    files = recordings(corpus)
    texts = {audio: transcript(audio) for audio in files}
    order = np.random.default_rng(0).permutation(len(files))
    chosen = [files[i] for i in order[: round(share * len(files))]]
    given = texts | {audio: texts[chosen[i - 1]] for i, audio in enumerate(chosen)}
    for audio in files:
        link = folder / audio.relative_to(corpus)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(audio)
        link.with_suffix(".txt").write_text(given[audio], encoding="utf-8")
    return {audio.stem for audio in files if given[audio] != texts[audio]}


def join(files: list[Path], audio: Path) -> dict[str, float]:
    """Join recordings and their transcripts into one, and say where each starts."""
    parts = [samples(file) for file in files]
    save(audio, np.concatenate(parts), " ".join(map(transcript, files)))
    starts = np.cumsum([0, *map(len, parts[:-1])]) / RATE
    return {file.stem: float(start) for file, start in zip(files, starts, strict=True)}

"""Speech with known noise, clipping and bandwidth."""

from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.support import DATA

RATE = 16000


def read(file: Path) -> np.ndarray:
    samples, rate = soundfile.read(file, always_2d=True)
    return soxr.resample(samples.mean(axis=1), rate, RATE)


def is_held_out(noise: Path) -> bool:
    """From the network's training: ESC-10's last two folds, two places and a piece of music."""
    return noise.name.startswith(("4-", "5-", "city", "wind", "jazz"))


def utterances(corpus: str, count: int) -> list[tuple[Path, str]]:
    """Audio files with their text, spread evenly over the corpus."""
    texts = sorted(f for f in (DATA / corpus).rglob("*") if f.suffix in (".txt", ".lab"))
    chosen = texts[:: max(1, len(texts) // count)][:count]
    suffix = ".flac" if chosen[0].with_suffix(".flac").exists() else ".opus"
    return [(file.with_suffix(suffix), file.read_text("utf-8")) for file in chosen]


def save(
    folder: Path, speaker: str, name: str, samples: np.ndarray, text: str, rate: int = RATE
) -> None:
    (folder / speaker).mkdir(parents=True, exist_ok=True)
    soundfile.write(folder / speaker / f"{name}.flac", 0.7 * samples / abs(samples).max(), rate)
    (folder / speaker / f"{name}.txt").write_text(text, "utf-8")


def noisy_corpus(
    folder: Path, sources: list[tuple[Path, str]], seed: int, held_out: bool
) -> dict[str, tuple[str, float]]:
    """By id, the kind of noise and the SNR: the speech's mean square over the noise's."""
    random, truth = np.random.default_rng(seed), {}
    kinds = [*sorted((DATA / "sounds/noise").iterdir()), DATA / "sounds/music"]
    for number, (file, text) in enumerate(sources):
        speech, kind = read(file), kinds[number % len(kinds)]
        noises = [one for one in sorted(kind.glob("*.opus")) if is_held_out(one) == held_out]
        noise = np.zeros(1)
        while noise.std() < 1e-3:  # Some recordings are mostly digital silence.
            whole = read(random.choice(noises))
            noise = np.resize(np.roll(whole, -random.integers(len(whole))), len(speech))
        snr_db = random.uniform(0, 30)
        noise *= speech.std() / noise.std() / 10 ** (snr_db / 20)
        save(folder, file.parent.name, f"{number}-{file.stem}", speech + noise, text)
        truth[f"{number}-{file.stem}"] = kind.name, snr_db
    return truth

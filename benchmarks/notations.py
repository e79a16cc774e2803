"""Subtitles that are out of step, the choice of tiers, and the time that matching edits takes."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.alignment_corpora import RATE, recordings, samples, transcript
from benchmarks.support import DATA, figure
from corpusmill.config.load import load_config
from corpusmill.corpora.decisions.revision import Revision
from corpusmill.corpora.documents.content import fits_better
from corpusmill.corpora.documents.lag import lag_of
from corpusmill.corpora.matching import compare_words
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.formats.annotations.tiers import Interval, Tier
from corpusmill.formats.decisions import Decision, occurrences, text_mark
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import write, write_pair
from tests.documents.writing import praat

_SENTENCES = 20
_TRANSLATION_SPREAD = 0.2  # Of the logarithm of a translation's length, about its original's.


def run(work: Path, quick: bool) -> None:
    _lags(work, 2 if quick else 15)
    _tiers()
    _matching(work, quick)


def _lags(work: Path, talks: int) -> None:
    random, files = np.random.default_rng(0), sorted(DATA.glob("griko/corpus/**/*.flac"))
    tunes = sorted((DATA / "sounds/music").rglob("*.opus"))
    found = np.zeros((2, 3), int)
    for talk in range(talks):
        parts, cues = [], []
        for file in files[talk * _SENTENCES :][:_SENTENCES]:
            parts += [np.zeros(round(random.choice([0.2, 0.5, 1, 5]) * RATE)), samples(file)]
            end_s = sum(map(len, parts)) / RATE
            cues.append((end_s - len(parts[-1]) / RATE, end_s + random.uniform(0, 0.5)))
        speech = np.concatenate(parts)
        music = np.resize(samples(tunes[talk % len(tunes)]), len(speech))
        for row, gain in enumerate((0.02, 0.5)):
            mix = speech + gain * speech.std() / music.std() * music
            soundfile.write(path := work / f"{talk}-{row}.wav", mix / np.abs(mix).max(), RATE)
            for column, lag_s in enumerate((0, 6, -20)):
                moved = [(a + lag_s, b + lag_s) for a, b in cues if a + lag_s >= 0]
                found[row, column] += bool(lag_of(str(path), moved, ScanCache()))
    for label, row in zip(("quiet", "with music 6 dB under"), found, strict=True):
        figure(f"out of step, of {talks} talks, {label}: on time, 6 s late, 20 s early", str(row))


def _tiers() -> None:
    random = np.random.default_rng(0)
    for name in ("griko/corpus", "mboshi/train"):
        said = [(soundfile.info(f).duration, transcript(f)) for f in recordings(DATA / name)]
        for size in (20, 100):
            right = wrong = 0
            for _ in range(100):
                rows = [said[n] for n in random.choice(len(said), size, replace=False)]
                own = [Interval(100 * n, 100 * n + s, text) for n, (s, text) in enumerate(rows)]
                scales = random.lognormal(0, _TRANSLATION_SPREAD, size)
                other = [
                    one._replace(text="x" * round(scale * sum(map(str.isalpha, one.text))))
                    for one, scale in zip(own, scales, strict=True)
                ]
                right += fits_better(Tier("a", own), Tier("b", other))
                wrong += fits_better(Tier("b", other), Tier("a", own))
            figure(f"{name}, 100 files of {size} utterances", f"{right} right, {wrong} wrong")


def _matching(work: Path, quick: bool) -> None:
    for size in (4000,) if quick else (4000, 40_000):
        words = [f"w{n}" for n in np.random.default_rng(0).zipf(1.2, size) % 20_000]
        edited = ["new" if n % 100 == 50 else word for n, word in enumerate(words)]
        _timed(f"{size:,} words, one in 100 changed", compare_words, words, edited)
        text = " ".join(words)
        read = [" ".join(words[n : n + 12]) for n in range(0, size, 80)]
        mark = text_mark(text)
        retypes = [
            Decision(
                "c", "a", "retype", "new", one, f"1 of {len(occurrences(one, text))}", "", mark
            )
            for one in read
        ]
        _timed(f"{size:,} words, {len(retypes)} retypes", Revision, text, retypes)
    for size in (100,) if quick else (250, 1000):
        folder = work / f"namesakes-{size}"
        for number in range(size):
            write_pair(folder / f"talk/{number}", "audio", "a", 0.2 + number / RATE)
            grid = folder / f"results/corrections/talk/{number}/audio.TextGrid"
            praat(grid, {"words": [(0.05, 0.15, "a")]}, 1)
        config = load_config(write(folder / "my.yaml", "speech: {corpora: {talk: {path: talk}}}"))
        _timed(
            f"planning with {size:,} corrections of one name", CorpusPlanner, config, ScanCache()
        )


def _timed(label: str, function: Callable[..., object], *arguments: object) -> None:
    started = time.process_time()
    function(*arguments)
    figure(label, f"{time.process_time() - started:.2f} s")

"""Subtitles that are out of step, the choice of tiers, and the time that matching edits takes."""

import time
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.alignment_corpora import RATE, recordings, samples, transcript
from benchmarks.support import DATA, figure
from corpusmill.config.load import load_config
from corpusmill.corpora.decisions.revision import Revision
from corpusmill.corpora.detect import detect_format
from corpusmill.corpora.documents.lag import lag_of
from corpusmill.corpora.matching import compare_words
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.formats.decisions import Decision, occurrences, text_mark
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import scan, write, write_pair
from tests.documents.writing import praat

_SENTENCES = 20


def run(work: Path, quick: bool) -> None:
    _lags(work, 2 if quick else 15)
    _tiers(work, 2 if quick else 20)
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


def _tiers(work: Path, files: int) -> None:
    """Each file is a corpus of its own, in which the translation has the better name."""
    random = np.random.default_rng(0)
    foreign = " ".join(map(transcript, recordings(DATA / "voices/spanish"))).split()
    for name in ("griko/corpus", "mboshi/test", "timit-sample/corpus", "librispeech-test-other"):
        found = scan(DATA / name, detect_format(DATA / name))
        said = [(samples(Path(u.clip.path)), u.text) for u in found.utterances[:100]]
        for size, shared in ((3, 0.0), (10, 0.0), (30, 0.0), (30, 0.3)):
            outcomes = Counter[str]()
            for _ in range(files):
                chosen = [said[n] for n in random.choice(len(said), size, replace=False)]
                ends_s = np.cumsum([0, *(len(audio) / RATE for audio, _ in chosen)]).tolist()
                own = [(*s, text) for s, (_, text) in zip(pairwise(ends_s), chosen, strict=True)]
                other = [(a, b, _translated(t, foreign, shared, random)) for a, b, t in own]
                praat(work / "tiers/a.TextGrid", {"text": other, "Notes": own}, ends_s[-1])
                soundfile.write(work / "tiers/a.wav", np.hstack([a for a, _ in chosen]), RATE)
                outcomes[_outcome(work / "tiers")] += 1
            figure(f"{name}, {size} utterances, {shared:.0%} of words shared", str(dict(outcomes)))


def _translated(text: str, foreign: list[str], shared: float, random: np.random.Generator) -> str:
    words = (w if random.random() < shared else random.choice(foreign) for w in text.split())
    return " ".join(words)


def _outcome(corpus: Path) -> str:
    notes = scan(corpus).notes
    if notes[0].startswith("Tiers aligned: 'Notes'."):
        return "right"
    return "told" if any("does not confirm" in note for note in notes) else "silently wrong"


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

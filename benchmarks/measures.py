"""The measures of sound against known damage and FFmpeg, and the time that they take."""

import json
import re
import subprocess
import time
from collections import defaultdict
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy.signal import resample_poly

from benchmarks.measures_data import RATE, noisy_corpus, read, save, utterances
from benchmarks.support import DATA, build, figure
from corpusmill.config.measures import MEASURES
from corpusmill.formats.audio.metering import LevelMeter, frames_of
from corpusmill.formats.features import FeatureShard
from corpusmill.records import Clip
from corpusmill.speech.segments.measures.measuring import PieceAudio, measured
from corpusmill.speech.segments.pieces import PieceShard

_CLIPPED, _NARROW_HZ = 0.005, 4800
"""What a user's bounds might be: half of the clipping, and a fifth over the telephone's band."""
_UPSAMPLERS = {
    "soxr": lambda samples, rate: soxr.resample(samples, 8000, rate),
    "scipy": lambda samples, rate: resample_poly(samples, rate, 8000),
}


def run(work: Path, quick: bool) -> None:
    share = 8 if quick else 1
    sources = utterances("timit-sample/corpus", 160 // share) + _test_other()[::share]
    for held_out in (True, False):
        _snr(work / f"snr-{held_out}", sources, held_out)
    _damage(work / "damage", sources[::4])
    _loudness(work / "loudness", quick)
    corpus = DATA / ("readings" if quick else "librispeech-hour")
    _time(work / "read", corpus)
    _cuts(work / "read", corpus)


def _test_other() -> list[tuple[Path, str]]:
    return [
        (file.with_name(f"{id}.flac"), text)
        for file in sorted((DATA / "librispeech-test-other").rglob("*.trans.txt"))
        for id, text in (line.split(" ", 1) for line in file.read_text().splitlines())
    ]


def _measured(folder: Path) -> dict[str, dict[str, float]]:
    """Of the corpus in `folder`/audio, without the aligner, which no measure of sound needs."""
    speech = {
        "corpora": {"it": {"path": "audio"}},
        "align": {"drop_suspect": False},
        "segments": {"max_s": 60},
        "export": {"formats": ["lhotse"]},
    }
    build(folder, {"speech": speech, "tokenizers": {"kinds": ["char"]}}, "datasets")
    shards = folder.glob("results/speech/it/shards/*/unaligned")
    return {piece.source_id: piece.measures for shard in shards for piece in PieceShard(shard)}


def _snr(folder: Path, sources: list[tuple[Path, str]], held_out: bool) -> None:
    truth = noisy_corpus(folder / "audio", sources, 0, held_out)
    errors = defaultdict(list)
    for id, measures in _measured(folder).items():
        errors[truth[id][0]].append(measures["snr_db"] - truth[id][1])
    every = np.concatenate([*errors.values()])
    label = f"SNR within 3 dB, {len(every)} clips, noise that it {'never ' * held_out}heard"
    figure(label, f"{np.mean(abs(every) <= 3):.1%}; median error {np.median(abs(every)):.1f} dB")
    for kind, own in sorted(errors.items()):
        figure(f"  {kind}", f"{np.mean(np.abs(own) <= 3):.0%}")


def _damage(folder: Path, sources: list[tuple[Path, str]]) -> None:
    for number, (file, text) in enumerate(sources):
        speech = read(file)
        ceiling, narrow = np.quantile(abs(speech), 0.99), soxr.resample(speech, RATE, 8000)
        save(folder / "audio", "clean", f"clean-{number}", speech, text)
        save(folder / "audio", "clipped", f"clipped-{number}", speech.clip(-ceiling, ceiling), text)
        rate = (16000, 22050, 48000)[number % 3]
        for name, upsampled in _UPSAMPLERS.items():
            save(folder / "audio", name, f"{name}-{number}", upsampled(narrow, rate), text, rate)
    found = defaultdict(list)
    for id, measures in _measured(folder).items():
        faults = measures["clipped_share"] > _CLIPPED, measures["bandwidth_hz"] < _NARROW_HZ
        found[id.partition("-")[0]].append(faults)
    for kind, faults in sorted(found.items()):
        clipped, narrow = np.sum(faults, axis=0)
        figure(f"{len(faults)} clips, {kind}: found clipped, found narrow", f"{clipped}, {narrow}")


def _loudness(folder: Path, quick: bool) -> None:
    files = [file for file, _ in utterances("timit-sample/corpus", 6 if quick else 60)]
    files += [file for file, _ in _test_other()[:: 20 if quick else 2]]
    (folder / "audio").mkdir(parents=True)
    for number, file in enumerate(files):
        rate = (8000, 16000, 22050, 44100, 48000)[number % 5]
        soundfile.write(folder / f"audio/{number}.wav", soxr.resample(read(file), RATE, rate), rate)
        (folder / f"audio/{number}.txt").write_text("words")
    errors = [
        abs(measures["loudness_lufs"] - _by_ffmpeg(folder / f"audio/{id}.wav"))
        for id, measures in _measured(folder).items()
    ]
    figure(f"largest difference from ebur128, {len(errors)} clips", f"{max(errors):.2f} LU")


def _by_ffmpeg(file: Path) -> float:
    command = ["ffmpeg", "-nostdin", "-i", str(file), "-af", "ebur128", "-f", "null", "-"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return float(re.findall(r"I: +(\S+) LUFS", printed)[-1])


def _time(folder: Path, corpus: Path) -> None:
    """A build always measures, so that work is done once more here and timed alone."""
    usage = build(folder, {"speech": {"corpora": {"it": {"path": str(corpus)}}}}, "words")
    functions, seconds = {name: measure.function for name, measure in MEASURES.items()}, 0.0
    frames_of(np.zeros(RATE, np.float32), RATE)  # The aligner has loaded numba anyway.
    for pieces in folder.glob("results/speech/it/shards/*/pieces"):
        shard = FeatureShard(pieces.with_name("features"))
        for piece in PieceShard(pieces, corpus):
            audio = PieceAudio(piece, Clip(piece.utterance, piece.source.path, "", 0), shard, RATE)
            samples, started = audio.samples, time.process_time()
            meter = LevelMeter(piece.source.sample_rate)
            meter.add(samples, samples[:, None])
            meter.steps()
            measured(audio, functions)
            seconds += time.process_time() - started
    hours = json.loads((folder / "results/speech/it/summary.json").read_bytes())["hours"]
    figure(f"`words` on {60 * hours:.0f} min", f"{usage.cpu_seconds:.1f} s of CPU")
    figure(
        "  what the measures add", f"{seconds:.2f} s, {seconds / (usage.cpu_seconds - seconds):.1%}"
    )


def _cuts(folder: Path, corpus: Path) -> None:
    """A cut is in speech if its 40 ms are within 15 dB of the recording's mean power."""
    for max_s in (12, 8):
        speech = {
            "corpora": {"it": {"path": str(corpus)}},
            "segments": {"min_s": 2, "max_s": max_s},
        }
        build(folder, {"speech": speech}, "words")
        lines = map(
            json.loads, (folder / "results/speech/it/words.jsonl").read_bytes().splitlines()
        )
        levels_db = []
        for audio, own in groupby(lines, itemgetter("audio")):
            cuts_s = [t for one, other in pairwise(own) for t in (one["end"], other["start"])]
            power = np.square(read(Path(audio))) if cuts_s else np.empty(0)
            near = (power[round((t - 0.02) * RATE) : round((t + 0.02) * RATE)] for t in cuts_s)
            levels_db += [10 * np.log10(one.mean() / power.mean() + 1e-12) for one in near]
        loud = sum(level > -15 for level in levels_db)
        figure(f"edges of segments in speech, with max_s {max_s}", f"{loud} of {len(levels_db)}")

"""Scanning corpora, which every run starts with, beside Lhotse and the system's own tools."""

import sys
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.support import DATA, figure, measure

_SCAN = """
import sys
from pathlib import Path
from corpusmill.config.root import Config
from corpusmill.workflow.planning.cache import ScanCache
from corpusmill.corpora.speech.division import Division
from corpusmill.corpora.text.shards import scan_text_corpora

section, path, cache = sys.argv[1], sys.argv[2], ScanCache(Path(sys.argv[3]))
config = Config.model_validate({section: {"corpora": {"it": {"path": path}}}})
Division(config, cache, {"it": set()})
scan_text_corpora(config, {}, cache)
cache.save()
"""
_LHOTSE = "import sys, lhotse; lhotse.RecordingSet.from_dir(sys.argv[1], '*.wav', num_jobs=2)"


def run(work: Path, quick: bool) -> None:
    utterances, megabytes = (2_000, 20) if quick else (100_000, 400)
    speech = _speech_corpus(work / "speech", utterances)
    print(f"{utterances:,} utterances in a folder, start-up included")
    _time_scans("speech", speech, work)
    _show("Lhotse's RecordingSet.from_dir (headers only)", sys.executable, "-c", _LHOTSE, speech)

    text = _text_corpus(work / "text.txt", megabytes)
    print(f"{megabytes} MB of text in one file, start-up included")
    _time_scans("text", text, work)
    _show("sha256sum", "sha256sum", text)


def _time_scans(section: str, path: Path, work: Path) -> None:
    cache = work / f"{section}.sqlite"
    cache.unlink(missing_ok=True)
    for label in ("first scan", "repeated scan"):
        _show(label, sys.executable, "-c", _SCAN, section, path, cache)


def _show(label: str, *command: object) -> None:
    usage = measure(*command)
    figure(label, f"{usage.seconds:.1f} s ({usage.cpu_seconds:.1f} CPU s), {usage.peak_mb:.0f} MB")


def _speech_corpus(folder: Path, utterances: int) -> Path:
    """Tiny recordings, so that the figures show the cost of a file and not of hashing bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    sample = folder.with_suffix(".wav")
    soundfile.write(sample, np.zeros(800), 16000)
    audio = sample.read_bytes()
    for number in range(utterances):
        speaker = folder / f"speaker{number // 200}"
        speaker.mkdir(exist_ok=True)
        (speaker / f"utterance{number}.wav").write_bytes(audio)
        (speaker / f"utterance{number}.txt").write_text(f"utterance {number} has some words " * 4)
    return folder


def _text_corpus(path: Path, megabytes: int) -> Path:
    text = (DATA / "kinyarwanda-sentences" / "partner-3.rw.txt").read_bytes()
    with path.open("wb") as file:
        file.writelines([text] * round(megabytes * 1e6 / len(text)))
    return path

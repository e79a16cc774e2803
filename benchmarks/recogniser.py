"""A recogniser trained on 53 minutes of Mboshi: its errors, what filtering saves, and its speed."""

import json
import random
import shutil
from pathlib import Path
from typing import Any

import soundfile

from benchmarks.support import DATA, RUN, build, figure, measure

_MBOSHI = DATA / "mboshi"


def run(work: Path, quick: bool) -> None:
    clean = _copied(work / "clean", 60 if quick else None)
    trained = _trained(work / "plain", "no download", clean)
    _speed(work / "speed", trained, clean)
    _trained(work / "encoder", "Whisper tiny", clean, recogniser={"encoder": "openai/whisper-tiny"})
    spoiled = _spoiled(shutil.copytree(clean, work / "spoiled"))
    _trained(work / "selected", "a quarter spoiled, default selection", spoiled)
    _trained(work / "all", "a quarter spoiled, no filter", spoiled, align={"drop_suspect": False})


def _copied(folder: Path, files: int | None) -> Path:
    for audio in sorted((_MBOSHI / "train").glob("*/*.opus"))[:files]:
        (folder / audio.parent.name).mkdir(parents=True, exist_ok=True)
        for file in (audio, audio.with_suffix(".txt")):
            shutil.copyfile(file, folder / audio.parent.name / file.name)
    return folder


def _spoiled(folder: Path) -> Path:
    """Equally many are swapped with another, cut to half, and given one wrong word."""
    draw, files = random.Random(0), sorted(folder.glob("*/*.txt"))
    texts = [file.read_text().split() for file in files]
    for turn, number in enumerate(draw.sample(range(len(files)), len(files) // 4)):
        words, other = [*texts[number]], draw.choice(texts)
        if turn % 3 == 2:
            words[draw.randrange(len(words))] = draw.choice(other)
        files[number].write_text(" ".join([other, words[: (len(words) + 1) // 2], words][turn % 3]))
    return folder


def _trained(work: Path, label: str, train: Path, **sections: Any) -> Path:
    corpora = {
        "learned": {"path": str(train), "format": "folder"},
        "tested": {"path": str(_MBOSHI / "test"), "format": "folder", "split": "test"},
    }
    speech = {"corpora": corpora, **sections}
    usage = build(work, {"device": "cpu", "speech": speech}, "recogniser")
    scores = json.loads((work / "results/speech/recogniser/scores.json").read_text())
    rates = "{cer:.1%} ({cer_interval[0]:.1%} to {cer_interval[1]:.1%}), {wer:.1%}"
    figure(f"{label}: character and word errors", rates.format(**scores["test"]))
    figure(
        "  minutes learned from; the whole build",
        f"{60 * scores['hours']:.0f}; {usage.seconds:.0f} s, CPU {usage.cpu_seconds:.0f} s",
    )
    return work / "results/speech/recogniser"


def _speed(work: Path, model: Path, corpus: Path) -> None:
    """Of the jobs that recognise, with their start-up, decoding and search for speech."""
    shutil.copytree(corpus, work / "pile", ignore=shutil.ignore_patterns("*.txt"))
    seconds = sum(soundfile.info(file).duration for file in work.glob("pile/*/*.opus"))
    options = ["--model", model, "--cores", 1, "--no-report"]
    usage = measure(*RUN, "corpusmill", "transcribe", "pile", "out", *options, cwd=work)
    receipts = (work / "out/provenance/receipts/recognise").rglob("*.json")
    jobs_s = sum(json.loads(file.read_text())["seconds"] for file in receipts)
    figure("recognising on one core, against real time", f"{seconds / jobs_s:.0f}x")
    figure("  the whole command, which also aligns", f"{seconds / usage.seconds:.0f}x")

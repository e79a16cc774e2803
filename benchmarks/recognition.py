"""`corpusmill transcribe` beside faster-whisper, on sentences between recorded music and noise."""

import json
import random
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.alignment_corpora import read_labels, transcript
from benchmarks.support import DATA, ROOT, RUN, Usage, figure, measure
from corpusmill.speech.models import find_model
from corpusmill.speech.recognition.whisper_files import converted
from corpusmill.workflow.planning.cache import ScanCache

_RATE = 16000
_MODEL, _SECOND = "openai/whisper-base", "facebook/wav2vec2-base-960h"
_SMALLEST = "openai/whisper-tiny"  # Its own memory hides the least of what a long recording adds.
_ABBREVIATIONS = {"mr": "mister", "mrs": "missus", "dr": "doctor"}
_BOUNDS = (0.6, 0.7, 0.8, 0.9)

Word = tuple[str, float, float]
Sentence = tuple[Path, list[Word]]


@dataclass
class Truth:
    words: list[Word] = field(default_factory=list)
    sounds: list[tuple[float, float]] = field(default_factory=list)


def run(work: Path, quick: bool) -> None:
    speakers = 2 if quick else None
    model = converted(find_model(ScanCache(), _MODEL, "model"))
    _accuracy(work / "other", _librispeech(), speakers, model)
    _times(work / "timit", speakers, model)
    _speed(work / "hour", 20 if quick else None, model)
    _memory(work, 0.02 if quick else 1)


def _accuracy(
    work: Path, said: dict[str, list[Sentence]], speakers: int | None, model: Path
) -> None:
    truths = _pile(work / "pile", dict([*said.items()][:speakers]))
    _transcribe(work)
    for name, found in (
        ("corpusmill", _words(_lines(work))),
        ("faster-whisper", _peer(work, model, "times")[0]),
    ):
        errors = sum(sum(_compare(found[key], truth.words)[0]) for key, truth in truths.items())
        total = sum(len(truth.words) for truth in truths.values())
        stray = sum(
            a < s and e < b for k, t in truths.items() for _, s, e in found[k] for a, b in t.sounds
        )
        figure(f"word errors, {name}", f"{errors / total:.2%}; {stray} words over sounds")
    _confidence("one model", _lines(work), truths)
    _transcribe(work, "--second-model", _SECOND)
    _confidence("two models", _lines(work), truths)


def _confidence(label: str, lines: list[dict], truths: dict[str, Truth]) -> None:
    rows = []
    for key, words in _words(lines).items():
        errors = iter(_compare(words, truths[key].words)[0])
        for line in (line for line in lines if Path(line["audio"]).stem == key):
            own = [next(errors) for _ in _words([line])[key]]
            rows.append((line["confidence"], line["end"] - line["start"], sum(own), len(own)))
    confidence, seconds, errors, words = np.array(sorted(rows, reverse=True)).T
    half = seconds.cumsum() <= seconds.sum() / 2
    ratio = errors[half].sum() / words[half].sum() / (errors.sum() / words.sum())
    figure(f"errors of the most confident half against all, {label}", f"{ratio:.2f}")
    for bound in _BOUNDS:
        kept = confidence >= bound
        rates = (errors[side].sum() / max(1, words[side].sum()) for side in (kept, ~kept))
        share = seconds[kept].sum() / seconds.sum()
        figure(
            f"  at {bound}: audio kept; errors kept, left out",
            "{:.0%}; {:.1%}, {:.1%}".format(share, *rates),
        )


def _times(work: Path, speakers: int | None, model: Path) -> None:
    said = defaultdict(list)
    labels = read_labels(DATA / "timit-sample/corpus")
    for audio in sorted((DATA / "timit-sample/corpus").glob("*/*.flac")):
        if audio.stem in labels:
            words = transcript(audio).split()
            said[audio.parent.name].append(
                (audio, [(w, *span) for w, span in zip(words, labels[audio.stem], strict=True)])
            )
    truths = _pile(work / "pile", dict([*said.items()][:speakers]))
    _transcribe(work)
    for name, found in (
        ("corpusmill", _words(_lines(work))),
        ("faster-whisper", _peer(work, model, "times")[0]),
    ):
        offsets = [
            ms for key, truth in truths.items() for ms in _compare(found[key], truth.words)[1]
        ]
        figure(f"TIMIT, mean error of right words, {name}", f"{np.mean(offsets):.1f} ms")


def _speed(work: Path, files: int | None, model: Path) -> None:
    chapters = defaultdict(list)
    for audio in sorted((DATA / "librispeech-hour").glob("*/*.opus"))[:files]:
        chapters[audio.stem.rpartition("-")[0]].append((audio, []))
    # WhisperX's steps are so slow that one chapter shows the ratio.
    for peer, mode, count in (("faster-whisper", "plain", None), ("WhisperX", "whisperx", 1)):
        pile = work / mode / "pile"
        _pile(pile, dict([*chapters.items()][:count]), has_sounds=False)
        minutes = sum(soundfile.info(file).duration for file in pile.glob("*/*")) / 60
        ours, theirs = _transcribe(pile.parent), _peer(pile.parent, model, mode)[1]
        figure(
            f"{minutes:.0f} min by chapter, with word times",
            f"{ours.seconds:.0f} s, {ours.peak_mb:.0f} MB",
        )
        figure(
            f"  {peer}", f"{theirs.seconds:.0f} s: {theirs.seconds / ours.seconds:.2f} times ours"
        )


def _memory(work: Path, hours: float) -> None:
    """Of one recording that repeats librispeech-hour, and of one ten times as long."""
    speech = np.hstack([_mono(audio) for audio in sorted(DATA.glob("librispeech-hour/*/*.opus"))])
    for times in (1, 10):
        (pile := work / f"long-{times}/pile").mkdir(parents=True)
        with soundfile.SoundFile(pile / "long.wav", "w", _RATE, 1) as file:
            while (wanted := round(times * hours * 3600 * _RATE) - file.frames) > 0:
                file.write(speech[:wanted].clip(-1, 1))
        command = ["transcribe", "pile", "ours", "--model", _SMALLEST, "--no-report"]
        usage = measure(*RUN, "corpusmill", *command, "--cores", 2, cwd=pile.parent)
        figure(f"largest process for a recording of {times * hours:g} h", f"{usage.peak_mb:.0f} MB")


def _librispeech() -> dict[str, list[Sentence]]:
    said = defaultdict(list)
    for file in sorted((DATA / "librispeech-test-other").rglob("*.trans.txt")):
        for id, *words in map(str.split, file.read_text().splitlines()):
            said[id.split("-")[0]].append(
                (file.with_name(f"{id}.flac"), [(w, 0, 0) for w in words])
            )
    return said


def _pile(
    folder: Path, said: dict[str, list[Sentence]], has_sounds: bool = True
) -> dict[str, Truth]:
    """A recording for each key, with 2 to 6 s of equally loud sound before each sentence."""
    draw, sounds = random.Random(0), sorted((DATA / "sounds").rglob("*.opus"))
    truths = {key: Truth() for key in said}
    for key, sentences in said.items():
        (folder / key).mkdir(parents=True)
        with soundfile.SoundFile(folder / key / f"{key}.flac", "w", _RATE, 1) as file:
            for audio, words in sentences:
                speech, start_s = _mono(audio), file.frames / _RATE
                if has_sounds:
                    sound = _mono(draw.choice(sounds))[: int(draw.uniform(2, 6) * _RATE)]
                    file.write((sound * speech.std() / (sound.std() + 1e-9)).clip(-1, 1))
                truths[key].sounds.append((start_s, start_s := file.frames / _RATE))
                truths[key].words += _plain([(w, start_s + a, start_s + b) for w, a, b in words])
                file.write(speech)
    return truths


def _mono(audio: Path) -> np.ndarray:
    samples, rate = soundfile.read(audio, always_2d=True, dtype="float32")
    return soxr.resample(samples.mean(axis=1), rate, _RATE)


def _transcribe(work: Path, *options: str) -> Usage:
    command = ["transcribe", "pile", "ours", "--model", _MODEL, "--language", "en", "--no-report"]
    return measure(*RUN, "corpusmill", *command, "--cores", 2, *options, cwd=work)


def _peer(work: Path, model: Path, mode: str) -> tuple[dict[str, list[Word]], Usage]:
    script, output = [sys.executable, "-m", "benchmarks.recognition_peer"], work / f"{mode}.json"
    usage = measure(*script, model, work / "pile", output, mode, cwd=ROOT)
    return {key: _plain(words) for key, words in json.loads(output.read_text()).items()}, usage


def _lines(work: Path) -> list[dict]:
    return [*map(json.loads, (work / "ours/speech/pile/words.jsonl").read_text().splitlines())]


def _words(lines: list[dict]) -> dict[str, list[Word]]:
    found = defaultdict(list)
    for line in lines:
        found[Path(line["audio"]).stem] += _plain(
            [(w["word"], w["start"], w["end"]) for w in line["words"]]
        )
    return found


def _plain(words: list[Word]) -> list[Word]:
    """In lower case, without punctuation. Numbers stay as digits, and count as errors."""
    parts = (
        (part, *span) for word, *span in words for part in re.findall(r"\w[\w']*", word.lower())
    )
    return [(_ABBREVIATIONS.get(part, part), start, end) for part, start, end in parts]


def _compare(found: list[Word], truth: list[Word]) -> tuple[list[int], list[float]]:
    """The errors at each word that was found, and the milliseconds by which right ones are off."""
    costs = np.add.outer(np.arange(len(found) + 1), np.arange(len(truth) + 1))
    differs = np.array([[a[0] != b[0] for b in truth] for a in found])
    for i in range(1, len(found) + 1):
        costs[i, 1:] = np.minimum(costs[i - 1, 1:] + 1, costs[i - 1, :-1] + differs[i - 1])
        costs[i] = np.minimum.accumulate(costs[i] - costs[0]) + costs[0]
    errors, offsets, i, j = [0] * max(1, len(found)), [], len(found), len(truth)
    while i or j:
        is_pair = bool(i and j and costs[i, j] == costs[i - 1, j - 1] + differs[i - 1, j - 1])
        is_right = is_pair and not differs[i - 1, j - 1]
        errors[max(0, i - 1)] += not is_right
        offsets += [1000 * abs(found[i - 1][n] - truth[j - 1][n]) for n in (1, 2) if is_right]
        is_extra = not is_pair and i and costs[i, j] == costs[i - 1, j] + 1
        i, j = i - bool(is_pair or is_extra), j - (not is_extra)
    return errors, offsets

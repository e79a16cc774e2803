"""Chapters found in a book of 200,000 words, beside the same audio aligned sentence by sentence.

The rest of the book is the same sentences' words, drawn at random. Each recording opens with a
sentence that is not in the book, and skips one that is. One more recording is not in it at all.
"""

import json
import shutil
from collections import defaultdict
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.alignment_corpora import RATE, samples, transcript
from benchmarks.support import DATA, build, figure

Timed = list[tuple[str, float, float]]

_BOOK_WORDS = 200_000
_TOLERANCE_S = 0.1
_STRAY_SENTENCES = 8


def run(work: Path, quick: bool) -> None:
    english = sorted(DATA.glob("librispeech-hour/*/*.opus"))
    chapters = [[*own] for _, own in groupby(english, lambda file: file.stem.rpartition("-")[0])]
    german = sorted(DATA.glob("voices/german/**/*.opus"))
    thirds = [german[len(german) * n // 3 : len(german) * (n + 1) // 3] for n in range(3)]
    for language, files in (("English", chapters), ("German", thirds)):
        _compare(work / language, [own[:16] for own in files[:2]] if quick else files)


def _compare(folder: Path, chapters: list[list[Path]]) -> None:
    offsets_s = _write_corpora(folder, chapters)
    corpora = {"sentences": {"path": "audio"}, "chapters": {"path": "audio", "book": "book.txt"}}
    usage = {
        name: build(folder / name, {"speech": {"corpora": {"c": corpus}}}, "words")
        for name, corpus in corpora.items()
    }
    by_sentence, by_chapter = (_timed(folder / name) for name in corpora)
    read, errors_s = 0, []
    for chapter, own in offsets_s.items():
        true = [(w, a + at, b + at) for id, at in own.items() for w, a, b in by_sentence[id]]
        read += len(true)
        errors_s += _errors_s(true, by_chapter[chapter])
    near, written = sum(e <= _TOLERANCE_S for e in errors_s), sum(map(len, by_chapter.values()))
    rejected = (folder / "chapters/results/speech/c/rejected.tsv").read_text().splitlines()[1:]
    figure(f"{folder.name}: of {read:,} words read, found", f"{len(errors_s) / read:.1%}")
    figure("  found, with both edges within 100 ms", f"{near / read:.1%}")
    figure("  words in the output that were not read", f"{written - len(errors_s):,}")
    figure("  rejected, of which `stray` should be", ", ".join(r.split()[0] for r in rejected))
    figure("  CPU seconds", ", ".join(f"{u.cpu_seconds:.0f} by {n}" for n, u in usage.items()))


def _write_corpora(folder: Path, chapters: list[list[Path]]) -> dict[str, dict[str, float]]:
    """Returns where each sentence starts in its chapter's recording."""
    rng, stray = np.random.default_rng(0), chapters[-1][-_STRAY_SENTENCES:]
    chapters = [*chapters[:-1], chapters[-1][:-_STRAY_SENTENCES]]
    for name in ("sentences", "chapters"):
        (folder / name / "audio").mkdir(parents=True)
    offsets_s, texts = {}, [[_sentence(file) for file in own[1:]] for own in chapters]
    for number, own in enumerate(chapters):
        said = [file for n, file in enumerate(own) if n != len(own) // 2]
        starts = np.cumsum([0, *map(len, _join(said, folder / f"chapters/audio/{number}.flac"))])
        offsets_s[str(number)] = {file.stem: starts[n] / RATE for n, file in enumerate(said) if n}
        for file in said[1:]:
            (speaker := folder / "sentences/audio" / file.parent.name).mkdir(exist_ok=True)
            shutil.copy(file, speaker)
            (speaker / f"{file.stem}.txt").write_text(_sentence(file), "utf-8")
    _join(stray, folder / "chapters/audio/stray.flac")
    words = " ".join(sentence for own in texts for sentence in own).split()
    fillers = np.array_split(rng.choice(words, _BOOK_WORDS - len(words)), len(texts) + 1)
    parts = [" ".join(fillers.pop())]
    for number in rng.permutation(len(texts)):
        parts += [" ".join(texts[number]), " ".join(fillers.pop())]
    (folder / "chapters/book.txt").write_text("\n\n".join(parts), "utf-8")
    return offsets_s


def _sentence(audio: Path) -> str:
    text = " ".join(transcript(audio).split())
    return text + "." * text[-1].isalpha()


def _join(files: list[Path], output: Path) -> list[np.ndarray]:
    parts = [*map(samples, files)]
    soundfile.write(output, np.concatenate(parts), RATE)
    return parts


def _timed(folder: Path) -> dict[str, Timed]:
    timed = defaultdict(list)
    lines = (folder / "results/speech/c/words.jsonl").read_text("utf-8").splitlines()
    for row in sorted(map(json.loads, lines), key=lambda row: row["start"]):
        timed[row["source_id"]] += [(w["word"], w["start"], w["end"]) for w in row["words"]]
    return timed


def _errors_s(true: Timed, found: Timed) -> list[float]:
    """For each word that both have, the distance of its worse edge."""
    matcher = SequenceMatcher(None, *([w[0] for w in own] for own in (true, found)), autojunk=False)
    return [
        max(abs(true[a + n][edge] - found[b + n][edge]) for edge in (1, 2))
        for a, b, size in matcher.get_matching_blocks()
        for n in range(size)
    ]

"""The Montreal Forced Aligner and viter, from nothing: monophones alone, with letters as phones."""

import os
from pathlib import Path

import numpy as np
import yaml
from praatio import textgrid

from benchmarks.alignment_corpora import Spans, recordings, samples, save, transcript
from benchmarks.support import Usage, measure

_RECIPE = {"training": [{"monophone": {"subset": 0, "num_iterations": 40}}]}


def train_mfa(programs: Path, corpus: Path, folder: Path) -> tuple[Usage, Spans]:
    _write_dictionary(corpus, folder)
    (folder / "recipe.yaml").write_text(yaml.safe_dump(_RECIPE))
    path = os.pathsep.join([str(programs), os.environ["PATH"]])
    # MFA gives each job whole speakers, so one speaker would leave it a single core.
    is_one_speaker = len({audio.parent for audio in recordings(corpus)}) == 1
    usage = measure(
        *(programs / "mfa", "train", corpus, folder / "letters.dict", folder / "model.zip"),
        *("--config_path", folder / "recipe.yaml", "--output_directory", folder / "aligned"),
        *("--num_jobs", 2, "--clean", *["--single_speaker"] * is_one_speaker),
        env=os.environ | {"PATH": path, "MFA_ROOT_DIR": str(folder / "root")},
    )
    return usage, _read_words(folder)


def train_viter(programs: Path, corpus: Path, folder: Path) -> tuple[Usage, Spans]:
    """It cannot read Opus, so it gets WAV copies of such a corpus, which are not timed."""
    _write_dictionary(corpus, folder)
    if recordings(corpus)[0].suffix == ".opus":
        for audio in recordings(corpus):
            copy = folder / "corpus" / audio.parent.name / f"{audio.stem}.wav"
            save(copy, samples(audio), transcript(audio))
        corpus = folder / "corpus"
    usage = measure(
        *(programs / "viter", "train", corpus, "--dict", folder / "letters.dict", "--no-tri"),
        *("--cpu", "--out", folder / "model.viter", "--out-textgrids", folder / "aligned"),
    )
    return usage, _read_words(folder)


def _write_dictionary(corpus: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    words = {word for audio in recordings(corpus) for word in transcript(audio).lower().split()}
    words |= {word.strip("-'") for word in words} - {""}  # MFA may take these marks off.
    entries = (f"{word}\t{' '.join(filter(str.isalpha, word))}\n" for word in sorted(words))
    (folder / "letters.dict").write_text("".join(entries), encoding="utf-8")


def _read_words(folder: Path) -> Spans:
    spans = {}
    for file in (folder / "aligned").rglob("*.TextGrid"):
        tier = textgrid.openTextgrid(str(file), includeEmptyIntervals=False).getTier("words")
        spans[file.stem] = np.array([(entry.start, entry.end) for entry in tier.entries])
    return spans

"""Opening a build's training sets as their consumers do."""

import csv
import io
import json
from pathlib import Path

import soundfile


def cuts_of(project, name="cuts_train") -> dict:
    from lhotse import load_manifest_lazy

    path = project.results / f"datasets/lhotse/{name}.jsonl.gz"
    return {cut.id: cut for cut in load_manifest_lazy(path)}


def load_huggingface(project):
    """With the audio as bytes, since decoding it there needs torchcodec."""
    import datasets

    folder, cache = project.results / "datasets/huggingface", project.folder / "cache"
    loaded = datasets.load_dataset(str(folder), cache_dir=str(cache), keep_in_memory=True)
    assert all(isinstance(split.features["audio"], datasets.Audio) for split in loaded.values())
    return loaded.cast_column("audio", datasets.Audio(decode=False))


def samples_of(row):
    return soundfile.read(io.BytesIO(row["audio"]["bytes"]), dtype="float32")


def metadata_of(project, name="metadata") -> list[list[str]]:
    lines = (project.results / f"datasets/ljspeech/{name}.csv").read_text("utf-8").splitlines()
    return [line.split("|") for line in lines]


def as_piper_reads(project) -> list[tuple[Path, str, str]]:
    """The audio, speaker and text of each line, as for a model of several speakers."""
    folder = project.results / "datasets/ljspeech"
    with (folder / "metadata.csv").open(encoding="utf-8") as file:
        rows = csv.reader(file, delimiter="|")
        return [(folder / "wavs" / f"{row[0]}.wav", row[1], row[-1]) for row in rows]


def shar_of(project, split="train") -> dict:
    from lhotse import CutSet

    cuts = CutSet.from_shar(in_dir=project.results / "datasets/shar" / split)
    return {cut.id: cut for cut in cuts}


def summary_of(project) -> dict:
    return json.loads((project.results / "datasets/summary.json").read_bytes())


def left_out_of(project) -> list[dict]:
    with (project.results / "datasets/left_out.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))

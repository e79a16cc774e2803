"""A corpus cut from the demo, small enough to build many times, and a way to compare builds."""

import hashlib
import shutil
from pathlib import Path

from corpusmill.files import remove
from tests.support import ROOT, Project

DEMO = ROOT / "demo"
# What differs between two runs of the same build: times, and the report that shows them.
_EXEMPT = {"logs", "provenance", "report.html", "summary.json"}


def small_project(folder: Path, *, text=True, shard_size=1000, **align) -> Project:
    """Four utterances by each of two voices, and one file of text."""
    for voice in ("cori", "john"):
        for audio in sorted((DEMO / "speech" / voice).glob("*.opus"))[:4]:
            add_utterance(folder, audio)
    settings = {
        "tokenizers": {"kinds": ["char"]},
        "speech": {
            "corpora": {"talk": {"path": "audio"}},
            "shard_size": shard_size,
            "align": {"rounds": 0, **align},
        },
    }
    if text:
        pages = sorted((DEMO / "text").glob("*.txt"))[0].read_text(encoding="utf-8")
        (folder / "pages.txt").write_text(pages, encoding="utf-8")
        settings["text"] = {"corpora": {"pages": {"path": "pages.txt"}}, "mlm": {"max_seq_len": 64}}
    return Project(folder, settings)


def add_utterance(folder: Path, audio: Path) -> None:
    speaker = folder / "audio" / audio.parent.name
    speaker.mkdir(parents=True, exist_ok=True)
    for file in (audio, audio.with_suffix(".txt")):
        shutil.copyfile(file, speaker / file.name)


def contents(results: Path) -> dict[str, str]:
    """A digest of every result, by its path."""
    return {
        str(path.relative_to(results)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in results.rglob("*")
        if path.is_file()
        and path.name != ".snakemake_timestamp"
        and path.relative_to(results).parts[0] not in _EXEMPT
    }


def clean_build(project: Project, *targets, cores=2) -> dict[str, str]:
    """Build from nothing but frozen/, in the same place, since results hold absolute paths."""
    for path in project.results.glob("*"):
        if path.name != "frozen":
            remove(path)
    shutil.rmtree(project.folder / ".snakemake", ignore_errors=True)
    project.build_with_snakemake(*targets, cores=cores)
    return contents(project.results)

"""examples/module, on a corpus of a test's own."""

import shutil
from pathlib import Path

import yaml

from tests.support import ROOT
from tests.workflow.corpus import small_project


def host_project(folder: Path) -> Path:
    small_project(folder, text=False)
    shutil.copy(ROOT / "examples/module/Snakefile", folder)
    config = yaml.safe_load((ROOT / "examples/module/config.yaml").read_text())
    config["mill"]["speech"]["corpora"]["demo"]["path"] = "audio"
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return folder / "word_counts.txt"

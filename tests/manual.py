"""Following a page of the manual as its reader does.

| A block | Is |
|---|---|
| after the words "as `FILE`:" | saved under that name |
| `sh` | run |
| `python` | run at the end, as one program with the page's others |
| `text` | what the code before it prints, where `...` stands for anything |

Other blocks need what a test lacks, such as another project's checkout. Guides have none of them.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from tests.support import BIN, ROOT, run

_PART = re.compile(
    r"^#+ (?P<heading>[^\n]*)"
    r"|(?:as\s`(?P<file>[^`]+)`:\n\n)?^```(?P<language>\w*)\n(?P<content>.*?)^```$",
    re.M | re.S,
)
_STAND_INS = {
    "./run pytest": ":",  # It is what is running.
    "--profile slurm\n": "--profile slurm -n\n",  # test_slurm.py submits to a real cluster.
}


def clone(folder: Path) -> Path:
    """A stand-in for a fresh clone, whose `./run` uses this environment."""
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, folder)
    for name in ("demo", "envs", "examples", "profiles", "rules"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("results"))
    (folder / "run").write_text('#!/bin/sh\nexec "$@"\n')
    (folder / "run").chmod(0o755)
    return folder


def unfollowed(page: Path) -> list[str]:
    """The blocks that `follow` passes over."""
    blocks = (part for part in _PART.finditer(page.read_text("utf-8")) if not part["heading"])
    known = ("sh", "python", "text")
    return [block[0] for block in blocks if not block["file"] and block["language"] not in known]


def follow(page: Path, folder: Path, by_hand: Mapping[str, Callable[[Path], object]] = {}) -> str:
    """Returns what its Python prints. `by_hand` has what a reader does on reaching a heading."""
    parts = [*_PART.finditer(page.read_text("utf-8"))]
    assert by_hand.keys() <= {part["heading"] for part in parts}
    printed, program, shown_for_program, language = "", "", "", ""
    for part in parts:
        if part["heading"] in by_hand:
            by_hand[part["heading"]](folder)
        elif part["file"]:
            (folder / part["file"]).write_text(part["content"], "utf-8")
        elif part["language"] == "sh":
            language, printed = "sh", _shell(part["content"], folder)
        elif part["language"] == "python":
            language, program = "python", program + part["content"]
        elif part["language"] == "text" and language == "python":
            shown_for_program += part["content"]
        elif part["language"] == "text":
            check_output(part["content"], printed)
    printed = run(sys.executable, "-c", program, **_options(folder)).stdout if program else ""
    check_output(shown_for_program, printed)
    return printed


def check_output(shown: str, printed: str) -> None:
    """Each line must be printed, in order. Decimals may differ, as they do between processors."""
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for line in (" ".join(line.split()) for line in shown.splitlines()):
        pattern = re.sub(r"\d+\\\.\d+", r"\\d+\\.\\d+", re.escape(line)).replace(r"\.\.\.", ".*")
        is_printed = line == "..." or any(re.fullmatch(pattern, one) for one in lines)
        assert is_printed, f"The page shows\n{line}\nbut the output is\n{printed}"


def _shell(code: str, folder: Path) -> str:
    for written, stand_in in _STAND_INS.items():
        code = code.replace(written, stand_in)
    command = ["/bin/bash", "-euo", "pipefail", "-c", code]
    options = _options(folder) | {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **options) as process:
        if "corpusmill review" in code:  # It serves until it is stopped.
            printed = process.stdout.readline()
            process.terminate()
            assert printed.startswith("Reviewing"), printed + process.stdout.read()
            return printed
        printed = process.stdout.read()
    assert process.returncode == 0, code + printed
    return printed


def _options(folder: Path) -> dict:
    own = {"BROWSER": "true", "HF_DATASETS_CACHE": str(folder / "cache")}
    return {"cwd": folder, "env": os.environ | own | {"PATH": f"{BIN}:{os.environ['PATH']}"}}

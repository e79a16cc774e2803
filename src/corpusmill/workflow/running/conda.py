"""Running a job in the conda environment that `--sdm conda` has activated for it.

The environments hold only the dependencies. So their Python runs this file as a script, which
imports corpusmill from where it lies, without the libraries that lie beside it.
"""

import importlib.util
import os
import runpy
import sys
from pathlib import Path

_MARK = "CORPUSMILL_CONDA"
"""The files in envs/ set it, which tells them from an environment that the user has active."""


def switch_to_environment() -> None:
    """Replace this process with the environment's Python, if there is such an environment."""
    if os.environ.pop(_MARK, None):
        python = str(Path(os.environ["CONDA_PREFIX"], "bin", "python"))
        os.environ["CORPUSMILL_PYTHON"] = sys.executable  # For the commands in exports.
        os.execv(python, [python, "-P", __file__, *sys.argv[1:]])


if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location(
        "corpusmill", Path(__file__).parents[2] / "__init__.py"
    )
    assert spec and spec.loader
    sys.modules["corpusmill"] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    runpy.run_module("corpusmill", run_name="__main__")

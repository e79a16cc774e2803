"""Making `corpusmill` in a rule mean this very package, activated or not."""

import os
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod
from snakemake.shell import shell

from corpusmill.hashing import digest
from corpusmill.workflow.wiring import Workflow


def expose_command(workflow: Workflow, state: Path) -> None:
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
        _lend_package(state)


def _lend_package(state: Path) -> None:
    """The conda environments hold only the dependencies.

    They get the package through a link, as its folder may also hold this environment's libraries.
    """
    package = Path(__file__).parents[1]
    link = state / digest(bytes(package)) / package.name
    if not link.exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(package)
    os.environ["CORPUSMILL_LENT"] = str(link.parent)  # Snakemake clears PYTHONPATH itself.
    command = 'PYTHONPATH="$CORPUSMILL_LENT" python -m corpusmill "$@"'
    shell.prefix("set -euo pipefail; corpusmill() {{ " + command + "; }}; ")

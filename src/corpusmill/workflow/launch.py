"""Starting Snakemake on the workflow that came with this package."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import snakemake.cli
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from corpusmill.config.load import load_config

_PACKAGE = Path(__file__).parents[1]
BUNDLE = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
"""The folder of the Snakefile, the profiles and the demo: in a wheel, or in a checkout."""
_LIMITS_CORES = re.compile("-[cj]|--(cores|jobs|profile)")


def launch(config_file: Path, arguments: Sequence[str]) -> None:
    """Run Snakemake with a user's targets and options, and exit with its status."""
    load_config(config_file)  # Snakemake reads the file too, and its errors help less.
    # `--snakefile` comes last so that it ends the list of config files.
    defaults = ["--configfile", str(config_file.absolute())]
    if not any(map(_LIMITS_CORES.match, arguments)):
        defaults += ["--cores", "all"]
    snakefile = ["--snakefile", str(BUNDLE / "Snakefile")]
    snakemake.cli.main([*defaults, *snakefile, *_with_bundled_profiles(arguments)])


def _with_bundled_profiles(arguments: Sequence[str]) -> Iterator[str]:
    """Let `--profile slurm` name the bundled profile, unless a folder here has that name."""
    previous = ""
    for argument in arguments:
        option, equals, value = argument.rpartition("=")
        bundled = BUNDLE / "profiles" / Path(value).name
        is_profile = (option if equals else previous) == "--profile"
        if is_profile and bundled.is_dir() and not Path(value).exists():
            yield f"{option}{equals}{bundled}"
        else:
            yield argument
        previous = argument


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show a bar and the running step in place of Snakemake's account of each job."""
    console = Console(stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "{task.description}"
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("planning", total=None)

    def absorb(record: logging.LogRecord) -> bool:
        facts = vars(record)
        if facts.get("event") == LogEvent.PROGRESS:
            bar.update(task, completed=facts["done"], total=facts["total"])
            if not console.is_terminal:
                console.out(f"{facts['done']} of {facts['total']} steps done")
        elif facts.get("event") == LogEvent.JOB_INFO:
            bar.update(task, description=facts["rule_name"].replace("_", " "))
        return record.levelno >= logging.WARNING

    logger.addFilter(absorb)
    with bar:
        yield

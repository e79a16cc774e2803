"""The `corpusmill` command. Each subcommand is imported only when it runs."""

import gc
import io
import signal
import sys
from pathlib import Path

from corpusmill.errors import UserError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may lack a word's script.
    try:
        _dispatch(sys.argv[1:])
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print(
            "Interrupted. What had finished is kept; the same command goes on from there.",
            file=sys.stderr,
        )
        sys.exit(128 + signal.SIGINT)


def _dispatch(arguments: list[str]) -> None:
    """Commands that start often, or that parse options as Kaldi does, skip the general parser."""
    match arguments:
        case ["job", spec, "--threads", threads]:
            gc.disable()  # Imports make many objects and free none.
            from corpusmill.workflow.running.conda import switch_to_environment
            from corpusmill.workflow.running.handover import hand_over

            switch_to_environment()
            hand_over(spec, int(threads))
            from corpusmill.workflow.running.runner import run_job

            run_job(Path(spec), int(threads))
        case ["relabel-egs" | "get-egs" | "splice-feats" as command, *rest]:
            from corpusmill.cli.kaldi import run

            sys.exit(run(command, rest))
        case _:
            from corpusmill.cli.app import app

            app(arguments)

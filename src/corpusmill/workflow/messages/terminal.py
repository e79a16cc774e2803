"""How a build speaks: on standard error, or through a file that `corpusmill build` follows."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NoReturn

from corpusmill.errors import UserError

MESSAGES_VARIABLE = "CORPUSMILL_MESSAGES"
"""Names that file. Each line is JSON: a kind of message, and its content."""

Kind = Literal["note", "ending", "listing", "if_idle", "jobs"]
"""A `listing` is a dry-run's, for the standard output. `if_idle` is the ending to show if Snakemake
finds nothing to do. `jobs` are those that are about to run."""


class Stopped(SystemExit):
    """An exit with status 1, whose message has been shown."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.code = 1


class Terminal:
    def __init__(self) -> None:
        self._file = os.environ.pop(MESSAGES_VARIABLE, None)  # Jobs must not inherit it.

    def send(self, kind: Kind, content: object) -> None:
        """Tell `corpusmill build` something, if it is listening."""
        if self._file:
            with open(self._file, "a") as file:  # noqa: PTH123
                file.write(json.dumps([kind, content]) + "\n")

    def say(self, text: str | None, kind: Kind = "note") -> None:
        if text and self._file:
            self.send(kind, text)
        elif text:
            print(text, file=sys.stdout if kind == "listing" else sys.stderr)

    def stop(self, message: str) -> NoReturn:
        """Snakemake would wrap an exception's message in a traceback through the Snakefile."""
        self.say(f"Error: {message}", "ending")  # The scheduler would swallow `sys.exit`'s message.
        raise Stopped(message)

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (UserError, OSError) as error:
            self.stop(str(error))

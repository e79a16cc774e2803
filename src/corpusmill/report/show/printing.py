"""Printing records so that nothing in them can drive the terminal."""

import os
import re
import sys
import textwrap
from itertools import islice

from corpusmill.report.show import Records

_WIDTH = 98
_CONTROL_CODES = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def print_records(records: Records, limit: int) -> None:
    """Print `limit` records, or all if it is 0."""
    try:
        for heading, body in islice(records, limit or None):
            print(_inert(f"{heading}\n{textwrap.indent(body, '  ')}"), end="\n\n", flush=True)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    if next(records, None):
        print(f"There are more than {limit}. `--limit 0` prints them all.", file=sys.stderr)


def paragraph(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def _inert(text: str) -> str:
    return _CONTROL_CODES.sub(lambda code: ascii(code[0])[1:-1], text)

"""`corpusmill review`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators


def review(
    results: Path,
    /,
    *,
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = 0,
) -> None:
    """Listen to a build's utterances, search them, and keep, drop or retype them, in a browser.

    Decisions are saved in corrections/decisions.tsv, and the next build honours them.

    Example:

        corpusmill review results

    Parameters
    ----------
    results
        A build's `output_dir`.
    port
        Serve on this port of 127.0.0.1. 0: any that is free.
    """
    from corpusmill.review.serve import serve

    serve(results.resolve(), port)

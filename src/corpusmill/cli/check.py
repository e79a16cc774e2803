from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


def check(
    config: Path,
    /,
    *,
    decode: Annotated[bool, Parameter(negative="")] = False,
    output: Path | None = None,
) -> None:
    """Report which records a build would reject, and why, without building.

    It fails if the build would: for a wrong config, or for too many rejections.

    Examples:

        corpusmill check my.yaml
        corpusmill check my.yaml --decode --output rejected.tsv

    Parameters
    ----------
    config
        The config file.
    decode
        Decode all the audio, and run the commands that the config allows. This finds damage in
        the middle of a file.
    output
        Write every rejection to this TSV file.
    """
    from corpusmill.config.load import load_config
    from corpusmill.corpora.check import check_corpora

    check_corpora(load_config(config), decode=decode, output=output)

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


def build(
    config: Path, /, *arguments: Annotated[str, Parameter(allow_leading_hyphen=True)]
) -> None:
    """Build what a config asks for, or rebuild what is stale.

    Targets: features, tokenizers, words, egs, splice, datasets, recogniser, vocab, mlm, probe,
    report.

    Examples:

        corpusmill build my.yaml
        corpusmill build my.yaml words egs --cores 8
        corpusmill build my.yaml -n
        corpusmill build my.yaml --profile slurm

    Parameters
    ----------
    config
        The config file.
    arguments
        Targets, then any of Snakemake's options. `--snakemake-log` shows its log in place of
        the progress.
    """
    from corpusmill.cli.launch import launch

    launch(config, arguments)

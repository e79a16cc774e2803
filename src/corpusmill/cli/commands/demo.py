import shutil
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from corpusmill.errors import UserError


def demo(folder: Path, /, *arguments: Annotated[str, Parameter(allow_leading_hyphen=True)]) -> None:
    """Copy the demo and its config into a folder, and build it there.

    Example:

        corpusmill demo my-demo

    Parameters
    ----------
    folder
        Where to put it. An earlier copy of the demo there is built as it stands.
    arguments
        Targets, then any of Snakemake's options.
    """
    from corpusmill.cli.launch import BUNDLE, launch

    config, data = folder / "config.yaml", folder / "demo"
    if config.exists() != data.exists():
        taken = config if config.exists() else data
        raise UserError(f"{taken} is in the way, and is not the demo's. Choose another folder.")
    if not config.exists():
        shutil.copytree(BUNDLE / "demo", data, copy_function=shutil.copyfile)
        shutil.copyfile(BUNDLE / "config.yaml", config)
    launch(config, [*arguments, "--directory", str(folder)])

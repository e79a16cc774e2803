"""Finding a Snakemake run's config, whether the workflow runs by itself or as a module."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from corpusmill.config.load import load_config, validate_config
from corpusmill.config.root import Config
from corpusmill.workflow.snakemake import internals


def find_config(workflow: internals.Workflow, given: Mapping[str, Any]) -> tuple[Config, Path]:
    """The config, and the file that its paths are relative to. `given` is Snakemake's `config`."""
    files = internals.config_files(workflow)
    if internals.module_name(workflow) and given:
        # A host with no config file has its settings in a Snakefile, and paths from the folder.
        file = files[0] if files else Path("Snakefile").absolute()
        return validate_config(given, file), file.resolve()
    files = files or [internals.folder_of_snakefile(workflow) / "config.yaml"]
    return load_config(*files, overrides=internals.config_overrides(workflow)), files[0].resolve()

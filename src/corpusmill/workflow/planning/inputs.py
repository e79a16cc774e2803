"""The paths that a config reads, to which no build may write."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from corpusmill.config.root import Config
from corpusmill.errors import UserError


def paths_read(config: Config) -> list[Path]:
    return [*_absolute_paths(config.model_dump(mode="json", exclude={"output_dir"}))]


def folders_of_inputs(config: Config) -> dict[Path, Path]:
    """Each path that the config reads and each folder above it, mapped to that path."""
    return {holder: path for path in paths_read(config) for holder in (path, *path.parents)}


def refuse_to_overwrite_inputs(config: Config, outputs: Iterable[str]) -> None:
    inputs = folders_of_inputs(config)
    # A corpus may hold `output_dir`, which its scan leaves out.
    inner = [path for path in paths_read(config) if path.parent.is_relative_to(config.output_dir)]
    for output in map(config.output_dir.joinpath, outputs):
        if read := inputs.get(output) or next(filter(output.is_relative_to, inner), None):
            raise UserError(
                f"The config reads {read}, which this build would overwrite. "
                "Copy it out of `output_dir`, or choose another `output_dir`."
            )


def _absolute_paths(setting: object) -> Iterator[Path]:
    if isinstance(setting, dict | list):
        for value in setting.values() if isinstance(setting, dict) else setting:
            yield from _absolute_paths(value)
    elif isinstance(setting, str) and Path(setting).is_absolute():
        yield Path(setting)

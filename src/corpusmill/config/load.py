"""Reading a config file, with errors that say how to mend it."""

import difflib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from corpusmill.config.root import Config
from corpusmill.config.speech.datasets import FilterSettings
from corpusmill.errors import UserError


def load_config(*files: Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """Merge the files in order, then `overrides`. Paths are relative to the first file."""
    settings: dict[str, Any] = {}
    for layer in [*map(_read_yaml, files), overrides or {}]:
        settings = _merged(settings, layer)
    return validate_config(settings, files[0])


def validate_config(settings: Mapping[str, Any], file: Path) -> Config:
    """Check settings that came from `file`, to which their paths are relative."""
    try:
        return Config.model_validate(settings, context={"folder": file.absolute().parent})
    except ValidationError as error:
        problems = "".join(f"\n  {_explain(problem)}" for problem in error.errors())
        raise UserError(f"{file} is not a valid config:{problems}") from error


class _Loader(yaml.SafeLoader):
    """Keeps keys as they are typed, and refuses a repeated one instead of keeping the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                key.tag = "tag:yaml.org,2002:str"  # A corpus may be named `no` or `2024`.
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        None, None, f"`{key.value}` is repeated", key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            settings = yaml.load(file, _Loader)
    except OSError as error:
        raise UserError(f"Cannot read the config {path}: {error.strerror}.") from error
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(settings, dict):
        raise UserError(f"{path} holds no `key: value` settings. `corpusmill init` writes some.")
    return settings


def _merged(base: Mapping[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in layer.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if nested else value
    return merged


def _explain(problem: ErrorDetails) -> str:
    where = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{where}: unknown key. {_suggest(problem['loc'])}"
    if problem["type"] == "missing":
        return f"{where}: this key is required"
    if problem["type"] == "value_error":
        reason = str(problem["ctx"]["error"])
    elif problem["type"] in ("model_type", "dict_type"):
        reason = f"expected `key: value` settings, not {problem['input']!r}"
    elif problem["input"] is None:
        reason = "it has no value. Give it one, or remove the key"
    else:
        reason = f"{problem['msg']}, not {problem['input']!r}"
    return f"{where}: {reason}" if where else reason


def _suggest(location: Sequence[int | str]) -> str:
    *parents, key = location
    section: Any = Config
    for step in parents:
        is_section = isinstance(section, type) and issubclass(section, BaseModel)
        section = section.model_fields[str(step)].annotation if is_section else get_args(section)[1]
    keys = f"The keys here are: {', '.join(section.model_fields)}."
    if nearest := difflib.get_close_matches(str(key).lower(), section.model_fields, n=1):
        # Every bound is spelled much like the others, so the nearest may be of another measure.
        return f"Did you mean `{nearest[0]}`?" + f" {keys}" * (section is FilterSettings)
    return keys

"""Manifests of JSON objects: one to a line, or all in one JSON or YAML list."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import yaml
from pydantic_core import from_json

from corpusmill.corpora.files.lines import (
    READ_ERRORS,
    content_suffix,
    encoding_advice,
    open_bytes,
    parse_json_object,
    read_lines,
)
from corpusmill.errors import UserError
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Rejection

JSON_SUFFIXES = (".jsonl", ".json", ".ndjson")
YAML_SUFFIXES = (".yaml", ".yml")
_OPENS_LIST = re.compile(r"\s*\[\s*([{\]]|$)")

Record = tuple[str, dict[str, Any]]
"""Where an object is, and the object."""


def read_objects(path: Path, encoding: str) -> Iterator[Record | Rejection]:
    lines = (line for line in read_lines(path, encoding) if str(line[1]).strip())
    first = next(lines, None)
    if first is None:
        return
    opening = first[1] if isinstance(first[1], str) else first[1].id  # A long line's first word.
    if _OPENS_LIST.match(opening) or content_suffix(path) in YAML_SUFFIXES:
        yield from _read_list(path, encoding)
        return
    name = str(path)
    for number, line in chain([first], lines):
        where = f"{name}:{number}"
        try:
            yield (
                (where, parse_json_object(line, name, encoding)) if isinstance(line, str) else line
            )
        except RecordError as error:
            yield error.rejection("", where)


def _read_list(path: Path, encoding: str) -> Iterator[Record | Rejection]:
    try:
        with open_bytes(path) as file:
            text = file.read().decode(encoding).lstrip("\ufeff")
        if content_suffix(path) in YAML_SUFFIXES:
            items = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        else:
            items = from_json(text)
    except UnicodeError as error:
        raise UserError(encoding_advice(path, encoding)) from error
    except (ValueError, yaml.YAMLError, *READ_ERRORS) as error:
        raise UserError(f"{path} is not a valid manifest: {error}") from error
    if not isinstance(items, list):
        raise UserError(f"{path} is not a manifest: it holds no list of records.")
    for number, item in enumerate(items, 1):
        where = f"{path}, record {number}"
        is_object = isinstance(item, dict)
        yield (
            (where, item) if is_object else Rejection("", where, "malformed_line", "not an object")
        )

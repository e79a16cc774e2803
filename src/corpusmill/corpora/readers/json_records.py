"""Manifests of JSON objects: one to a line, or all in one JSON or YAML list."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, cast

import yaml
from pydantic_core import from_json

from corpusmill.corpora.files.lines import (
    READ_ERRORS,
    Line,
    content_suffix,
    encoding_advice,
    open_bytes,
    parse_json_object,
    read_lines,
)
from corpusmill.errors import UserError
from corpusmill.formats.plain_text import as_text
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Rejection

JSON_SUFFIXES = (".jsonl", ".json", ".ndjson")
YAML_SUFFIXES = (".yaml", ".yml")
_OPENS_LIST = re.compile(r"\s*\[\s*([{\]]|$)")

Record = tuple[str, dict[str, Any]]
"""Where an object is, and the object."""


Item = Line | Record | Rejection
"""A numbered line that is still to be parsed, or an item of a list."""


def read_objects(path: Path, encoding: str) -> Iterator[Record | Rejection]:
    return (parse_item(item, str(path), encoding) for item in read_items(path, encoding))


def read_items(path: Path, encoding: str) -> Iterator[Item]:
    lines = (line for line in read_lines(path, encoding) if str(line[1]).strip())
    if (first := next(lines, None)) is None:
        return iter(())
    opening = first[1] if isinstance(first[1], str) else first[1].id  # A long line's first word.
    is_list = _OPENS_LIST.match(opening) or content_suffix(path) in YAML_SUFFIXES
    return _read_list(path, encoding) if is_list else chain([first], lines)


def parse_item(item: Item, path: str, encoding: str) -> Record | Rejection:
    if isinstance(item, Rejection) or isinstance(item[0], str):
        return cast(Record | Rejection, item)
    number, line = cast(Line, item)
    try:
        where = f"{path}:{number}"
        return (where, parse_json_object(line, path, encoding)) if isinstance(line, str) else line
    except RecordError as error:
        return error.rejection("", where)


def _read_list(path: Path, encoding: str) -> Iterator[Record | Rejection]:
    try:
        with as_text(open_bytes(path), encoding) as file:
            text = file.read().lstrip("\ufeff")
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

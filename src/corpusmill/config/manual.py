"""docs/settings.md, from the schema: python -m corpusmill.config.manual > docs/settings.md"""

import ast
import inspect
import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from corpusmill.config.base import Section
from corpusmill.config.root import Config

_OPENING = """\
# Settings

A config is one YAML file. Only one corpus is required, an unknown key is an error, and paths are
relative to the file. `corpusmill init PATH` writes a first one.

This page is generated from the schema by `python -m corpusmill.config.manual`.
"""


def settings_page() -> str:
    return "\n".join([_OPENING, *_tables(Config, "")])


def _tables(section: type[Section], prefix: str) -> Iterator[str]:
    """The section's own settings, and then each section inside it."""
    inner = {name: _inner_section(field) for name, field in section.model_fields.items()}
    fields, meanings = section.model_fields.items(), dict(_docstrings(section))
    rows = [_row(name, field, meanings.get(name, "")) for name, field in fields if not inner[name]]
    title = f"`{prefix.rstrip('.')}`" if prefix else "Top level"
    yield "\n".join([f"## {title}", "", "| Key | Default | Meaning |", "|---|---|---|", *rows, ""])
    for name, found in inner.items():
        if found:
            by_name = get_origin(section.model_fields[name].annotation) is dict
            yield from _tables(found, f"{prefix}{name}.{'NAME.' if by_name else ''}")


def _inner_section(field: FieldInfo) -> type[Section] | None:
    kinds = (field.annotation, *get_args(field.annotation))
    return next((k for k in kinds if isinstance(k, type) and issubclass(k, Section)), None)


def _docstrings(section: type[Section]) -> Iterator[tuple[str, str]]:
    """Of its fields. Pydantic would read them at import, which slows every command."""
    for kind in reversed([k for k in section.__mro__ if issubclass(k, Section)]):
        if all(field.description for field in kind.model_fields.values()):
            continue  # Made from a table, so it has no source.
        [definition] = ast.parse(inspect.getsource(kind)).body
        for pair in pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(docstring))):
                    yield name, docstring


def _row(name: str, field: FieldInfo, docstring: str) -> str:
    if field.is_required():
        default = "required"
    else:
        value = field.get_default(call_default_factory=True)
        default = "" if value is None else f"`{json.dumps(value, default=str, ensure_ascii=False)}`"
    meaning = " ".join((field.description or docstring).split())
    if choices := ", ".join(f"`{choice}`" for choice in _choices(field.annotation)):
        meaning += f" Choices: {choices}."
    return " | ".join(cell.replace("|", r"\|") for cell in (f"`{name}`", default, meaning)).join(
        ("| ", " |")
    )


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if int in get_args(annotation):  # Any number will do too, so a list would mislead.
        return []
    return [choice for part in get_args(annotation) for choice in _choices(part)]


if __name__ == "__main__":
    print(settings_page(), end="")

"""Putting into words what differs between two identities of a job, or two configs."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from corpusmill.files import read_json
from corpusmill.wording import first_few
from corpusmill.workflow.planning.jobs import RECORDS_KEY
from corpusmill.workflow.planning.plan import Plan

_CONTENT = "content"
_MOST_COMPARED = 20


def describe_changes(old: dict[str, Any], new: dict[str, Any], plan: Plan) -> str:
    phrases = []
    for key, before, after in differences(old, new):
        if key.endswith(RECORDS_KEY):
            names = first_few(_changed_records(before, after, plan))
            phrases.append(f"{key.rpartition('.')[0]} changed{': ' if names else ''}{names}")
        elif key.endswith(f".{_CONTENT}"):
            phrases.append(f"the content of {key.rpartition('.')[0]} changed")
        else:
            phrases.append(describe_setting(key, before, after))
    return first_few(phrases, separator="; ")


def describe_setting(key: str, before: Any, after: Any) -> str:
    was, now = (json.dumps(value, ensure_ascii=False) for value in (before, after))
    return f"{key} changed from {was} to {now}"


def differences(old: Any, new: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The dotted key and the two values of each leaf that differs."""
    if isinstance(old, dict | None) and isinstance(new, dict | None) and (old or new):
        old, new = old or {}, new or {}
        for name in new | old:
            yield from differences(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield key, old, new


def _changed_records(before: Any, after: Any, plan: Plan) -> list[str]:
    """Each side is a list of digests, and only those that differ are opened."""
    with suppress(OSError, ValueError):  # Without both sides, no record can be named.
        gone, come = set(before or ()) - set(after or ()), set(after or ()) - set(before or ())
        if len(gone) + len(come) > _MOST_COMPARED:
            return []
        old = dict(_named([read_json(plan.layout.records(name)) for name in gone]))
        new = dict(_named([json.loads(plan.records[name]()) for name in come]))
        return [
            name + (" (new)" if name not in old else " (gone)" if name not in new else "")
            for name in sorted(old | new)
            if old.get(name) != new.get(name)
        ]
    return []


def _named(value: Any) -> Iterator[tuple[str, Any]]:
    """Every record inside `value` that has an id or a path."""
    if isinstance(value, dict) and isinstance(name := value.get("id") or value.get("path"), str):
        yield name.removeprefix("./"), value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _named(inner)

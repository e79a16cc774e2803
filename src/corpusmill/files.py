"""Writing files whole or not at all, and the JSON that stages exchange."""

import json
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from corpusmill.errors import UserError

T = TypeVar("T")

DATE_SLACK_S = 2.0
"""Some file systems keep dates no finer than this."""
_DRAFT_TAG_BYTES = 6
_MAX_NAME_BYTES = 255


def rebased(path: str, old: str | Path, new: Path) -> Path:
    """Where it would be, if it had moved along with a folder."""
    return Path(os.path.normpath(new / os.path.relpath(path, old)))


def fitted(name: str, spare_bytes: int = 0) -> str:
    """A file's name, with a checksum in place of its start if it is too long."""
    content, room = os.fsencode(name), _MAX_NAME_BYTES - spare_bytes
    if len(content) <= room:
        return name
    return f"{zlib.crc32(content):08x}{content[8 - room :].decode(errors='ignore')}"


def copy_folder(folder: Path, to: Path, *left_out: str) -> None:
    """Without its hidden files, or any whose names match these patterns."""
    shutil.copytree(folder, to, ignore=shutil.ignore_patterns(".*", *left_out))


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomic(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a path to write a file or folder to; it replaces `path` if the block succeeds.

    The draft lies beside `path`, or in `scratch`, which must be on the same file system.
    """
    tag = f".{os.urandom(_DRAFT_TAG_BYTES).hex()}."
    draft = (scratch or path.parent) / (tag + fitted(path.name, len(tag)))
    draft.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield draft
        path.parent.mkdir(parents=True, exist_ok=True)
        if draft.is_dir():
            remove(path)
        draft.replace(path)
    finally:
        remove(draft)


def refuse_to_replace(output: Path, inputs: Iterable[Path]) -> None:
    """Stop a command whose output would replace one of its inputs, or a file inside one."""
    if not output.exists():
        return
    if not output.is_file():
        raise UserError(f"{output} is no plain file. Name a file to write.")
    holders = (output, *output.resolve().parents)
    for path in filter(Path.exists, inputs):
        if any(map(path.samefile, holders)):
            raise UserError(f"{output} is an input, which is never replaced. Name another file.")


def remove_empty_parents(path: Path, root: Path) -> None:
    with suppress(OSError):
        for folder in path.relative_to(root).parents[:-1]:
            (root / folder).rmdir()


def remove_drafts(folder: Path) -> None:
    """Delete what `atomic` left there when its process was killed."""
    for draft in folder.glob(f".{'[0-9a-f]' * 2 * _DRAFT_TAG_BYTES}.*"):
        remove(draft)


def write_bytes(path: Path, content: bytes, durable: bool = False) -> None:
    """Write a file atomically and, if `durable`, to the disk itself before it takes its name."""
    with atomic(path) as draft, draft.open("wb") as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def write_json(path: Path, value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=1, allow_nan=False)
    write_bytes(path, f"{text}\n".encode())


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_versioned(path: Path, what: str, version: int) -> dict[str, Any]:
    """Read the JSON header of one of our own formats, refusing a foreign or newer one."""
    try:
        header = read_json(path)
        found = int(header["version"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path.parent} does not hold {what}: {path.name}: {error}") from error
    if found > version:
        raise UserError(
            f"{path.parent} holds {what} in format {found}, and this corpusmill reads up to "
            f"format {version}. Upgrade corpusmill."
        )
    return header


def write_records(path: Path, records: Iterable[Any]) -> None:
    """Write dataclasses or dictionaries as JSON lines."""
    from pydantic_core import to_json  # Imported late: the Kaldi commands start without it.

    with path.open("wb") as file:
        file.writelines(to_json(record) + b"\n" for record in records)


def read_records(path: Path, kind: type[T]) -> Iterator[T]:
    """Stream JSON lines as instances of the dataclass `kind`."""
    from pydantic import TypeAdapter

    adapter = TypeAdapter(kind)
    with path.open("rb") as file:
        yield from map(adapter.validate_json, file)


def files_under(path: Path, hidden: bool = False) -> list[Path]:
    """The file itself, or the files below a folder, sorted."""
    if not path.is_dir():
        return [path]
    found: list[Path] = []
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if hidden or not name.startswith(".")]
        found.extend(Path(folder, name) for name in names if hidden or not name.startswith("."))
    return sorted(found)

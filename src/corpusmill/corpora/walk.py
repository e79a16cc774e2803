"""Listing the files of a corpus's folder."""

import os
import unicodedata
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from corpusmill.errors import UserError

_HIDDEN = (".", "__MACOSX", "lost+found")
_NOTICES = frozenset(
    {"authors", "changelog", "citation", "copying", "licence", "license", "notice", "readme"}
)


def check_corpus_path(path: Path, output_dir: Path | None) -> None:
    if not path.exists():
        raise UserError(
            f"{path} does not exist. A corpus's `path` starts from the config's folder."
        )
    if path == output_dir:
        raise UserError(f"{path} is both a corpus and `output_dir`. Give the outputs their own.")


def walk(root: Path, output_dir: Path | None = None) -> Iterator[tuple[str, list[str]]]:
    """Each folder once, with its visible files' names, sorted.

    Links are followed last, so that a folder goes by its own name if it has one. The outputs of
    a build, this one's or another's, are no part of a corpus.
    """
    seen = {str(path) for path in (*root.parents, output_dir) if path}
    pending = deque([str(root)])
    while pending:
        folder = pending.popleft()
        real = os.path.realpath(folder)
        if real in seen:
            continue
        seen.add(real)
        entries = _visible_entries(folder)
        if "provenance" in entries and Path(folder, "provenance", "plan.json").exists():
            continue
        inner = sorted(name for name, entry in entries.items() if _is_folder(entry))
        subfolders = [(entry.path, entry.is_symlink()) for entry in map(entries.pop, inner)]
        pending.extendleft(path for path, is_link in reversed(subfolders) if not is_link)
        pending.extend(path for path, is_link in subfolders if is_link)
        yield folder, sorted(entries)


def best_files(
    names: list[str], suffixes: Sequence[str]
) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """By stem, the file whose extension comes first in `suffixes`; and the files that lost."""
    by_suffix: dict[str, list[tuple[str, str]]] = {suffix[1:]: [] for suffix in suffixes}
    for name in names:
        stem, dot, suffix = name.rpartition(".")
        if dot and (files := by_suffix.get(suffix.lower())) is not None:
            # macOS decomposes the accents in some names and not in others.
            files.append((unicodedata.normalize("NFC", stem), name))
    best: dict[str, str] = {}
    spares = []
    for stem, name in chain.from_iterable(by_suffix.values()):
        if best.setdefault(stem, name) != name:
            spares.append((stem, name))
    return best, spares


def is_notice(name: str) -> bool:
    """Whether a file is about the corpus, like README.md or LICENSE-MIT, and not part of it."""
    return name.lower().replace("-", ".").replace("_", ".").partition(".")[0] in _NOTICES


def _visible_entries(folder: str) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return {entry.name: entry for entry in listing if not entry.name.startswith(_HIDDEN)}
    except OSError as error:  # Its records cannot be counted, so they cannot be rejected.
        raise UserError(f"Cannot list the folder {folder}: {error.strerror}.") from error


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself. Whoever opens it reports it.
        return False

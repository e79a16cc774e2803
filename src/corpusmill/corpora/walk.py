"""Listing the files of a corpus's folder."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from corpusmill.errors import UserError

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
        if real in seen or Path(folder, "provenance", "plan.json").exists():
            continue
        seen.add(real)
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith((".", "__MACOSX"))]
        subfolders = sorted((e.path, e.is_symlink()) for e in entries if _is_folder(e))
        pending.extendleft(path for path, is_link in reversed(subfolders) if not is_link)
        pending.extend(path for path, is_link in subfolders if is_link)
        yield folder, sorted(entry.name for entry in entries if not _is_folder(entry))


def is_notice(name: str) -> bool:
    """Whether a file is about the corpus, like README.md or LICENSE-MIT, and not part of it."""
    return name.lower().replace("-", ".").replace("_", ".").partition(".")[0] in _NOTICES


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself. Whoever opens it reports it.
        return False

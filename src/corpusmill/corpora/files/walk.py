"""Listing the files of a corpus's folder."""

import os
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.records import Rejection
from corpusmill.workflow.planning import reads

_HIDDEN = (".", "__MACOSX", "lost+found")
BUILD_NAMES = frozenset(
    {"corpusmill.yaml", "corrections", "datasets", "frozen", "logs", "provenance", "report.html"}
    | {"speech", "summary.json", "text", "tokenizers"}
)
"""What a build may keep at the top of its `output_dir`."""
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


def walk(
    root: Path, output_dir: Path | None = None, is_record: Callable[[str], bool] = bool
) -> Iterator[tuple[str, list[str]]]:
    """Each folder once, with its visible files' names, sorted.

    Links are followed last, so that a folder goes by its own name if it has one. What a build
    wrote is no part of a corpus, but whatever else lies in its folder is. An `output_dir` inside
    the corpus must hold no file for which `is_record` is true.
    """
    seen = set(map(str, root.parents))
    pending = deque([(str(root), False)])
    while pending:
        folder, in_output = pending.popleft()
        real = os.path.realpath(folder)
        if real in seen:
            continue
        seen.add(real)
        entries = _visible_entries(folder)
        if "provenance" in entries and reads.exists(f"{folder}/provenance/plan.json"):
            entries = {name: entry for name, entry in entries.items() if name not in BUILD_NAMES}
        elif real == str(output_dir):
            entries.pop("provenance", None)  # A first build starts it before it has a plan.
        in_output = in_output or real == str(output_dir)
        inner = sorted(name for name, entry in entries.items() if _is_folder(entry))
        below = [entries.pop(name) for name in inner]
        pending.extendleft((e.path, in_output) for e in reversed(below) if not e.is_symlink())
        pending.extend((e.path, in_output) for e in below if e.is_symlink())
        if in_output and (record := min(filter(is_record, entries), default=None)):
            raise UserError(
                f"`output_dir` is {output_dir}, which holds part of the corpus {root}, such as "
                f"{folder}/{record}. Give the outputs a folder of their own."
            )
        yield folder, sorted(entries)


def lost_links(paths: Iterable[str]) -> Iterator[Rejection]:
    """A rejection for each link to nothing, or to an empty folder, as an unplugged drive leaves.

    How many records lay behind it cannot be known.
    """
    for link in map(Path, filter(os.path.islink, paths)):
        if not reads.exists(link) or (link.is_dir() and not _visible_entries(str(link))):
            detail = f"it links to {link.readlink()}, where there is nothing. Is a drive unplugged?"
            yield Rejection(link.name, str(link), "unreadable_file", detail)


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
    reads.declare_listing(folder)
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

"""Telling a build's files from the user's. A build replaces or deletes only its own.

A file is the build's if a receipt shows that a job wrote it, and it is unchanged since. So is a
damaged file that only other stages open, and a correction that has been copied to safety.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.files import fitted, remove_empty_parents
from corpusmill.hashing import file_digest
from corpusmill.outputs import (
    CORRECTABLE,
    is_bulky,
    is_editable,
    is_kept_if_changed,
    is_side_file,
    looks_whole,
)
from corpusmill.wording import first_few
from corpusmill.workflow.layout import FOLDER_DATE, Layout
from corpusmill.workflow.receipts.receipt import Receipt

_MOST_NAMED = 20


def is_edit(root: Path, file: str, written_size: int) -> bool:
    """Whether an output that has changed is the user's work, as opposed to damage."""
    has_grown = not is_bulky(file) and (root / file).stat().st_size >= written_size
    return is_kept_if_changed(file) and (has_grown or looks_whole(root / file))


def _is_litter(name: str) -> bool:
    """Snakemake and file managers put these into folders, and they hold nobody's work."""
    return name in (FOLDER_DATE, ".DS_Store", "Thumbs.db") or name.startswith("._")


def keep_copy(layout: Layout, file: str) -> None:
    path = layout.output_dir / file
    copy = (layout.damaged / file).with_name(fitted(f"{path.name}.{file_digest(path)[:8]}"))
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, copy)


class Ownership:
    def __init__(
        self, layout: Layout, receipts: Iterable[Receipt], saved: Mapping[Path, str] | None = None
    ) -> None:
        """`saved` has the digest of each edited output of which corrections/ has a copy."""
        self._layout, self._saved = layout, saved or {}
        newest_last = sorted(receipts, key=lambda receipt: receipt.version)
        self._written = {file: facts for r in newest_last for file, facts in r.files.items()}
        self._digests: dict[str, str] = {}

    def claim(self, outputs: Iterable[str], since: float | None = None) -> list[str]:
        """The files that replacing these outputs would lose; an error if any is the user's.

        With `since`, only those that were touched from then on count.
        """
        files = [file for output in outputs for file in self._files_in(output)]
        if since is not None:
            files = [file for file in files if self._path(file).lstat().st_ctime >= since]
        verdicts = {file: self._why_users(file) for file in files}
        if users := [f"{self._path(file)} ({why})" for file, why in verdicts.items() if why]:
            named = first_few(users, _MOST_NAMED, "\n  ")
            can_count = any(file.endswith(CORRECTABLE) for file, why in verdicts.items() if why)
            raise UserError(
                f"This build would replace files that are yours:\n  {named}\n"
                "Move them elsewhere, or delete them, and build again. "
                "Or choose another `output_dir`."
                + f" Times count if the file is in {self._path('corrections')}."
                * can_count
            )
        return files

    def set_damaged_aside(self, files: Iterable[str]) -> list[str]:
        """Keep a copy of each result that is not as a build wrote it, as it may be an edit."""
        changed = [file for file in files if is_editable(file) and self._would_be_lost(file)]
        for file in changed:
            keep_copy(self._layout, file)
        return changed

    def remove(self, output: str) -> list[str]:
        """Delete the build's files there, and the folders this empties. Returns the user's."""
        kept = []
        for file in list(self._files_in(output, litter=True)):
            is_own = self._is_written(file) and not (is_editable(file) and self._has_changed(file))
            if is_own or _is_litter(Path(file).name):
                self._path(file).unlink()
            else:
                kept.append(file)
        for folder, _, _ in os.walk(self._path(output), topdown=False):
            with suppress(OSError):
                Path(folder).rmdir()
        remove_empty_parents(self._path(output), self._layout.output_dir)
        return kept

    def _why_users(self, file: str) -> str | None:
        if not self._is_written(file):
            return None if is_side_file(file) else "no build wrote it"
        is_lost = is_kept_if_changed(file) and self._would_be_lost(file)
        is_users = is_lost and is_edit(self._layout.output_dir, file, self._written[file][0])
        return "changed since it was written" if is_users else None

    def _would_be_lost(self, file: str) -> bool:
        if file not in self._written:
            return True
        return self._has_changed(file) and self._digests[file] != self._saved.get(self._path(file))

    def _is_written(self, file: str) -> bool:
        return file in self._written and not self._path(file).is_symlink()

    def _has_changed(self, file: str) -> bool:
        size, written = self._written[file]
        if is_bulky(file) and self._path(file).stat().st_size == size:
            return False
        if file not in self._digests:
            self._digests[file] = file_digest(self._path(file))
        return self._digests[file] != written

    def _files_in(self, output: str, litter: bool = False) -> Iterator[str]:
        """Links count as files, and are not followed."""
        path = self._path(output)
        if path.is_dir() and not path.is_symlink():
            for name in sorted(entry.name for entry in path.iterdir()):
                if litter or not _is_litter(name):
                    yield from self._files_in(f"{output}/{name}", litter)
        elif os.path.lexists(path):
            yield output

    def _path(self, file: str) -> Path:
        return self._layout.output_dir / file

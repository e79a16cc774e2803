"""Telling a build's files from the user's. A build replaces or deletes only its own.

A file is the build's if a receipt shows that a job wrote it, and it is unchanged since. So is a
damaged file of a kind that nobody edits by hand.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.files import remove_empty_parents
from corpusmill.hashing import file_digest
from corpusmill.wording import first_few
from corpusmill.workflow.layout import FOLDER_DATE, Layout, is_working_file
from corpusmill.workflow.receipts import Receipt

_BINARY_SUFFIXES = (".ark", ".bin", ".gz", ".h5", ".model", ".npy", ".npz", ".safetensors")
# Snakemake and file managers put these into folders, and they hold nobody's work.
_LITTER = {FOLDER_DATE, ".DS_Store", "Thumbs.db"}
_MOST_NAMED = 20


def is_editable(file: str) -> bool:
    """Whether a person might edit this output, named by its path under `output_dir`."""
    return not is_working_file(file) and not file.endswith(_BINARY_SUFFIXES)


def looks_cut_short(path: Path, written_size: int) -> bool:
    """Every text output ends with a line break, and so does a file that Praat has saved."""
    size = path.stat().st_size
    if size >= written_size:
        return False
    with path.open("rb") as file:
        file.seek(max(0, size - 1))
        return file.read() != b"\n"


class Ownership:
    def __init__(self, layout: Layout, receipts: Iterable[Receipt]) -> None:
        self._layout = layout
        self._written = {file: facts for r in receipts for file, facts in r.files.items()}

    def claim(self, outputs: Iterable[str], since: float | None = None) -> None:
        """Stop if replacing these outputs would destroy a user's work, or work done `since`."""
        files = [file for output in outputs for file in self._files_in(output)]
        if since is not None:
            files = [file for file in files if self._path(file).lstat().st_ctime >= since]
        verdicts = {file: self._why_users(file) for file in files}
        if users := [f"{self._path(file)} ({why})" for file, why in verdicts.items() if why]:
            named = first_few(users, _MOST_NAMED, "\n  ")
            raise UserError(
                f"This build would replace files that are yours:\n  {named}\n"
                "Move them elsewhere, or delete them, and build again. "
                "Or choose another `output_dir`."
            )

    def set_damaged_aside(self, outputs: Iterable[str]) -> None:
        """Keep a copy of each text file that looks cut short, since it might be an edit."""
        for file in (file for output in outputs for file in self._files_in(output)):
            if file in self._written and is_editable(file) and self._is_cut_short(file):
                copy = self._layout.damaged / f"{file}.{file_digest(self._path(file))[:8]}"
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self._path(file), copy)

    def remove(self, output: str) -> list[str]:
        """Delete the build's files there, and the folders this empties. Returns the user's."""
        self.set_damaged_aside([output])
        kept = []
        for file in list(self._files_in(output, litter=True)):
            if Path(file).name in _LITTER or not self._why_users(file):
                self._path(file).unlink()
            else:
                kept.append(file)
        for folder, _, _ in os.walk(self._path(output), topdown=False):
            with suppress(OSError):
                Path(folder).rmdir()
        remove_empty_parents(self._path(output), self._layout.output_dir)
        return kept

    def _why_users(self, file: str) -> str | None:
        if file not in self._written or self._path(file).is_symlink():
            return "no build wrote it"
        if not is_editable(file) or self._is_cut_short(file):
            return None
        is_unchanged = file_digest(self._path(file)) == self._written[file][1]
        return None if is_unchanged else "changed since it was written"

    def _is_cut_short(self, file: str) -> bool:
        return looks_cut_short(self._path(file), self._written[file][0])

    def _files_in(self, output: str, litter: bool = False) -> Iterator[str]:
        """Links count as files, and are not followed."""
        path = self._path(output)
        if path.is_dir() and not path.is_symlink():
            for name in sorted(entry.name for entry in path.iterdir()):
                if litter or name not in _LITTER:
                    yield from self._files_in(f"{output}/{name}", litter)
        elif os.path.lexists(path):
            yield output

    def _path(self, file: str) -> Path:
        return self._layout.output_dir / file

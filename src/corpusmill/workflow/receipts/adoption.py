"""Noticing the TextGrids and ELAN files that a user has edited in place, and keeping them safe."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from corpusmill.corpora.cache import ScanCache
from corpusmill.corpora.corrections.files import FOLDER, OUTPUT_FOLDERS
from corpusmill.corpora.corrections.gather import Corrections
from corpusmill.errors import ChangedInputError
from corpusmill.files import write_bytes
from corpusmill.hashing import digest, file_digest
from corpusmill.wording import count, first_few
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.receipt import read_receipt


def edited_outputs(layout: Layout, corpora: Iterable[str], cache: ScanCache) -> list[Path]:
    """Only a file of another size, or newer than its receipt, is opened."""
    written = {
        path: content
        for corpus in corpora
        for folder in OUTPUT_FOLDERS.values()
        for path, content in _touched(layout, corpus, folder)
    }
    found = cache.facts("digest", written, file_digest)
    return [Path(path) for path in sorted(written) if found[path] != written[path]]


def adopt(corrections: Corrections, output_dir: Path) -> str | None:
    """Copy the edited outputs to corrections/, which frees them to be replaced, and say so."""
    # A sidecar with no file does no harm, so those come first.
    for path, content in corrections.sidecars.items():
        write_bytes(path, content, durable=True)
    for output, copy in corrections.copies.items():
        content = output.read_bytes()
        if digest(content) != corrections.saved[output] or os.path.lexists(copy):
            raise ChangedInputError(str(copy if os.path.lexists(copy) else output))
        write_bytes(copy, content, durable=True)
    if not corrections.copies:
        return None
    names = (str(copy.relative_to(output_dir / FOLDER)) for copy in corrections.copies.values())
    files = count(len(corrections.copies), "file")
    return f"Copied {files} that you corrected to {output_dir / FOLDER}: {first_few(names)}"


def _touched(layout: Layout, corpus: str, folder: str) -> Iterator[tuple[str, str]]:
    """Each such file's path, and the digest with which it was written."""
    path = layout.receipt(f"export_{folder}/{corpus}")
    if not (receipt := read_receipt(path)):
        return
    root, written_ns = str(layout.output_dir), path.stat().st_mtime_ns
    prefix = f"speech/{corpus}/{folder}/"
    for file, (size, content) in receipt.files.items():
        with suppress(OSError):
            status = os.stat(f"{root}/{file}")  # noqa: PTH116 - a Path for each would take seconds
            if (status.st_size != size or status.st_mtime_ns >= written_ns) and file.startswith(
                prefix
            ):
                yield f"{root}/{file}", content

"""Noticing the TextGrids and ELAN files that a user has edited in place."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from corpusmill.corpora.documents.reading import ELAN, TEXTGRID
from corpusmill.hashing import file_digest
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.planning.cache import ScanCache
from corpusmill.workflow.receipts.receipt import read_receipt

OUTPUT_FOLDERS = {TEXTGRID: "textgrids", ELAN: "elan"}


def edited_outputs(layout: Layout, corpora: Iterable[str], cache: ScanCache) -> list[Path]:
    """Only a file of another size, or with a change time from outside its job, is opened."""
    folders = product(corpora, OUTPUT_FOLDERS.values())
    written = dict(pair for corpus, folder in folders for pair in _touched(layout, corpus, folder))
    found = cache.facts("digest", written, file_digest)
    return [Path(path) for path in sorted(written) if found[path] != written[path]]


def _touched(layout: Layout, corpus: str, folder: str) -> Iterator[tuple[str, str]]:
    """Each such file's path, and the digest with which it was written."""
    if not (receipt := read_receipt(layout.receipt(f"export_{folder}/{corpus}"))):
        return
    root, prefix = str(layout.output_dir), f"speech/{corpus}/{folder}/"
    first_ns, last_ns = receipt.written_ns
    for file, (size, content) in receipt.files.items():
        with suppress(OSError):
            status = os.stat(f"{root}/{file}")  # noqa: PTH116 - a Path for each would take seconds
            is_untouched = status.st_size == size and first_ns <= status.st_ctime_ns <= last_ns
            if file.startswith(prefix) and not is_untouched:
                yield f"{root}/{file}", content

"""Writing the text as JSON lines: a document in each, with a sentence to a line of its `text`."""

import gzip
from itertools import islice
from pathlib import Path

from pydantic_core import to_json

from corpusmill.text.export.files import Documents, RejectionLimits, write_splits
from corpusmill.workflow.planning.jobs import Outcome

_LEVEL = 3  # Half the time of the default, for files a tenth larger.
_DOCUMENTS_AT_ONCE = 100


def export_text(
    limits: RejectionLimits, sentences: list[Path], sifted: Path, output: Path, threads: int = 1
) -> Outcome:
    return write_splits(
        _write, sentences, sifted, output, limits, threads, "JSON lines", "document"
    )


def _write(documents: Documents, path: Path) -> int:
    count = 0
    with gzip.GzipFile(path.with_suffix(".jsonl.gz"), "wb", _LEVEL, mtime=0) as file:
        while some := list(islice(documents, _DOCUMENTS_AT_ONCE)):
            file.write(b"".join(to_json({"text": "\n".join(one)}) + b"\n" for one in some))
            count += len(some)
    return count

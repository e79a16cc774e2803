"""Packing the text's token ids into rows of one length, as Parquet for `load_dataset`."""

from array import array
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from tokenizers import Tokenizer

from corpusmill.formats.arrays import Ints
from corpusmill.text.export.files import Documents, RejectionLimits, write_splits
from corpusmill.text.export.tokenizer import FILE
from corpusmill.workflow.planning.jobs import Outcome

_SCHEMA = pa.schema([("input_ids", pa.list_(pa.int32()))])
_GROUP_BYTES = 1 << 20
_REMEMBERED_WORDS = 200_000


class _Words(dict[str, bytes]):
    """Each word's ids. No token spans a space, so a common word need be encoded only once."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._model = tokenizer, tokenizer.model
        tokenizer.normalizer = None
        tokenizer.encode_special_tokens = True  # Text that spells `[MASK]` is only text.
        self.cls, self.sep = map(tokenizer.get_vocab().__getitem__, ("[CLS]", "[SEP]"))

    def __missing__(self, word: str) -> bytes:
        if word.isalnum():  # It has nothing to split at, and the model alone is twice as fast.
            found = [token.id for token in self._model.tokenize(f"▁{word}")]
        else:
            found = self._tokenizer.encode(word, add_special_tokens=False).ids
        ids = array("i", found).tobytes()
        if len(self) < _REMEMBERED_WORDS:
            self[word] = ids
        return ids


def export_tokens(
    max_seq_len: int,
    limits: RejectionLimits,
    sentences: list[Path],
    sifted: Path,
    tokenizer: Path,
    output: Path,
    threads: int = 1,
) -> Outcome:
    """A row is `[CLS]`, text and `[SEP]`, which also parts documents. A file's last is shorter."""
    write = partial(_write, _Words(Tokenizer.from_file(str(tokenizer / FILE))), max_seq_len - 2)
    return write_splits(write, sentences, sifted, output, limits, threads, "Tokens", "row")


def _write(words: _Words, room: int, documents: Documents, path: Path) -> int:
    count = 0
    with pq.ParquetWriter(path.with_suffix(".parquet"), _SCHEMA) as writer:
        for text in _rows(words, room, documents):
            edges = np.ones((len(text), 1), np.int32)
            rows = np.hstack([words.cls * edges, text, words.sep * edges])
            offsets = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.int32)
            column = pa.ListArray.from_arrays(offsets, rows.ravel())
            writer.write_table(pa.table([column], _SCHEMA))
            count += len(rows)
    return count


def _rows(words: _Words, room: int, documents: Documents) -> Iterator[Ints]:
    """Tables of the ids that go between `[CLS]` and `[SEP]`."""
    waiting, separator, row_bytes = bytearray(), b"", 4 * room

    def take(width: int) -> Ints:
        size = len(waiting) - len(waiting) % width
        taken = np.frombuffer(waiting[:size], np.int32).reshape(-1, width // 4)
        del waiting[:size]
        return taken

    for document in documents:
        waiting += separator + b"".join(map(words.__getitem__, " ".join(document).split()))
        separator = array("i", [words.sep]).tobytes()
        if len(waiting) >= max(_GROUP_BYTES, row_bytes):
            yield take(row_bytes)
    while waiting:
        yield take(min(row_bytes, len(waiting)))

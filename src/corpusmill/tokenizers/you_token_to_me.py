"""YouTokenToMe's byte-pair encoding. The library is an optional extra.

Even with `n_threads=1`, its trainer can order equally frequent merges differently between runs.
"""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from corpusmill.errors import UserError
from corpusmill.formats.symbols import write_symbols
from corpusmill.normalize import normalize
from corpusmill.runtime.silence import silenced_stderr

# The trainer reads only running text, so larger counts are scaled down to about this much.
_MAX_TEXT_CHARACTERS = 50_000_000


class YouTokenToMe:
    FILE = "yttm.model"
    SPECIAL_TOKENS = 4

    def __init__(self, file: Path) -> None:
        import youtokentome

        self._model = youtokentome.BPE(str(file), n_threads=1)
        self._as_pieces = youtokentome.OutputType.SUBWORD
        self.vocab_size: int = self._model.vocab_size()
        if self.vocab_size <= self.SPECIAL_TOKENS:  # The library loads any file without complaint.
            raise UserError(f"{file} is not a YouTokenToMe model.")
        self.unk_token_id: int = self._model.subword_to_id("<UNK>")

    @classmethod
    def train(
        cls, counts: Mapping[str, int], letters: Sequence[str], vocab_size: int, folder: Path
    ) -> Self:
        import youtokentome

        size = sum((len(word) + 1) * count for word, count in counts.items())
        share = min(1.0, _MAX_TEXT_CHARACTERS / size)
        unseen = sorted(set(letters).difference(*counts))
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=folder, prefix=".") as text:
            text.writelines(f"{word}\n" * max(1, round(n * share)) for word, n in counts.items())
            text.writelines(f"{letter}\n" for letter in unseen)
            text.flush()
            with silenced_stderr:
                youtokentome.BPE.train(text.name, str(folder / cls.FILE), vocab_size, n_threads=1)
        model = cls(folder / cls.FILE)
        write_symbols(folder / "tokens.txt", model._model.vocab())
        return model

    def pieces(self, text: str) -> list[str]:
        return self._model.encode([normalize(text)], self._as_pieces)[0]

    def encode(self, text: str) -> list[int]:
        return self._model.encode([normalize(text)])[0]

    def decode(self, ids: Sequence[int]) -> str:
        return self._model.decode([list(map(int, ids))])[0]

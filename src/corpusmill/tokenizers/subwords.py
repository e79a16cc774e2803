"""One interface to SentencePiece and YouTokenToMe."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, Protocol

from corpusmill.errors import UserError
from corpusmill.normalize import normalize
from corpusmill.runtime.extras import require
from corpusmill.tokenizers.sentence_piece import SentencePiece
from corpusmill.tokenizers.you_token_to_me import YouTokenToMe

log = logging.getLogger(__name__)

SubwordKind = Literal["sentencepiece", "youtokentome"]
Algorithm = Literal["unigram", "bpe"]

# Neither library can learn these: NUL, their mark of a word's start, and SentencePiece's
# stand-in for unknown characters.
_RESERVED = dict.fromkeys(map(ord, "\0▁▅"), " ")
# A script without spaces makes whole paragraphs "words", which SentencePiece would skip.
_MAX_WORD_CHARACTERS = 256


class Subwords(Protocol):
    """A trained subword model. It normalises text itself, and keeps its case."""

    @property
    def vocab_size(self) -> int: ...

    @property
    def unk_token_id(self) -> int: ...

    def pieces(self, text: str) -> list[str]:
        """A word or a line in pieces. Each word's first piece starts with U+2581."""

    def encode(self, text: str) -> list[int]:
        """The ids of `pieces(text)`."""

    def decode(self, ids: Sequence[int]) -> str:
        """The text that `ids` spell."""


def require_subwords(kind: SubwordKind) -> None:
    """Raise `UserError` if the library for `kind` is not installed."""
    if kind == "youtokentome":
        how = (
            "It needs a C++ compiler:\n  pip install Cython setuptools wheel\n"
            "  pip install --no-build-isolation youtokentome\nOr use `sentencepiece` instead."
        )
        require(kind, "The config", kind, how)


def train_subwords(
    kind: SubwordKind,
    text: Iterable[str] | Mapping[str, int],
    vocab_size: int,
    folder: Path | str,
    *,
    alphabet: Iterable[str] = "",
    algorithm: Algorithm = "unigram",
    quiet: bool = False,
) -> Subwords:
    """Learn subwords from lines or from word counts, and save them in `folder`.

    Every character of `text` and of `alphabet` gets a piece. `vocab_size` grows if it is too
    small for that, and shrinks if the text cannot fill it, with a warning unless `quiet`.
    `algorithm` is SentencePiece's; YouTokenToMe has only `bpe`.
    """
    require_subwords(kind)
    counts = _word_counts(text)
    if not counts:
        raise UserError(f"There are no words to train {kind} on.")
    letters = sorted({*"".join(counts), *"".join(alphabet).translate(_RESERVED)} - {" "})
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    library = SentencePiece if kind == "sentencepiece" else YouTokenToMe
    size = max(vocab_size, len(letters) + 1 + library.SPECIAL_TOKENS)  # The 1 is U+2581.
    model: Subwords
    if kind == "sentencepiece":
        model = SentencePiece.train(counts, letters, size, folder, algorithm)
    else:
        model = YouTokenToMe.train(counts, letters, size, folder)
    if model.vocab_size != vocab_size:
        log.log(
            logging.INFO if quiet else logging.WARNING,
            "The %s vocabulary has %d pieces instead of %d, because %s.",
            kind,
            model.vocab_size,
            vocab_size,
            f"the text has {len(letters)} different characters"
            if size > vocab_size
            else "the text is too small for more",
        )
    return model


def load_subwords(folder: Path | str) -> Subwords:
    """The model that `train_subwords`, or a build, saved in `folder`."""
    if Path(folder, SentencePiece.FILE).is_file():
        return SentencePiece(Path(folder, SentencePiece.FILE))
    if Path(folder, YouTokenToMe.FILE).is_file():
        require_subwords("youtokentome")
        return YouTokenToMe(Path(folder, YouTokenToMe.FILE))
    raise UserError(f"{folder} holds neither {SentencePiece.FILE} nor {YouTokenToMe.FILE}.")


def _word_counts(text: Iterable[str] | Mapping[str, int]) -> dict[str, int]:
    """Normalised words, sorted. No piece spans a space, so their counts are all that matters."""
    if isinstance(text, str):
        text = [text]
    written = text if isinstance(text, Mapping) else Counter(w for t in text for w in t.split())
    counts: Counter[str] = Counter()
    for raw, count in written.items():
        for word in normalize(raw.translate(_RESERVED)).split():
            for start in range(0, len(word), _MAX_WORD_CHARACTERS):
                counts[word[start : start + _MAX_WORD_CHARACTERS]] += count
    return dict(sorted((+counts).items()))

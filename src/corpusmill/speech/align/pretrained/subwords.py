"""Matching SentencePiece tokens to the written words of a transcript."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import SupportsIndex

from sentencepiece import SentencePieceProcessor

from corpusmill.errors import UserError
from corpusmill.normalize import written_words
from corpusmill.speech.align.pretrained.spelling import (
    TargetTokens,
    WordTokenizer,
    WordTokens,
    is_spoken,
)
from corpusmill.tokenizers.sentence_piece import load_processor, symbols_of

_WORD_START = "▁"
_QUOTED_CHARACTERS = 60


def word_start_frames(
    alignment: Iterable[SupportsIndex],
    model: SentencePieceProcessor | Path | str,
    text: str | None = None,
) -> list[int | None]:
    """The frames at which words start, in a list, array or tensor of one token id per frame.

    Without `text`, these are the frames whose piece begins with U+2581. Their number can differ
    from the number of written words, because SentencePiece drops some and splits others.
    With `text`, there is one entry for each of its words, None if the word has no tokens.
    A word that opens with the lone piece U+2581 starts at that piece.
    """
    pieces = SubwordTable(load_processor(model) if isinstance(model, Path | str) else model)
    frames, ids = pieces.emitted(alignment)
    if text is None:
        return [frame for frame, i in zip(frames, ids, strict=True) if pieces.starts_word(i)]
    target = pieces.match(ids, written_words(text))
    first_frames = dict(zip(reversed(target.owners), reversed(frames), strict=True))
    return [first_frames.get(word) for word in range(len(target.words))]


class SubwordTable:
    """A SentencePiece model as icefall uses it."""

    def __init__(self, model: SentencePieceProcessor) -> None:
        self._model = model
        self.symbols = symbols_of(model)
        self.blank: int = model["<blk>"] if model["<blk>"] != model.unk_id() else 0
        self._silent = {self.blank, model.unk_id(), model["<sos/eos>"]}
        # What icefall's own training makes of a word that the model cannot spell.
        unknown_word = [i for i in (model[_WORD_START], model.unk_id()) if i != self.blank]
        self.speller = WordTokenizer(model.encode, lambda i: i not in self._silent, unknown_word)

    def starts_word(self, token: int) -> bool:
        return self.symbols[token].startswith(_WORD_START)

    def emitted(self, alignment: Iterable[SupportsIndex]) -> tuple[list[int], list[int]]:
        """The frames that are not blank, and their ids."""
        symbols = alignment.tolist() if hasattr(alignment, "tolist") else list(map(int, alignment))
        frames = [frame for frame, symbol in enumerate(symbols) if symbol != self.blank]
        ids, size = [symbols[frame] for frame in frames], len(self.symbols)
        for token in ids:
            if not isinstance(token, int) or not 0 <= token < size:
                raise UserError(
                    f"the alignment holds {str(token)[:_QUOTED_CHARACTERS]}, which is not an id of "
                    f"this {size}-piece SentencePiece model"
                )
        return frames, ids

    def match(self, ids: list[int], words: Sequence[str]) -> TargetTokens:
        """Say which word each id belongs to, or raise `UserError` if they spell something else."""
        spellers = [self._as_written(case) for case in (str, str.upper, str.lower)]
        spellers.append(self.speller.spell)
        for spell in spellers:
            target = TargetTokens.of(words, spell)
            if target.ids == ids:
                return target
        return self._match_by_count(ids, words)

    def _as_written(self, case: Callable[[str], str]) -> Callable[[str], WordTokens]:
        def spell(word: str) -> WordTokens:
            ids = tuple(i for i in self._model.encode(case(word)) if i != self.blank)
            audible = (i not in self._silent and is_spoken(self.symbols[i]) for i in ids)
            return WordTokens(ids, guessed=not (is_spoken(word) and any(audible)))

        return spell

    def _match_by_count(self, ids: list[int], words: Sequence[str]) -> TargetTokens:
        """For a transcript that was cleaned, or cut into other pieces, before it was aligned."""
        opens = [n == 0 or self.starts_word(i) for n, i in enumerate(ids)]
        spoken = [n for n, word in enumerate(words) if is_spoken(word)]
        for chosen in (range(len(words)), spoken):
            if len(chosen) == sum(opens):
                owners = [chosen[count - 1] for count in accumulate(opens)]
                return TargetTokens(words, [not is_spoken(word) for word in words], ids, owners)
        raise UserError(
            f"the transcript has {len(words)} words, but its token alignment has {sum(opens)}: "
            f"{self._model.decode(ids)[:_QUOTED_CHARACTERS]!r}"
        )

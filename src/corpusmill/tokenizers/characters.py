"""A character tokenizer for CTC models."""

import operator
from collections.abc import Iterable, Mapping
from itertools import count, groupby, repeat
from pathlib import Path
from typing import Self, SupportsIndex

import regex

from corpusmill.errors import UserError
from corpusmill.files import read_json, read_versioned, write_json
from corpusmill.normalize import fold

# Punctuation, but not an apostrophe inside a word, which is part of its spelling.
DEFAULT_CHARS_TO_IGNORE = r"""[,?.!\-;:\[\]()"]|(?<![\p{L}\p{M}\p{N}])'|'(?![\p{L}\p{N}])"""
_FORMAT_VERSION = 1


class CharTokenizer:
    """Lower-case characters, `|` between words, `[UNK]`, and `[PAD]` as CTC's blank.

    The vocabulary is that of `transcripts`, in code point order, or else `vocab_dict`. Special
    tokens that it lacks take the lowest free ids. Matches of the regular expression
    `chars_to_ignore` are deleted from text; `""` deletes nothing.
    """

    word_del_token = "|"
    unk_token = "[UNK]"
    pad_token = "[PAD]"

    def __init__(
        self,
        transcripts: Iterable[str] | None = None,
        vocab_dict: Mapping[str, int] | None = None,
        chars_to_ignore: str | None = None,
    ) -> None:
        if chars_to_ignore is None:
            chars_to_ignore = DEFAULT_CHARS_TO_IGNORE
        try:
            self._ignored = regex.compile(chars_to_ignore)
        except regex.error as error:
            raise UserError(f"{chars_to_ignore!r} is not a regular expression: {error}") from error
        letters, learned = self.extract_vocab(() if transcripts is None else transcripts)
        self._ids = self._with_specials(learned if letters or not vocab_dict else vocab_dict)
        self._tokens = {number: token for token, number in self._ids.items()}
        if len(self._tokens) < len(self._ids):
            token = next(t for t, number in self._ids.items() if self._tokens[number] != t)
            other = self._tokens[self._ids[token]]
            raise UserError(f"The vocabulary gives {token!r} and {other!r} the same id.")
        self.unk_token_id = self._ids[self.unk_token]
        self.pad_token_id = self._ids[self.pad_token]
        self.word_del_token_id = self._ids[self.word_del_token]
        # A written `|` is not a space, and cannot have a token of its own.
        self._character_ids = self._ids | {"|": self.unk_token_id, " ": self.word_del_token_id}

    @property
    def chars_to_ignore(self) -> str:
        return self._ignored.pattern

    @property
    def vocab_size(self) -> int:
        """The number of outputs that a model needs: the highest id, plus one."""
        return max(self._tokens) + 1

    @property
    def vocab_dict(self) -> dict[str, int]:
        """A copy of the vocabulary."""
        return dict(self._ids)

    def remove_special_characters(self, text: str) -> str:
        """Text as it is encoded: normalised, in lower case, without ignored characters."""
        return " ".join(self._ignored.sub("", fold(text)).split())

    def extract_vocab(self, texts: Iterable[str]) -> tuple[list[str], dict[str, int]]:
        """The sorted characters of `texts`, and a vocabulary of them and the special tokens."""
        found: set[str] = set()
        for text in [texts] if isinstance(texts, str) else texts:
            found.update(self.remove_special_characters(text))
        letters = sorted(found - {" ", self.word_del_token})
        return letters, self._with_specials({letter: i for i, letter in enumerate(letters)})

    def encode(self, text: str) -> list[int]:
        """One id for each character."""
        characters = self.remove_special_characters(text)
        return list(map(self._character_ids.get, characters, repeat(self.unk_token_id)))

    def decode(self, token_ids: Iterable[SupportsIndex]) -> list[str]:
        """One token for each id of a list, a NumPy array or a tensor."""
        ids = token_ids.tolist() if hasattr(token_ids, "tolist") else token_ids
        return [self._tokens.get(operator.index(number), self.unk_token) for number in ids]

    def tokens_to_string(self, tokens: Iterable[str], group_tokens: bool = False) -> str:
        """Join tokens, without blanks. For a CTC model's frames, `group_tokens` merges repeats."""
        if group_tokens:
            tokens = (token for token, _ in groupby(tokens))
        text = "".join(token for token in tokens if token != self.pad_token)
        return " ".join(text.replace(self.word_del_token, " ").split())

    def decode_ctc(self, frame_ids: Iterable[SupportsIndex]) -> str:
        """The text of a CTC model's best id at each frame."""
        return self.tokens_to_string(self.decode(frame_ids), group_tokens=True)

    def save(self, folder: Path | str) -> None:
        """Write a folder that `load` and Hugging Face's `Wav2Vec2CTCTokenizer` both read."""
        write_json(Path(folder, "vocab.json"), self._ids)
        write_json(
            Path(folder, "tokenizer_config.json"),
            {
                "tokenizer_class": "Wav2Vec2CTCTokenizer",
                "unk_token": self.unk_token,
                "pad_token": self.pad_token,
                "word_delimiter_token": self.word_del_token,
                # Left out, these two would be added to the vocabulary.
                "bos_token": None,
                "eos_token": None,
            },
        )
        write_json(
            Path(folder, "char_tokenizer.json"),
            {"version": _FORMAT_VERSION, "chars_to_ignore": self.chars_to_ignore},
        )

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        """The tokenizer that `save`, or a build, wrote to `folder`."""
        header = Path(folder, "char_tokenizer.json")
        settings = read_versioned(header, "a character tokenizer", _FORMAT_VERSION)
        return cls(None, read_json(Path(folder, "vocab.json")), settings["chars_to_ignore"])

    def _with_specials(self, vocabulary: Mapping[str, int]) -> dict[str, int]:
        ids, taken = dict(vocabulary), set(vocabulary.values())
        if " " in ids and self.word_del_token not in ids:
            ids[self.word_del_token] = ids.pop(" ")
        free = (number for number in count() if number not in taken)
        for token in (self.word_del_token, self.unk_token, self.pad_token):
            if token not in ids:
                ids[token] = next(free)
        return ids

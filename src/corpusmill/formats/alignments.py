"""A shard's alignments, in two kinds of folder. Times are seconds from the clip's start.

From the HMM, one folder for each round:

    ali.ark        a pdf for each feature frame, as Kaldi integer vectors
    index.jsonl    an `Alignment` for each utterance, in the archive's order
    rejected.tsv   the utterances that could not be aligned, in this round or before
    tokens.txt     the symbols of `Alignment.tokens`: `symbol id` lines, blank at 0

From a method that seeds the HMM:

    index.jsonl    a `Seed` for each utterance
    rejected.tsv   the utterances that the method could not align
    tokens.txt     the symbols of `Seed.tokens`
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Tokens:
    """A framewise token alignment, stored sparsely: every other frame is `blank`."""

    frame_shift_s: float
    length: int
    frames: list[int]
    ids: list[int]
    blank: int = 0


@dataclass(frozen=True, slots=True)
class Phone:
    phone: str
    start_s: float
    end_s: float


@dataclass(frozen=True, slots=True)
class Word:
    word: str
    """As written."""
    start_s: float
    end_s: float
    score: float
    """From 0 to 1: how well the audio there fits the word."""
    guessed: bool = False
    """Its sound is unknown (a digit, a symbol, an unseen letter) or was not found."""
    phones: tuple[Phone, ...] = ()
    """Only with a lexicon."""


@dataclass(frozen=True, slots=True)
class Segment:
    """A piece of a long recording, cut at pauses: words `first_word` up to `end_word`."""

    start_s: float
    end_s: float
    first_word: int
    end_word: int
    score: float
    suspect: bool


@dataclass(frozen=True, slots=True)
class Alignment:
    id: str
    offset: int
    """Of the vector in ali.ark, as an scp line gives it."""
    score: float
    suspect: bool
    """The transcript looks wrong. Decided in round 0, and the same in every later round."""
    words: list[Word]
    """One for each of `normalize.written_words`, ordered, not overlapping, inside the clip."""
    tokens: Tokens
    segments: tuple[Segment, ...] = ()
    """Empty unless the recording is long."""


@dataclass(frozen=True, slots=True)
class Seed:
    id: str
    words: list[Word]
    """One for each written word."""
    tokens: Tokens
    has_ends: bool
    """False if the method gives only starts; each word then runs up to the next."""

"""A shard's examples: what every format of a training set is written from.

examples.jsonl   an `Example` for each utterance or segment that is kept
words.jsonl      the words of each, apart, because they are most of the bytes and few jobs read them
left_out.tsv     the rest, each with the reason that any stage gave

The files hold no path, so they outlast a move.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic_core import to_json

from corpusmill.files import read_records
from corpusmill.records import Split
from corpusmill.speech.segments.pieces import TimedWord

_EXAMPLES, _WORDS = "examples.jsonl", "words.jsonl"
LEFT_OUT = "left_out.tsv"


@dataclass(frozen=True, slots=True)
class Example:
    id: str
    """Unique among all corpora."""
    utterance: str
    """The id of its clip and its features."""
    speaker: str
    split: Split | None
    """None for audio with no transcript."""
    audio_digest: str
    sample_rate: int
    """Of the audio file."""
    channel: int | None
    start_s: float
    """From the start of the audio file, as the words' times are."""
    duration_s: float
    is_part: bool = False
    """Of its utterance."""
    said: str = ""
    """The words that are spoken, as they are written."""
    text: str = ""
    """The same, normalised."""
    score: float | None = None
    suspect: bool = False
    vouched_for: bool = False
    """A person has listened and kept it, which outweighs its score."""
    words: tuple[TimedWord, ...] = ()


def write_examples(folder: Path, examples: Iterable[Example]) -> None:
    with (folder / _EXAMPLES).open("wb") as lines, (folder / _WORDS).open("wb") as timings:
        for example in examples:
            lines.write(to_json(example, exclude={"words"}) + b"\n")
            timings.write(to_json(example.words) + b"\n")


def read_examples(*folders: Path) -> Iterator[Example]:
    """Without their `words`."""
    for folder in folders:
        yield from read_records(folder / _EXAMPLES, Example)


def read_timed_examples(folder: Path) -> Iterator[Example]:
    timings = read_records(folder / _WORDS, tuple[TimedWord, ...])
    for example, words in zip(read_examples(folder), timings, strict=True):
        yield replace(example, words=words)

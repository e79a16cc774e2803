"""`corpusmill segment`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number


def segment(
    text: Path,
    output: Path,
    /,
    *,
    seed: Annotated[int, Parameter(validator=Number(gte=0))] = 0,
    max_words: Annotated[int, Parameter(validator=Number(gte=1))] = 100_000,
    encoding: str = "utf-8",
) -> None:
    """Learn morphemes from a text or a word list, and cut its words.

    Each distinct word gets a line: the word as given, a tab, and its morphemes with spaces between.

    ```
    corpusmill segment novel.txt morphemes.tsv
    corpusmill segment words.txt.gz morphemes.tsv --seed 1
    ```

    Parameters
    ----------
    text
        Running text, or a word on each line.
    output
        The table to write.
    seed
        The source of all randomness.
    max_words
        Learn from at most this many distinct words, the commonest. All words are cut.
    encoding
        The text's encoding. The table is UTF-8.
    """
    from corpusmill.text.morphology.wordlist import segment_file

    print(segment_file(text, output, encoding, max_words, seed))

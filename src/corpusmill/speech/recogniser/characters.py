"""The build's character tokenizer, as the recogniser takes it."""

from pathlib import Path

from corpusmill.tokenizers.characters import CharTokenizer


def copy_characters(tokenizer: Path, output: Path) -> None:
    """Without its statistics, so that more text in the same letters trains nothing again."""
    CharTokenizer.load(tokenizer).save(output)

"""The shards of all corpora, with their sentences numbered from the first to the last."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from corpusmill.formats.text.analyses import Analyses
from corpusmill.formats.text.fates import shard_of
from corpusmill.formats.text.sentences import Block, SentenceFile, cut_blocks


@dataclass(frozen=True)
class NumberedShard:
    folder: Path
    is_parsed: bool
    """It has analyses, and no text."""
    first: int

    @property
    def corpus(self) -> str:
        return shard_of(self.folder)[0]

    def open(self) -> Analyses | SentenceFile:
        return Analyses.load(self.folder) if self.is_parsed else SentenceFile(self.folder)

    def blocks(self) -> Iterator[Block]:
        text = self.open()
        return map(self._placed, cut_blocks(text.document_offsets, text.sentences))

    def text(self) -> Iterator[tuple[Block, list[str]]]:
        """The sentences of parsed text are empty."""
        if self.is_parsed:
            return ((block, [""] * block.offsets[-1]) for block in self.blocks())
        return ((self._placed(block), lines) for block, lines in SentenceFile(self.folder).blocks())

    def _placed(self, block: Block) -> Block:
        return replace(block, first=self.first + block.first)


def number_shards(
    corpora: list[str], sentences: list[Path], parsed: list[Path]
) -> tuple[list[NumberedShard], int]:
    """In the order of `corpora`, and the number of sentences in all."""
    shards, total, are_parsed = [], 0, set(parsed)
    for folder in sorted(sentences + parsed, key=lambda one: corpora.index(shard_of(one)[0])):
        shards.append(NumberedShard(folder, folder in are_parsed, total))
        total += shards[-1].open().sentences
    return shards, total

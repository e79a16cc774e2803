"""Training's batches: examples end to end, in an order that the seed decides."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.speech.recogniser.augmentation import masked, recoloured, retimed
from corpusmill.speech.recogniser.examples import UNALIGNED, Example, ExampleShard
from corpusmill.tokenizers.characters import CharTokenizer

_ROUNDED_STEPS = 64  # Convolutions are prepared once for each length that they meet.


class Block(NamedTuple):
    """The part of a batch that one thread takes."""

    fbank: NDArray[np.float32]
    encoded: NDArray[np.float32]
    kept: NDArray[np.float32]
    phones: NDArray[np.int64]
    steps: list[int]
    tokens: list[list[int]]


@dataclass
class Lessons:
    shards: list[ExampleShard]
    tokenizer: CharTokenizer
    seed: int

    def __post_init__(self) -> None:
        self.examples = [(shard, one) for shard in self.shards for one in shard.examples]
        self.phones = sorted({phone for shard in self.shards for phone in shard.phones})
        self._numbers = {
            shard: np.array([*map(self.phones.index, shard.phones), UNALIGNED])
            for shard in self.shards
        }

    def batches(self, frames: int, blocks: int) -> Iterator[list[list[int]]]:
        """Without end: the numbers of the examples in each block, which are about equally long."""
        lengths = np.array([one.length for _, one in self.examples])
        batch, wanted = list[int](), frames - lengths.mean() / 2
        for epoch in count():
            for number in np.random.default_rng([self.seed, epoch]).permutation(len(lengths)):
                batch.append(number)
                if len(batch) >= blocks and lengths[batch].sum() >= wanted:
                    dealt: list[list[int]] = [[] for _ in range(blocks)]
                    for one in sorted(batch, key=lambda one: -lengths[one]):
                        min(dealt, key=lambda own: lengths[own].sum()).append(one)
                    yield dealt
                    batch = []

    def block(self, numbers: list[int], draw: np.random.Generator) -> Block:
        changed, texts = zip(
            *(self._changed(*self.examples[n], draw) for n in numbers), strict=True
        )
        *inputs, phones = map(np.concatenate, zip(*changed, strict=True))
        spare = -len(phones) % _ROUNDED_STEPS
        fbank, encoded, kept = (
            np.pad(a, ((0, spare * len(a) // len(phones)), (0, 0))) for a in inputs
        )
        # A space ends each, as one must stand between the sentences of a long recording.
        tokens = [[*self.tokenizer.encode(one), self.tokenizer.word_del_token_id] for one in texts]
        return Block(fbank, encoded, kept, phones, [len(own[-1]) for own in changed], tokens)

    def _changed(
        self, shard: ExampleShard, one: Example, draw: np.random.Generator
    ) -> tuple[tuple[np.ndarray, ...], str]:
        inputs, (frames, text) = shard.inputs(one), retimed(one, draw)
        fbank, encoded = inputs.at(frames)
        if fbank.size:
            other_shard, other = self.examples[draw.integers(len(self.examples))]
            fbank = recoloured(fbank, other_shard.inputs(other).fbank, draw)
        kept = masked(fbank, encoded, draw)
        phones = self._numbers[shard][shard.labels(one)[inputs.middles(frames)]]
        return (fbank, encoded, kept, phones), text

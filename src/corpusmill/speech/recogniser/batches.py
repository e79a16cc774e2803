"""Training's batches: examples end to end, each changed at random so that it is always new."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.speech.recogniser.examples import UNALIGNED, Example, ExampleShard
from corpusmill.speech.recogniser.hearing import FRAMES_PER_STEP, MEL_BINS, middles
from corpusmill.tokenizers.characters import CharTokenizer

_TEMPO, _WARP = 0.1, 0.06
_BAND_MASKS, _MOST_BANDS = 2, 15
_MASKED_TIME, _MOST_STEPS = 0.1, 5
_MASKED_VALUES = 0.15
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
        batch: list[int] = []
        for epoch in count():
            for number in np.random.default_rng([self.seed, epoch]).permutation(len(lengths)):
                batch.append(number)
                if len(batch) >= blocks and lengths[batch].sum() + lengths.mean() / 2 >= frames:
                    dealt: list[list[int]] = [[] for _ in range(blocks)]
                    for one in sorted(batch, key=lambda one: -lengths[one]):
                        min(dealt, key=lambda own: lengths[own].sum()).append(one)
                    yield dealt
                    batch = []

    def block(self, numbers: list[int], update: int) -> Block:
        draw = np.random.default_rng([self.seed, update, *numbers])
        chosen = [self.examples[number] for number in numbers]
        changed = [self._changed(shard, one, draw) for shard, one in chosen]
        steps = [len(phones) for *_, phones in changed]
        spare = -sum(steps) % _ROUNDED_STEPS
        fbank, encoded, kept, phones = map(np.concatenate, zip(*changed, strict=True))
        # A space ends each, as one must stand between the sentences of a long recording.
        space = self.tokenizer.word_del_token_id
        return Block(
            np.pad(fbank, ((0, spare * FRAMES_PER_STEP), (0, 0))),
            np.pad(encoded, ((0, spare), (0, 0))),
            np.pad(kept, ((0, spare), (0, 0))),
            phones,
            steps,
            [[*self.tokenizer.encode(one.text), space] for _, one in chosen],
        )

    def _changed(
        self, shard: ExampleShard, one: Example, draw: np.random.Generator
    ) -> tuple[np.ndarray, ...]:
        """At another tempo, with another length of vocal tract, and with SpecAugment's masks."""
        frames = np.arange(draw.random(), one.length, draw.uniform(1 - _TEMPO, 1 + _TEMPO)).astype(
            int
        )
        frames = frames.clip(max=one.length - 1)
        fbank, encoded = shard.inputs(one).at(frames)
        bands = np.arange(MEL_BINS) * draw.uniform(1 - _WARP, 1 + _WARP)
        fbank = fbank[:, bands.round().astype(int).clip(max=MEL_BINS - 1)]
        for width in draw.integers(_MOST_BANDS, size=_BAND_MASKS):
            first = draw.integers(MEL_BINS - width)
            fbank[:, first : first + width] = 0
        kept = np.empty_like(encoded)
        kept[:] = (draw.random(one.width) > _MASKED_VALUES) / (1 - _MASKED_VALUES)
        for first in draw.integers(
            len(kept), size=draw.poisson(2 * _MASKED_TIME * len(kept) / (1 + _MOST_STEPS))
        ):
            end = first + 1 + draw.integers(_MOST_STEPS)
            fbank[first * FRAMES_PER_STEP : end * FRAMES_PER_STEP] = kept[first:end] = 0
        return fbank, encoded, kept, self._numbers[shard][shard.labels(one)[middles(frames)]]

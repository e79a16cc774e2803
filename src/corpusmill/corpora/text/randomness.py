"""Random numbers that are a function of a key, so that no order of drawing can change them."""

import heapq
from collections.abc import Iterable
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]

GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


def scramble(keys: Keys) -> Keys:
    """SplitMix64's output function (Steele, Lea and Flood, 2014)."""
    keys = keys ^ (keys >> np.uint64(30))
    keys *= np.uint64(0xBF58476D1CE4E5B9)
    keys ^= keys >> np.uint64(27)
    keys *= np.uint64(0x94D049BB133111EB)
    keys ^= keys >> np.uint64(31)
    return keys


def nth(keys: Keys, places: NDArray[np.integer]) -> Keys:
    """The number at each place in the sequence that its key starts. It can serve as a key."""
    return scramble(keys + (places.astype(np.uint64) + 1) * GOLDEN_GAMMA)


def is_below(numbers: Keys, share: float) -> NDArray[np.bool_]:
    """Whether each number lies in the lowest `share` of the 64-bit range."""
    return numbers < int(share * 2**64)


def lowest_hashed(lines: Iterable[str], count: int, characters: int) -> list[str]:
    """The starts of a sample of the distinct lines, on which neither order nor repeats bear."""
    chosen, limit = set[tuple[int, str]](), 2**32
    for line in lines:
        if (draw := crc32(line.encode())) <= limit:
            chosen.add((draw, line[:characters]))
            if len(chosen) > 2 * count:
                chosen = set(lowest := heapq.nsmallest(count, chosen))
                limit = lowest[-1][0]
    return [line for _, line in heapq.nsmallest(count, chosen)]

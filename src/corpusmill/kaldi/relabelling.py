"""Giving examples the labels of a new alignment, as Kaldi's nnet-relabel-egs does."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from corpusmill.errors import UserError
from corpusmill.kaldi.blocks import LABELS_AT, Block
from corpusmill.kaldi.cursor import shown
from corpusmill.kaldi.labels import LABEL_BYTES, Hard, heaviest

_MAX_FRAME_DIGITS = 10
_MISSING = -1

Integers = NDArray[np.int64]


class Relabeller:
    """Relabels blocks of examples, and keeps the tally over all of them."""

    def __init__(self, alignments: Iterable[tuple[bytes, Hard]]) -> None:
        self.utterances: dict[bytes, int] = {}
        """The position of each alignment."""
        content, ends = bytearray(), [0]
        for utterance, labels in alignments:
            self.utterances[utterance] = len(self.utterances)
            content += labels
            ends.append(len(content) // LABEL_BYTES)
        self.labels = np.frombuffer(content, "<i4")
        """All the alignments, end to end."""
        self._starts = np.array(ends)
        self.examples = 0
        self.changed_frames = 0
        """Those whose heaviest label was another one."""
        self.flattened = 0
        """Examples whose soft or weighted labels became single labels of weight 1."""
        self.missing: Counter[bytes] = Counter()
        """The examples of each utterance that has no alignment. They keep their labels."""

    def relabel(self, block: Block) -> Block:
        """The relabelled block, which is the given one unless soft labels had to make way."""
        utterances, frames = split_keys(block.keys)
        owners = np.fromiter(map(self.utterances.get, utterances, repeat(_MISSING)), np.int64)
        self.examples += len(owners)
        self.missing.update(utterances[index] for index in np.flatnonzero(owners == _MISSING))
        if block.soft:
            block = self._flatten(block, owners)
        found = np.flatnonzero(owners != _MISSING)
        counts = np.asarray(block.frames)[found]
        firsts, ends = self._starts[owners[found]], self._starts[owners[found] + 1]
        sources = firsts + frames[found]
        if (beyond := sources + counts > ends).any():
            index = beyond.argmax()
            raise UserError(
                f"The example {shown(block.keys[found[index]])} reaches frame "
                f"{frames[found[index]] + counts[index] - 1}, but its alignment has only "
                f"{ends[index] - firsts[index]} frames. Align the features that it was cut from."
            )
        self._overwrite(block.data, block.offsets()[found] + LABELS_AT, sources, counts)
        return block

    def _flatten(self, block: Block, owners: Integers) -> Block:
        flat = Block()
        for index, (key, example) in enumerate(block):
            if index in block.soft and owners[index] != _MISSING:
                example = example._replace(labels=heaviest(example.labels))
                self.flattened += 1
            flat.append(key, example)
        return flat

    def _overwrite(
        self, data: bytearray, targets: Integers, sources: Integers, counts: Integers
    ) -> None:
        """Copy `counts[i]` labels from position `sources[i]` to byte `targets[i]`."""
        steps = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        labels = self.labels[np.repeat(sources, counts) + steps]
        at_every_byte: NDArray[np.int32] = np.ndarray(len(data) - 3, "<i4", data, strides=1)
        places = np.repeat(targets, counts) + steps * LABEL_BYTES
        self.changed_frames += int(np.count_nonzero(at_every_byte[places] != labels))
        at_every_byte[places] = labels


def keep_utterances(block: Block, wanted: Container[bytes]) -> Block:
    """The block's examples that come from these utterances."""
    utterances, _ = split_keys(block.keys)
    if all(utterance in wanted for utterance in set(utterances)):
        return block
    kept = Block()
    for utterance, record in zip(utterances, block, strict=True):
        if utterance in wanted:
            kept.append(*record)
    return kept


def split_keys(keys: Sequence[bytes]) -> tuple[list[bytes], Integers]:
    """The utterance and the first frame of each `utterance-frame`."""
    text = np.frombuffer(bytearray(b" ").join([b"-", *keys, b""]), np.uint8)
    spaces, hyphens = np.flatnonzero(text == ord(" ")), np.flatnonzero(text == ord("-"))
    starts, ends = spaces[:-1] + 1, spaces[1:]
    cuts = hyphens[np.searchsorted(hyphens, ends) - 1]
    widths = ends - cuts - 1
    valid = (cuts > starts) & (widths > 0) & (widths <= _MAX_FRAME_DIGITS)
    frames = np.zeros(len(keys), np.int64)
    for place in range(min(widths.max(), _MAX_FRAME_DIGITS)):
        digits = np.where(place < widths, text.take(ends - 1 - place, mode="clip") - ord("0"), 0)
        valid &= digits <= 9  # Unsigned, so a byte below "0" is large.
        frames += digits * np.int64(10**place)
    if not valid.all():
        key = shown(keys[int(valid.argmin())])
        raise UserError(f"The key {key} is not an utterance, a hyphen and a frame number.")
    text[cuts] = ord(" ")
    return text.tobytes().split(b" ")[1:-1:2], frames

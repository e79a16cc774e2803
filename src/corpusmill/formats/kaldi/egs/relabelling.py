"""Giving examples the labels of a new alignment, as Kaldi's nnet-relabel-egs does."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from itertools import compress, repeat

import numpy as np
from numpy.typing import NDArray

from corpusmill.errors import UserError
from corpusmill.formats.arrays import Ints, ranges
from corpusmill.formats.kaldi.egs.blocks import Block
from corpusmill.formats.kaldi.egs.labels import LABEL_BYTES, Hard
from corpusmill.formats.kaldi.egs.scanning import HARD, KIND_AT, LABELS_AT, SOFT, heaviest_labels
from corpusmill.formats.kaldi.tables.cursor import shown
from corpusmill.formats.kaldi.tables.mapped import at_every_byte
from corpusmill.formats.kaldi.tables.spans import ByteSpans, interleave

_MAX_FRAME_DIGITS = 10
_MISSING = -1


@dataclass
class Tally:
    examples: int = 0
    changed_frames: int = 0
    """The frames whose new label differs from their heaviest old one."""
    flattened: int = 0
    """Examples whose soft or weighted labels became single labels of weight 1."""
    missing: Counter[bytes] = field(default_factory=Counter)
    """The examples of each utterance that has no alignment. They keep their labels."""

    def add(self, other: "Tally") -> None:
        self.examples += other.examples
        self.changed_frames += other.changed_frames
        self.flattened += other.flattened
        self.missing.update(other.missing)


class Relabeller:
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

    def relabel(self, block: Block, tally: Tally) -> Block:
        """Relabel in place, or return a smaller block if soft labels are replaced."""
        utterances, frames = split_keys(block)
        owners = np.fromiter(map(self.utterances.get, utterances, repeat(_MISSING)), np.int64)
        found = owners != _MISSING
        tally.examples += len(block)
        if not found.all():
            tally.missing.update(compress(utterances, (~found).tolist()))
        if (soft := found & (block.data[block.offsets + KIND_AT] == SOFT)).any():
            block = _flatten(block, soft)
            tally.flattened += int(soft.sum())
        owners, frames, counts = owners[found], frames[found], block.frames[found]
        lengths = self._starts[owners + 1] - self._starts[owners]
        if (beyond := frames + counts > lengths).any():
            index = beyond.argmax()
            raise UserError(
                f"The example {shown(block.keys[np.flatnonzero(found)[index]])} reaches frame "
                f"{frames[index] + counts[index] - 1}, but its alignment has only "
                f"{lengths[index]} frames. Align the features that it was cut from."
            )
        labels = self.labels[ranges(self._starts[owners] + frames, counts)]
        stored, places = at_every_byte(block.data, "<i4"), _label_places(block, found)
        tally.changed_frames += int(np.count_nonzero(stored[places] != labels))
        stored[places] = labels
        return block


def keep_utterances(block: Block, wanted: Container[bytes]) -> Block:
    """The block's examples that come from these utterances."""
    utterances, _ = split_keys(block)
    return block.select(np.array([utterance in wanted for utterance in utterances]))


def split_keys(block: Block) -> tuple[list[bytes], Ints]:
    """The utterance and the first frame of each `utterance-frame`."""
    keys = ByteSpans(block.data, block.starts, block.offsets - 1)
    utterances, frames = keys.split_number(b"-", _MAX_FRAME_DIGITS)
    if (invalid := frames < 0).any():
        key = shown(block.keys[int(invalid.argmax())])
        raise UserError(f"The key {key} is not an utterance, a hyphen and a frame number.")
    return utterances.strings().tolist(), frames


def _flatten(block: Block, soft: NDArray[np.bool_]) -> Block:
    """Give these examples their heaviest labels as hard ones, which always take less room."""
    starts, frames = block.offsets[soft] + LABELS_AT, block.frames[soft]
    labels, ends = heaviest_labels(block.data, starts, frames)
    block.data[block.offsets[soft] + KIND_AT] = HARD
    at_every_byte(block.data, "<i4")[_label_places(block, soft)] = labels
    kept, resumed = block.ends.copy(), block.ends.copy()
    kept[soft], resumed[soft] = starts + frames * LABEL_BYTES, ends
    parts = ByteSpans(block.data, block.starts, kept), ByteSpans(block.data, resumed, block.ends)
    data, new_starts, new_ends = interleave(*parts)
    return Block(data, new_starts + block.offsets - block.starts, new_ends, block.frames)


def _label_places(block: Block, chosen: NDArray[np.bool_]) -> Ints:
    """Where each hard label of the chosen examples lies."""
    return ranges(block.offsets[chosen] + LABELS_AT, block.frames[chosen], LABEL_BYTES)

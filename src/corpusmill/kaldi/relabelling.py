"""Giving examples the labels of a new alignment, as Kaldi's nnet-relabel-egs does."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from corpusmill.errors import UserError
from corpusmill.kaldi.blocks import Block
from corpusmill.kaldi.cursor import shown
from corpusmill.kaldi.labels import LABEL_BYTES, Hard, as_array, frame_count, heaviest

_MAX_FRAME_DIGITS = 10


@dataclass
class Relabeller:
    """Relabels blocks of examples, and keeps the tally over all of them."""

    alignments: Mapping[bytes, Hard]
    examples: int = 0
    changed_frames: int = 0
    """Those whose heaviest label was another one."""
    flattened: int = 0
    """Examples whose soft or weighted labels became single labels of weight 1."""
    missing: Counter[bytes] = field(default_factory=Counter)
    """The examples of each utterance that has no alignment. They keep their labels."""

    def relabel(self, block: Block) -> Block:
        labels = list(block.labels)
        before, after = [], []
        for index, (key, old) in enumerate(zip(block.keys, block.labels, strict=True)):
            utterance, _, frame = key.rpartition(b"-")
            if not utterance or not frame.isdigit() or len(frame) > _MAX_FRAME_DIGITS:
                raise UserError(
                    f"The key {shown(key)} is not an utterance, a hyphen and a frame number."
                )
            if (alignment := self.alignments.get(utterance)) is None:
                self.missing[utterance] += 1
                continue
            if not isinstance(old, bytes):
                old = heaviest(old)
                self.flattened += 1
            start = int(frame) * LABEL_BYTES
            labels[index] = new = alignment[start : start + len(old)]
            if len(new) < len(old):
                raise UserError(
                    f"The example {shown(key)} reaches frame {int(frame) + frame_count(old) - 1}, "
                    f"but the alignment of {shown(utterance)} has {frame_count(alignment)} "
                    "frames. Align the features that these egs were cut from."
                )
            before.append(old)
            after.append(new)
        changed = as_array(b"".join(before)) != as_array(b"".join(after))
        self.changed_frames += int(np.count_nonzero(changed))
        self.examples += len(labels)
        return replace(block, labels=labels)

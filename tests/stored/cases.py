"""The inputs of the stored cases, for the other programs and for ours."""

from pathlib import Path

import numpy as np

from corpusmill.mlm import MlmDataset
from tests.text.mlm.support import invented_text, mill
from tests.text.mlm.test_reference import same_choices

FOLDER = Path(__file__).parent
SPEECH, KALDI, BATCH = FOLDER / "speech", FOLDER / "kaldi", FOLDER / "kinyabert.json"
MAX_SEQ_LEN = 32

# Kaldi's program, our command, their arguments, and the output. Files are in `KALDI`.
KALDI_RUNS = [
    (
        "nnet-get-egs",
        "get-egs",
        "--left-context=2 --right-context=3 --num-frames=4 ark:feats.txt ark:post.txt",
        "egs.ark",
    ),
    ("nnet-relabel-egs", "relabel-egs", "ark:ali.txt ark:egs.ark", "relabelled.ark"),
    (
        "splice-feats",
        "splice-feats",
        "--left-context=1 --right-context=2 ark:feats.txt",
        "spliced.ark",
    ),
]


def masked_items(folder):
    """Items of invented text, their sentences, and the random draws that give their masks."""
    text = invented_text(2)
    settings = {"min_counts": {"verb": 2, "subword": 1}}
    items = list(
        MlmDataset(
            mill(
                folder,
                text,
                vocab=settings,
                mlm={"max_seq_len": MAX_SEQ_LEN, "rel_pos_max_distance": 5},
            )
        )
    )
    return items, text, [same_choices(item) for item in items]


def plain(batch):
    """What `morpho_seq_collate_wrapper` returns, as JSON holds it."""
    return [np.asarray(part).tolist() for part in batch]

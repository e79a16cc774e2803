"""What training makes of an example."""

from collections import Counter

import numpy as np
import pytest

from corpusmill.speech.recogniser.augmentation import retimed
from corpusmill.speech.recogniser.examples import Example

EDGES = (10, 40, 70, 100)


def drawn(scores):
    one = Example("a", "", "train", "x y z", word_edges=EDGES, word_scores=scores, frames=(0, 110))
    return [retimed(one, np.random.default_rng(seed)) for seed in range(300)]


def test_a_word_goes_with_its_audio_and_the_more_often_the_worse_it_fits():
    examples = drawn((0.9, 0.001, 0.35))
    for frames, text in examples:
        heard = dict.fromkeys(np.searchsorted(EDGES, frames, "right").tolist())
        assert ["xyz"[number - 1] for number in heard if 0 < number < 4] == text.split()
    counts = Counter(word for _, text in examples for word in text.split())
    assert [counts[word] for word in "xyz"] == [
        300,
        pytest.approx(0, abs=3),
        pytest.approx(150, 0.2),
    ]


@pytest.mark.parametrize("scores", [(), (0, 0, 0)])
def test_no_word_goes_if_all_are_believed_or_none_would_be_left(scores):
    assert {"".join(sorted(text.split())) for _, text in drawn(scores)} == {"xyz"}

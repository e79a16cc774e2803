"""The language model, the search and the error rates."""

from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest

from corpusmill.speech.evaluate.error_rates import Comparison, error_rates
from corpusmill.speech.recogniser.language_model import estimate, log_probability
from corpusmill.speech.recogniser.search import Search
from corpusmill.speech.recogniser.sentences import HeldOutText, token_run
from corpusmill.tokenizers import CharTokenizer

SENTENCES = ["the cat sat", "a cat ran", "the dog sat", "the cat ate", "a dog sat on a cat"]
LETTERS = CharTokenizer([*SENTENCES, "b"])


def model_of(*texts):
    return estimate([token_run(text, HeldOutText([]), LETTERS) for text in texts])


@pytest.mark.parametrize("history", ["", "the c", "a dog sat on a ca", "bbb"])
def test_probabilities_sum_to_one_after_any_history(history):
    model, size = model_of(SENTENCES, ["ban bad bread"]), LETTERS.vocab_size
    latest_first = np.array(LETTERS.encode(history)[::-1], np.uint64)
    each = np.exp([log_probability(model, latest_first, id, size) for id in range(size)])
    assert each.sum() == pytest.approx(1, abs=1e-5)
    assert each.min() > 0


def test_with_no_text_every_token_is_as_likely():
    assert log_probability(model_of([]), np.zeros(1, np.uint64), 2, 10) == np.log(0.1)


def test_without_the_language_model_the_search_finds_the_likeliest_text_over_all_paths():
    draw, blank, space = np.random.default_rng(0), 0, 3
    for _ in range(20):
        probabilities, totals = draw.dirichlet([2, 2, 2], 5), defaultdict(float)
        for path in product(range(3), repeat=5):
            text = tuple(id for id, _ in groupby(path) if id != blank)
            totals[text] += probabilities[range(5), path].prod()
        log_probs = np.log(
            np.pad(probabilities, ((0, 0), (0, 1)), constant_values=1e-9), dtype="f4"
        )
        found = Search(0, 0).best(log_probs, model_of(SENTENCES), blank, space)
        assert tuple(id for id, _ in found) == max(totals, key=totals.get)


@pytest.mark.parametrize(("sure", "text"), [(0.6, "the cat"), (0.999, "the cab")])
def test_a_known_word_wins_a_close_call_and_a_new_one_is_spelled_when_it_is_clear(sure, text):
    probabilities = np.full((7, LETTERS.vocab_size), 1e-6, np.float32)
    probabilities[range(7), LETTERS.encode("the cab")] = [1, 1, 1, 1, 1, 1, sure]
    probabilities[6, LETTERS.encode("t")] = 1 - sure
    ids = LETTERS.pad_token_id, LETTERS.word_del_token_id
    found = Search().best(np.log(probabilities), model_of(SENTENCES), *ids)
    assert LETTERS.tokens_to_string(LETTERS.decode(id for id, _ in found)) == text
    assert [frame for _, frame in found] == [*range(7)]


@pytest.mark.parametrize(
    ("sentence", "leaks"),
    [
        ("The river rose in the night, and took the bridge!", True),
        ("They say the river rose in the spring.", True),
        ("The river rose.", False),
        ("Then we went home again.", True),
        ("Yes.", True),
        ("Yes, she said.", False),
        ("他说今天的天气非常好我们出去玩吧。", True),
        ("今天的天气不好。", False),
    ],
)
def test_text_that_holds_a_held_out_sentence_is_known(sentence, leaks):
    held = ["the river rose in the night", "we went home", "yes", "今天的天气非常好我们出去玩"]
    assert HeldOutText(held).is_in(sentence) == leaks


def test_error_rates_count_edits_without_case_or_punctuation():
    rates = error_rates(
        [
            Comparison("1", "ann", "The cat's hat.", "the cat's bat"),
            Comparison("2", "bob", "«Go» on", "go"),
        ]
    )
    assert (rates["cer"], rates["wer"]) == (round(4 / 18, 4), 0.4)
    assert {name: own["wer"] for name, own in rates["speakers"].items()} == {
        "ann": 0.3333,
        "bob": 0.5,
    }
    assert rates["wer_interval"] == [0.3333, 0.5]
    assert {"reference": "h", "recognised": "b", "count": 1} in rates["character_confusions"]
    assert {"reference": "on", "recognised": "", "count": 1} in rates["word_confusions"]

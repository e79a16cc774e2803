"""The character tokenizer, with a test for each way in which such tokenizers go wrong."""

import runpy
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.errors import UserError
from corpusmill.tokenizers import CharTokenizer
from tests.support import run


def round_trip(tokenizer, text):
    return tokenizer.tokens_to_string(tokenizer.decode(tokenizer.encode(text)))


def test_ids_do_not_depend_on_the_hash_seed():
    code = "from corpusmill.tokenizers import *; print(CharTokenizer(['cab', 'a d']).vocab_dict)"
    printed = {run(sys.executable, "-c", code, env={"PYTHONHASHSEED": s}).stdout for s in "12"}

    assert printed == {"{'a': 0, 'b': 1, 'c': 2, 'd': 3, '|': 4, '[UNK]': 5, '[PAD]': 6}\n"}


def test_an_unknown_character_encodes_to_an_id():
    tokenizer = CharTokenizer(["a b"])

    assert tokenizer.encode("az") == [0, tokenizer.unk_token_id] == [0, 3]


def test_transcripts_need_no_space():
    assert round_trip(CharTokenizer(["yes", "no"]), "yes no") == "yes no"


def test_a_written_bar_is_not_a_space():
    tokenizer = CharTokenizer(["a|b c"])

    assert tokenizer.decode(tokenizer.encode("a|b c")) == ["a", "[UNK]", "b", "|", "c"]


def test_every_kind_of_whitespace_separates_words():
    tokenizer = CharTokenizer(["a\r\nb\tc\u00a0d\r"])

    assert list(tokenizer.vocab_dict) == [*"abcd|", "[UNK]", "[PAD]"]
    assert round_trip(tokenizer, "a\nb\tc\rd\r\n") == "a b c d"


def test_repeats_are_merged_only_on_request():
    tokenizer = CharTokenizer(["hello"])
    frames = ["h", "h", "e", "l", "l", "[PAD]", "l", "o", "|", "|"]

    assert round_trip(tokenizer, "hello") == "hello"
    assert tokenizer.tokens_to_string(frames, group_tokens=True) == "hello"
    assert tokenizer.decode_ctc([tokenizer.vocab_dict[token] for token in frames]) == "hello"


def test_tensors_and_arrays_decode():
    import torch

    tokenizer = CharTokenizer(["a b"])
    for ids in (torch.tensor([1, 0, 9]), list(torch.tensor([1, 0, 9])), np.array([1, 0, 9])):
        assert tokenizer.decode(ids) == ["b", "a", "[UNK]"]


def test_a_supplied_vocabulary_is_neither_changed_nor_overwritten():
    supplied = {"a": 1, "b": 2, "|": 4}
    tokenizer = CharTokenizer(vocab_dict=supplied)

    assert supplied == {"a": 1, "b": 2, "|": 4}
    assert tokenizer.vocab_dict == {"a": 1, "b": 2, "|": 4, "[UNK]": 0, "[PAD]": 3}
    assert CharTokenizer(vocab_dict={"a": 9}).vocab_size == 10
    with pytest.raises(UserError, match="gives 'a' and 'b' the same id"):
        CharTokenizer(vocab_dict={"a": 1, "b": 1})


def test_empty_arguments_mean_what_they_say():
    assert CharTokenizer().vocab_dict == {"|": 0, "[UNK]": 1, "[PAD]": 2}
    assert CharTokenizer([]).vocab_size == 3
    assert round_trip(CharTokenizer(["a, b!"], chars_to_ignore=""), "a, b!") == "a, b!"


@pytest.mark.parametrize("apostrophe", "'’‘`´")
def test_an_elision_keeps_its_apostrophe(apostrophe):
    text = "'Inzu y'umwami'".replace("'", apostrophe)

    assert round_trip(CharTokenizer([text]), text) == "inzu y'umwami"


@given(st.text().filter(lambda text: "|" not in text))
def test_any_text_comes_back_as_it_was_cleaned(text):
    tokenizer = CharTokenizer([text])

    assert round_trip(tokenizer, text) == tokenizer.remove_special_characters(text)


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
def test_tokens_match_the_reference_on_ordinary_text(shared):
    reference = runpy.run_path(shared / "reference" / "char_tokenizer.py")["Tokenizer"]
    texts = ['Hello, "World"!', "A well-known (old) saying: is it [so]?", "Straße; naïve."]
    ours, theirs = CharTokenizer(texts), reference(texts)

    assert ours.vocab_dict.keys() == theirs.vocab_dict.keys()
    for text in texts:
        assert ours.decode(ours.encode(text)) == theirs.decode(theirs.encode(text))


def test_a_saved_tokenizer_loads_here_and_in_transformers(tmp_path):
    tokenizer = CharTokenizer(["héllo, y'all"], chars_to_ignore="h")
    tokenizer.save(tmp_path)

    assert CharTokenizer.load(tmp_path).encode("Héllo, z") == tokenizer.encode("éllo, z")
    theirs = pytest.importorskip("transformers").Wav2Vec2CTCTokenizer.from_pretrained(tmp_path)
    assert theirs("éllo, y'all z").input_ids == tokenizer.encode("éllo, y'all z")
    assert (len(theirs), theirs.pad_token_id) == (tokenizer.vocab_size, tokenizer.pad_token_id)

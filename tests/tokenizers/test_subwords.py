"""SentencePiece and YouTokenToMe behind their one interface."""

from collections import Counter

import pytest
import sentencepiece

from corpusmill.errors import UserError
from corpusmill.tokenizers import load_subwords, train_subwords

LINES = ["the miller's mill grinds the grain", "the café grinds coffee", "mills mill"] * 3


@pytest.fixture(params=["sentencepiece", "youtokentome"])
def kind(request):
    pytest.importorskip(request.param)
    return request.param


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_lines_and_counts_give_the_same_sentencepiece_bytes_in_any_folder(tmp_path):
    counts = Counter(" ".join(reversed(LINES)).split())
    train_subwords("sentencepiece", LINES, 25, tmp_path / "a")
    train_subwords("sentencepiece", counts, 25, tmp_path / "elsewhere")

    assert contents(tmp_path / "a") == contents(tmp_path / "elsewhere")


def test_a_model_trains_silently_and_takes_raw_text(tmp_path, kind, capfd):
    train_subwords(kind, iter(LINES), 25, tmp_path / "a")

    assert capfd.readouterr() == ("", "")
    model = load_subwords(tmp_path / "a")
    assert model.vocab_size == len((tmp_path / "a" / "tokens.txt").read_text().splitlines()) == 25
    assert model.decode(model.encode("the\tmiller’s cafe\u0301")) == "the miller's café"
    assert "".join(model.pieces("grand 猫")) == "▁grand▁猫"


def test_an_oversized_vocabulary_shrinks(tmp_path, kind, caplog):
    model = train_subwords(kind, LINES, 5000, tmp_path)

    assert f"{model.vocab_size} pieces instead of 5000" in caplog.records[0].message
    assert caplog.records[0].levelname == "WARNING"
    assert model.pieces("grinds") == ["▁grinds"]


def test_the_vocabulary_grows_to_hold_the_alphabet(tmp_path, kind, caplog):
    unspaced = "".join(map(chr, range(0x4E00, 0x4E00 + 3000)))
    model = train_subwords(kind, [unspaced, "a\0b▁c▅"], 100, tmp_path, alphabet="ж")

    assert "instead of 100, because the text has 3004 different characters" in caplog.text
    assert model.unk_token_id not in model.encode(f"{unspaced} ж abc")


def test_no_text_and_damaged_models_are_errors(tmp_path, kind):
    with pytest.raises(UserError, match="no words"):
        train_subwords(kind, ["", " \u200b"], 30, tmp_path)
    with pytest.raises(UserError, match="holds neither"):
        load_subwords(tmp_path)
    train_subwords(kind, ["a"], 30, tmp_path)
    next(tmp_path.glob("*.model")).write_text("junk")
    with pytest.raises(UserError, match=r"\.model"):
        load_subwords(tmp_path)


@pytest.mark.parametrize("algorithm", ["unigram", "bpe"])
def test_sentencepiece_is_laid_out_for_icefall(tmp_path, algorithm):
    persian = "می\u200cروم"
    train_subwords("sentencepiece", [*LINES, f"<blk> {persian}"], 40, tmp_path, algorithm=algorithm)
    model = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "bpe.model"))

    assert (tmp_path / "tokens.txt").read_text().startswith("<blk> 0\n<sos/eos> 1\n<unk> 2\n")
    assert [model["<blk>"], model["<sos/eos>"], model.unk_id()] == [0, 1, 2]
    assert min(model.encode("the <blk> mill")) > 2
    assert model.decode(model.encode(f"miller’s\u00a0{persian}")) == f"miller's {persian}"

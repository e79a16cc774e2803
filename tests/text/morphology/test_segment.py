import gzip
import os
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.morphology import morpheme_f1
from corpusmill.cli.commands.segment import segment
from corpusmill.errors import UserError
from tests.support import run
from tests.text.morphology.languages import MORPHEMES


def read_table(path):
    rows = [line.split("\t") for line in path.read_text("utf-8").split("\n")[:-1]]
    return {word: morphemes.split(" ") for word, morphemes in rows}


def segmented(folder, text, **options):
    (folder / "in.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    segment(folder / "in.txt", folder / "out.tsv", **options)
    return read_table(folder / "out.tsv")


def test_the_command_cuts_czech_well_and_repeats_itself(shared, tmp_path, monkeypatch):
    table = read_table(shared / "data/czech-morphemes/ces.word.dev.tsv")
    gold = {word: [m.removeprefix("@@") for m in morphemes] for word, morphemes in table.items()}
    (tmp_path / "words.txt").write_text("\n".join(gold), "utf-8")
    monkeypatch.setenv("PYTHONHASHSEED", "random")
    run("corpusmill", "segment", tmp_path / "words.txt", tmp_path / "1")
    segment(tmp_path / "words.txt", tmp_path / "2")
    found = read_table(tmp_path / "1")
    assert list(found) == list(gold)
    assert morpheme_f1(gold, found) >= 40
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_the_measure_counts_common_subsequences():
    assert morpheme_f1({"abc": ["a", "b", "c"]}, {"abc": ["a", "bc"]}) == 40


@pytest.mark.parametrize("first_letter", ["a", "а", "क", "ა"])
def test_prefixes_and_suffixes_are_found_in_any_script(tmp_path, first_letter):
    script = {ord("a") + number: ord(first_letter) + number for number in range(26)}
    gold = {w.translate(script): [m.translate(script) for m in ms] for w, ms in MORPHEMES.items()}
    assert morpheme_f1(gold, segmented(tmp_path, " ".join(gold))) > 90


def test_words_keep_their_case_marks_and_accents(tmp_path):
    accented = {word.replace("o", "ö"): cut for word, cut in MORPHEMES.items()}
    word = next(word for word in accented if "ö" in word[:4] and word.endswith("lar"))
    stem, loose = word[:-3], unicodedata.normalize("NFD", word)
    found = segmented(tmp_path, " ".join([*accented, f"“{word.upper()},”", loose, f"{word}-12"]))
    assert found[f"“{word.upper()},”"] == ["“", stem.upper(), "LAR", ",", "”"]
    assert found[loose] == [loose[:-3], "lar"]
    assert found[f"{word}-12"] == [stem, "lar", "-", "12"]


@settings(max_examples=6)
@given(st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=40), min_size=40))
def test_morphemes_always_spell_the_word(tmp_path_factory, words):
    text = " ".join(words)
    found = segmented(tmp_path_factory.mktemp("text"), f"İlk {text} {'ab' * 20} {'x' * 99}")
    assert {"İlk", "x" * 99} <= found.keys()
    assert all("".join(morphemes) == word and all(morphemes) for word, morphemes in found.items())


@pytest.mark.parametrize("text", ["a", "1 2 3", "?!"])
def test_a_text_with_nothing_to_learn_is_still_listed(tmp_path, text):
    assert list(segmented(tmp_path, text)) == text.split()


def test_words_beyond_the_sample_are_cut_too(tmp_path):
    assert morpheme_f1(MORPHEMES, segmented(tmp_path, " ".join(MORPHEMES), max_words=400)) > 85


def test_files_saved_in_other_ways_give_the_same_table(tmp_path):
    words = [*list(MORPHEMES)[::4], "žena"]
    clean = segmented(tmp_path, "\n".join(words))
    assert segmented(tmp_path, "\ufeff" + " \r\n\r\n".join(words)) == clean
    assert segmented(tmp_path, "\n".join(words).encode("utf-16"), encoding="utf-16") == clean
    (tmp_path / "in.gz").write_bytes(gzip.compress("\n".join(words).encode()))
    segment(tmp_path / "in.gz", tmp_path / "gz.tsv")
    assert read_table(tmp_path / "gz.tsv") == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [(b" \n", "no words"), (b"caf\xe9", "--encoding"), ("a".encode("utf-16-le"), "--encoding")],
)
def test_unusable_text_is_explained_and_writes_nothing(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        segmented(tmp_path, content)
    assert not (tmp_path / "out.tsv").exists()


def test_only_a_plain_file_other_than_the_text_is_written(tmp_path):
    text, pipe, link = tmp_path / "in.txt", tmp_path / "pipe", tmp_path / "link"
    text.write_text("a")
    os.mkfifo(pipe)
    for output in (text, pipe, tmp_path):
        with pytest.raises(UserError, match=r"is an input|no plain file"):
            segment(text, output)
    assert text.read_text() == "a" and pipe.is_fifo()
    link.symlink_to("table.tsv")
    segment(text, link)
    assert (tmp_path / "table.tsv").read_text() == "a\ta\n"

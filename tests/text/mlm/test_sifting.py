"""Holding text out, and dropping its repeats."""

import json

import pytest

from corpusmill.errors import UserError
from corpusmill.mlm import MlmDataset
from corpusmill.text.morphology.counts import WordCounts
from tests.support import Project
from tests.text.mlm.support import invented_text, mill, stem_names, word

KEEP_ALL = {"coverage": 1}


def line(number):
    """Parsed text, with a digit to a word so that every stem is common."""
    return "; ".join(f"1/1/7:{10 + int(digit)}" for digit in f"{number:04}") + "\n"


def lines(numbers):
    return "".join("\n" if number is None else line(number) for number in numbers)


def numbers_in(folder, split):
    stems = (stem for item in stem_names(MlmDataset(folder, split=split)) for stem in item)
    digits = "".join(stem[-1] for stem in stems if stem.startswith("?"))
    return [int(digits[start : start + 4]) for start in range(0, len(digits), 4)]


def parts(folder, *shards, share=0.2, **settings):
    built = mill(folder, *map(lines, shards), vocab=KEEP_ALL, mlm={"held_out": share}, **settings)
    return numbers_in(built, "train"), numbers_in(built, "held_out")


def documents(numbers):
    return [n for start in numbers[::5] for n in (*range(start, start + 5), None)]


@pytest.mark.parametrize("size", [60, 1000])
def test_a_file_without_blank_lines_is_held_out_by_line_and_stays_so(tmp_path, size):
    train, held = parts(tmp_path / "a", range(size))
    assert sorted(train + held) == list(range(size))
    assert len(held) == pytest.approx(0.2 * size, abs=1.2 * size**0.5)
    _, later = parts(tmp_path / "b", range(3000, size // 2, -1), range(size // 2 + 1))
    assert sorted(number for number in later if number < size) == held
    assert parts(tmp_path / "c", range(size), seed=1)[1] != held


def test_documents_are_held_out_whole_and_stay_so(tmp_path):
    train, held = parts(tmp_path / "a", documents(range(1000)))
    assert sorted(train + held) == list(range(1000))
    assert 120 < len(held) < 280
    assert not {number // 5 for number in train} & {number // 5 for number in held}
    _, later = parts(tmp_path / "b", documents(range(1000, 1500)) + documents(range(1000)))
    assert [number for number in later if number < 1000] == held


@pytest.mark.parametrize("deduplicate", [False, True])
def test_no_copy_of_a_held_out_sentence_is_trained_on(tmp_path, monkeypatch, deduplicate):
    monkeypatch.setattr("corpusmill.text.sifting.groups._BUCKET_RECORDS", 30)
    shards = documents(range(500)), documents(range(2, 497)), range(300)
    train, held = parts(tmp_path, *shards, deduplicate=deduplicate)
    assert not set(train) & set(held)
    assert {*train, *held} == set(range(500))
    assert (len(train + held) == 500) == deduplicate
    totals = json.loads((tmp_path / "vocab/summary.json").read_text())["corpora"]["corpus"]
    assert (totals["held_out"], totals["dropped"]) == (len(held), 1295 - len(train + held))


def test_the_first_copy_is_kept_and_a_document_of_repeats_leaves_no_separator(tmp_path):
    shards = lines([12, 21, 12, None, 21, None, 3]), lines([3, 12]), lines([21, 4])
    folder = mill(tmp_path, *shards, vocab=KEEP_ALL, deduplicate=True)
    assert numbers_in(folder, "train") == [12, 21, 3, 4]
    assert [item.count("<SEP>") for item in stem_names(MlmDataset(folder))] == [2, 1]


def test_the_vocabularies_learn_nothing_from_held_out_text(tmp_path):
    text = [[word(f"N:{number}")] for number in range(200)] + [[]] + invented_text(30)
    data = MlmDataset(mill(tmp_path, text, vocab=KEEP_ALL, mlm={"held_out": 0.3}))
    trained = {stem for item in stem_names(data) for stem in item}
    stems = data.vocabularies.stems
    assert {name for name in stems.names if ":" in name} == trained - {"<CLS>", "<SEP>"}
    assert "<UNK>" in stem_names(MlmDataset(tmp_path / "mlm", split="held_out"))[0]


@pytest.mark.parametrize(
    ("share", "problem"), [(1e-9, "holds out none"), (0.9999, "none to train")]
)
def test_an_empty_part_names_the_setting(tmp_path, share, problem):
    with pytest.raises(UserError, match=rf"text\.mlm\.held_out is .* 3 sentences .*{problem}"):
        parts(tmp_path, range(3), share=share)


def test_raw_corpora_are_sifted_together_and_an_edit_analyses_one_shard(tmp_path):
    def sentences(numbers):
        return "".join(f"The  mill {number} turns.\n" for number in numbers)

    (tmp_path / "a.txt").write_text(sentences([*range(300), *range(50)]))
    (tmp_path / "b.txt").write_text(sentences(range(200, 400)).replace("  ", " "))
    corpora = {name: {"path": f"{name}.txt"} for name in "ab"}
    text = {"corpora": corpora, "deduplicate": True, "mlm": {"held_out": 0.2}}
    project = Project(tmp_path, {"text": text | {"parsed": {"write": True}}, "targets": ["mlm"]})
    project.build("mlm", "report")
    totals = json.loads((project.results / "text/vocab/summary.json").read_text())["corpora"]
    assert [(totals[n]["sentences"], totals[n]["dropped"]) for n in "ab"] == [(300, 50), (100, 100)]
    assert (project.results / "text/b/parsed.txt").read_text().count("\n") == 101
    (counted,) = project.results.glob("text/a/shards/*/words.json")
    assert WordCounts.load(counted).words["mill"] == 300 - totals["a"]["held_out"] < 270
    summary = (project.results / "summary.json").read_text()
    assert json.loads(summary)["text"]["b"]["repeats_dropped"] == 100
    assert "deduplicate" not in summary

    analyzer = (project.results / "text/analyzer").rename(tmp_path / "analyzer")
    project.settings["text"]["analyzer"] = {"model": str(analyzer)}
    project.build("mlm")
    (tmp_path / "a.txt").write_text(sentences(range(100)))
    assert project.build("mlm")["analyse_text"] == 1
    totals = json.loads((project.results / "text/vocab/summary.json").read_text())["corpora"]
    assert (totals["b"]["sentences"], totals["b"]["dropped"]) == (200, 0)


def test_a_corpus_may_be_named_sifted(tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"The mill {n % 40} turns.\n" for n in range(50)))
    text = {"corpora": {"sifted": {"path": "a.txt"}}, "deduplicate": True}
    project = Project(tmp_path, {"text": text})
    project.build("vocab")
    totals = json.loads((project.results / "text/vocab/summary.json").read_text())["corpora"]
    assert (totals["sifted"]["sentences"], totals["sifted"]["dropped"]) == (40, 10)

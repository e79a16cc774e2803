"""The `tokenizers` target."""

import json
import sys

import numpy as np
import pytest
import soundfile
import yaml

from corpusmill.config.load import load_config
from corpusmill.corpora.planner import make_plan
from corpusmill.errors import UserError
from corpusmill.records import TextShard
from corpusmill.tokenizers import CharTokenizer, load_subwords
from corpusmill.tokenizers.sample import read_samples, sample_text
from corpusmill.tokenizers.train import train_tokenizer
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import write
from tests.support import ROOT, Project, run

TREEBANK = """\
# text = Größe zählt.
1\tGröße\tGröße\tNOUN\t_\t_\t2\tnsubj\t_\t_

1-2\tim\t_\t_\t_\t_\t_\t_\t_\t_
1\tin\tin\tADP\t_\t_\t3\tcase\t_\t_
2\tdem\tder\tDET\t_\t_\t3\tdet\t_\t_
3\tHaus\tHaus\tNOUN\t_\t_\t0\troot\t_\tSpaceAfter=No
3.1\tist\tsein\tAUX\t_\t_\t_\t_\t_\t_
4\t!\t!\tPUNCT\t_\t_\t3\tpunct\t_\t_
"""


def record(path, seconds):
    soundfile.write(path, np.random.default_rng(0).normal(0, 0.1, 16_000 * seconds), 16_000)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "speech").mkdir()
    record(tmp_path / "speech" / "a.wav", 1)
    (tmp_path / "speech" / "a.txt").write_text("Spoken words")
    (tmp_path / "raw.txt").write_text("Written wörds\n")
    (tmp_path / "tree.conllu").write_text(TREEBANK)
    text = {
        "raw": {"path": "raw.txt"},
        "tree": {"path": "tree.conllu", "format": "conllu"},
        "again": {"format": "transcripts"},
    }
    speech = {
        "corpora": {"s": {"path": "speech"}},
        "align": {"drop_suspect": False},
    }  # It is noise.
    settings = {"speech": speech, "text": {"corpora": text}}
    return Project(tmp_path, settings)


def specs(project):
    project.save()
    plan = make_plan(load_config(project.config), ScanCache())
    return {j.name: str(j.identity) for j in plan.jobs if j.stage.target == "tokenizers"}


def test_every_corpus_counts_once(project):
    result = project.snakemake("tokenizers")

    assert "instead of 500, because the text is too small" in result.stderr
    sample = read_samples(project.results.rglob("tokenizer_sample.json"))
    words = "Spoken words Written wörds Größe zählt. im Haus!"
    assert sample.training.counts + sample.held_out.counts == dict.fromkeys(words.split(), 1)
    folder = project.results / "tokenizers"
    for tokenizer in (CharTokenizer.load(folder / "char"), load_subwords(folder / "sentencepiece")):
        assert tokenizer.unk_token_id not in tokenizer.encode(words)
    assert sorted(path.name for path in folder.iterdir()) == ["char", "sentencepiece"]


def test_only_text_and_settings_train_tokenizers_again(project):
    project.build("tokenizers")
    record(project.folder / "speech" / "a.wav", 20)
    project.settings["speech"]["shard_size"] = 1
    assert not project.build("tokenizers").keys() & {"align", "train_tokenizer"}

    project.settings["tokenizers"] = {"vocab_size": 80}
    assert project.build("tokenizers") == {"train_tokenizer": 1}

    (project.folder / "speech" / "a.txt").write_text("Other words")
    jobs = project.build("tokenizers")
    assert (jobs["sample_text"], jobs["train_tokenizer"]) == (1, 2)


def test_parsed_text_alone_builds_none(tmp_path, shared):
    parsed = shared / "data" / "kinyabert"
    corpus = {"path": str(parsed / "qnli" / "dev_input1_parsed.txt"), "format": "parsed"}
    text = {"corpora": {"p": corpus}, "vocab": {"dir": str(parsed / "vocab")}}

    assert specs(Project(tmp_path, {"text": text})) == {}


def test_a_missing_youtokentome_stops_the_plan(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "youtokentome", None)
    assert specs(project)
    project.settings["tokenizers"] = {"kinds": ["youtokentome"]}

    with pytest.raises(UserError, match="pip install --no-build-isolation youtokentome"):
        specs(project)


def trained(folder, kind, lines, share):
    sample_text(TextShard("0", "transcripts", lines=lines), share, 0, None, folder / "sample")
    train_tokenizer(kind, [folder / "sample"], folder / kind, vocab_size=30)
    return json.loads((folder / kind / "stats.json").read_text())


@pytest.mark.parametrize("kind", ["char", "sentencepiece"])
def test_a_small_sample_still_covers_the_alphabet(tmp_path, kind):
    rare = [chr(0x4E00 + number) for number in range(1600)]
    stats = trained(tmp_path, kind, tuple(f"ab {sign}" for sign in rare), share=1 / 8)

    assert 300 < stats["trained_words"] + stats["measured_words"] < 500
    tokenizer = (CharTokenizer.load if kind == "char" else load_subwords)(tmp_path / kind)
    assert tokenizer.unk_token_id not in tokenizer.encode(" ".join(rare))
    assert stats["vocab_size"] == tokenizer.vocab_size
    # Each held-out line has a sign that no other line has.
    tokens_per_line = 3 if kind == "char" else 5
    assert stats["held_out"]
    assert stats["tokens_per_word"] == tokens_per_line / 2
    assert stats["unknown_rate"] == pytest.approx(1 / tokens_per_line, abs=1e-5)


def test_the_youtokentome_example_builds(tmp_path):
    pytest.importorskip("youtokentome")
    example = ROOT / "examples" / "youtokentome.yaml"
    options = ["-s", ROOT / "Snakefile", "-c2", "--configfile", example]

    run("snakemake", *options, "--config", f"output_dir={tmp_path / 'out'}", cwd=tmp_path)

    model = load_subwords(tmp_path / "out" / "tokenizers" / "youtokentome")
    assert model.vocab_size == yaml.safe_load(example.read_text())["tokenizers"]["vocab_size"]
    assert model.pieces("the") == ["▁the"]


def letters_learned(project):
    project.build("tokenizers")
    return set(json.loads((project.results / "tokenizers/char/vocab.json").read_text()))


def as_text(format, words):
    """A document for each two words, and a sentence for each."""
    if format == "raw":
        return "".join(f"{word}\n" + "\n" * (n % 2) for n, word in enumerate(words))
    rows = (f"1\t{word}\t{word}\tNOUN\t_\t_\t0\troot\t_\t_\n\n" for word in words)
    return "".join("# newdoc\n" * (1 - n % 2) + row for n, row in enumerate(rows))


@pytest.mark.parametrize(
    "format, names, learned",
    [
        ("conllu", "en-ud-train.conllu en-ud-dev.conllu en-ud-test.conllu", "a"),
        ("raw", "train.txt valid.txt test.txt more.txt", "ad"),
        ("raw", "train/1.txt test/1.txt train/the-test.txt", "ac"),
        ("raw", "the-acid-test.txt poems.txt", "ab"),
    ],
)
def test_a_text_folders_own_dev_and_test_are_not_learned_from(tmp_path, format, names, learned):
    for name, letter in zip(names.split(), "abcd", strict=False):
        write(tmp_path / "text" / name, as_text(format, [letter]))
    text = {"corpora": {"t": {"path": "text", "format": format}}}
    project = Project(tmp_path, {"text": text, "tokenizers": {"kinds": ["char"]}})
    assert letters_learned(project) & set("abcd") == set(learned)


@pytest.mark.parametrize("format", ["raw", "conllu"])
def test_tokenizers_learn_from_just_the_sentences_that_mlm_trains_on(tmp_path, format):
    words = [chr(0x4E00 + n) for n in range(40)]
    write(tmp_path / "text", as_text(format, words))
    text = {"corpora": {"t": {"path": "text", "format": format}}, "mlm": {"held_out": 0.4}}
    project = Project(tmp_path, {"text": text, "tokenizers": {"kinds": ["char"]}})
    project.build("vocab")
    fates = np.load(project.results / "text/mlm/sifted/fates.npy")
    trained = {word for word, fate in zip(words, fates, strict=True) if fate == 0}
    assert set() < trained < set(words)
    assert letters_learned(project) & set(words) == trained

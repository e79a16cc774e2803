"""From a folder of web text to what other tools load."""

import gzip
import json
from itertools import chain

import pytest
import yaml

from corpusmill.cli.freezing import freeze_build
from corpusmill.corpora.first_config import write_first_config
from corpusmill.errors import UserError
from corpusmill.files import read_json
from corpusmill.mlm import MlmDataset
from tests.support import Project
from tests.text.cleaning.test_sifting import foreign, invented, pages
from tests.text.mlm.support import stem_names

OWN = invented(360, words=5)
FOOTER = "Kanda hano usome izindi nkuru"


def write_web(folder):
    folder.mkdir(parents=True)
    for number, page in enumerate(pages(OWN, 12)):
        body = "".join(f"<p>{line.replace(' ', '&nbsp;', 1)}</p>\n\n" for line in page)
        body += f"<p>{foreign(30)[number]}</p><div>{FOOTER}</div>"
        if number % 3 == 0:
            page = f"<html><head><title>x</title></head>\n{body.replace(' ', chr(10))}</html>"
            (folder / f"{number}.html").write_text(page)
        elif number % 3 == 1:
            (folder / f"{number}.jsonl").write_text(json.dumps({"text": body}))
        else:
            (folder / f"{number}.txt").write_text(body.replace("\n\n", "\n"))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    write_web((folder := tmp_path_factory.mktemp("web")) / "web")
    text = {
        "corpora": {"web": {"path": "web"}},
        "shard_mb": 0.005,
        "clean": True,
        "deduplicate": True,
        "mlm": {"held_out": 0.2, "max_seq_len": 32},
        "export": {"formats": ["jsonl", "tokens"], "vocab_size": 200},
    }
    project = Project(folder, {"text": text, "targets": ["datasets", "mlm"]})
    project.build("datasets", "mlm", "report")
    return project


def documents(project, split):
    files = sorted(project.results.glob(f"datasets/text/jsonl/{split}-*.jsonl.gz"))
    return [
        json.loads(line)["text"]
        for f in files
        for line in gzip.decompress(f.read_bytes()).splitlines()
    ]


def test_every_output_has_the_true_sentences_and_the_report_has_the_rest(project):
    train, held = documents(project, "train"), documents(project, "validation")
    assert held and sorted(train + held) == sorted(map("\n".join, pages(OWN, 12)))
    items = stem_names(MlmDataset(project.results / "text/mlm"))
    assert sum(item.count("PT:.") for item in items) == 12 * len(train)
    dropped = read_json(project.results / "summary.json")["sifted"]["web"]["dropped"]
    assert sum(one["sentences"] for one in dropped.values()) == 60
    assert (project.results / "text/dropped.tsv").read_text().count("\n") == 61
    assert FOOTER in (project.results / "report.html").read_text("utf-8")


def test_a_bert_learns_from_the_tokens(project, tmp_path):
    import transformers as hf
    from datasets import load_dataset

    tokenizer = hf.AutoTokenizer.from_pretrained(project.results / "datasets/text/tokenizer")
    data = load_dataset(str(project.results / "datasets/text/tokens"), cache_dir=str(tmp_path))
    for split in ("train", "validation"):
        rows = list(data[split]["input_ids"])
        assert {(row[0], row[-1]) for row in rows} == {
            (tokenizer.cls_token_id, tokenizer.sep_token_id)
        }
        assert max(map(len, rows)) == 32
        packed = [id_ for id_ in chain(*rows) if id_ not in tokenizer.all_special_ids]
        direct = tokenizer(documents(project, split), add_special_tokens=False)["input_ids"]
        assert packed == [*chain(*direct)]
    assert tokenizer.decode(tokenizer(OWN[0])["input_ids"], skip_special_tokens=True) == OWN[0]
    assert tokenizer("Ba [MASK] ba")["input_ids"].count(tokenizer.mask_token_id) == 1

    hf.set_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = hf.BertForMaskedLM(
        hf.BertConfig(vocab_size=len(tokenizer), intermediate_size=64, **sizes)
    )
    arguments = hf.TrainingArguments(tmp_path, max_steps=30, learning_rate=5e-3, use_cpu=True)
    collator = hf.DataCollatorForLanguageModeling(tokenizer)
    trainer = hf.Trainer(model, arguments, collator, data["train"], data["validation"])
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < before - 0.2


def test_a_new_file_cleans_one_shard_and_leaves_a_frozen_tokenizer(project):
    tokenizer = (project.results / "datasets/text/tokenizer/tokenizer.json").read_bytes()
    assert len(list(project.results.glob("text/web/shards/*"))) > 3
    freeze_build(project.results)
    (project.folder / "web/new.txt").write_text("\n".join(invented(12, seed=5)))
    assert project.build("datasets")["clean_text"] == 1
    assert len(documents(project, "train") + documents(project, "validation")) == 31
    assert (project.results / "datasets/text/tokenizer/tokenizer.json").read_bytes() == tokenizer


@pytest.mark.parametrize("line", ["<b>Ba</b> ki.", "Nâ€™abandi.", "Ba ki."])
def test_init_turns_cleaning_on_and_a_build_without_it_says_what_it_saw(tmp_path, line):
    (tmp_path / "a.txt").write_text(f"{line}\nMu ra.\n", encoding="utf-8")
    write_first_config(tmp_path / "a.txt", tmp_path / "first.yaml")
    is_messy = line != "Ba ki."
    assert (
        yaml.safe_load((tmp_path / "first.yaml").read_text())["text"].get("clean", False)
        == is_messy
    )
    project = Project(tmp_path, {"text": {"corpora": {"a": {"path": "a.txt"}}}})
    project.build("tokenizers")
    assert ("in 50% of the sampled lines. Set `text.clean: true`" in project.said) == is_messy


def test_a_sentence_that_an_analyzer_refuses_does_not_shift_the_fates(tmp_path):
    (tmp_path / "picky.py").write_text(
        "from corpusmill.morphology import Analysis, Analyzer\n"
        "class Picky(Analyzer):\n"
        "    def analyse_sentences(self, lines):\n"
        "        return [[Analysis('X', ('W:' + line,))] * (line != 'no') for line in lines]\n"
    )
    (tmp_path / "a.txt").write_text("a\nno\nA\nb\nB\nc\n")
    text = {"corpora": {"a": {"path": "a.txt"}}, "deduplicate": True}
    project = Project(tmp_path, {"text": text | {"analyzer": {"import_path": "picky:Picky"}}})
    project.build("mlm")
    assert stem_names(MlmDataset(project.results / "text/mlm"))[0][1:-1] == ["W:a", "W:b", "W:c"]


def test_an_export_alone_accounts_for_unreadable_lines(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"One.\nCaf\xe9.\nTwo.\n")
    text = {"corpora": {"a": {"path": "a.txt"}}, "export": {"formats": ["jsonl"]}}
    project = Project(tmp_path, {"text": text})
    project.build("datasets")
    assert "1 document in train; 1 line rejected" in project.said
    project.settings["max_rejected_share"] = 0.1
    with pytest.raises(UserError, match=r"1 bad_encoding, such as .*a\.txt:2"):
        project.build("datasets")


def test_a_shard_is_exported_in_parts_with_nothing_lost(tmp_path, monkeypatch):
    monkeypatch.setattr("corpusmill.text.export.files._PART_SENTENCES", 700)
    lines = [f"Line {number}" for number in range(2500)]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    text = {"corpora": {"a": {"path": "a.txt"}}, "export": {"formats": ["jsonl"]}}
    project = Project(tmp_path, {"text": text})
    project.build("datasets")
    assert documents(project, "train") == ["\n".join(part) for part in pages(lines, 1000)]


def test_another_corpus_can_show_the_language(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(OWN[:30] + foreign(60)))
    (tmp_path / "b.txt").write_text("\n".join(OWN[30:90]))
    text = {"corpora": {"web": {"path": "a.txt"}, "said": {"path": "b.txt"}}}
    text["clean"] = {"language_sample": "said", "max_dropped_share": 0.9}
    project = Project(tmp_path, {"text": text | {"export": {"formats": ["jsonl"]}}})
    project.build("datasets")
    assert sorted("\n".join(documents(project, "train")).split("\n")) == sorted(OWN[:90])

import shutil

import pytest

from corpusmill.config.load import load_config
from corpusmill.corpora.planner import make_plan
from corpusmill.errors import UserError
from corpusmill.mlm import MlmDataset
from corpusmill.morphology import load_analyzer
from corpusmill.workflow.planning.cache import ScanCache
from tests.support import ROOT, Project
from tests.text.morphology.languages import NOUNS, sentences
from tests.text.morphology.test_treebank import SPANISH


def project_of(folder, text, **settings):
    folder.mkdir(exist_ok=True)
    (folder / "text.txt").write_text(text, "utf-8")
    return Project(folder, {"text": {"corpora": {"raw": {"path": "text.txt"}}, **settings}})


def planned(project, rule):
    project.save()
    jobs = make_plan(load_config(project.config), ScanCache()).jobs
    return [job for job in jobs if job.stage.rule == rule]


def morphemes(project):
    data = MlmDataset(project.results / "text/mlm", masked=False)
    return [
        word for number in range(len(data)) for word in data[number].morphemes(data.vocabularies)
    ]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    project = project_of(tmp_path_factory.mktemp("first"), "\n".join(sentences(600)))
    (project.folder / "tree.conllu").write_text(f"{SPANISH}\nbroken\n", "utf-8")
    project.settings["text"]["corpora"]["tree"] = {"path": "tree.conllu", "format": "conllu"}
    project.build("vocab")
    return project


def test_a_malformed_sentence_reaches_rejected_tsv(first):
    assert (
        "tree.conllu:14\tmalformed_conllu" in (first.results / "text/tree/rejected.tsv").read_text()
    )


def test_new_raw_text_does_not_analyse_the_treebank_again(first):
    path = first.folder / "text.txt"
    text = path.read_text()
    path.write_text(f"{text}\nMore.")
    jobs = first.plan("vocab")
    path.write_text(text)
    assert (jobs["train_analyzer"], jobs["analyse_text"]) == (1, 1)


def test_new_text_takes_the_analyzer_beside_frozen_vocabularies(first, tmp_path):
    word = "".join(NOUNS[0])
    project = project_of(tmp_path, f"{word} 日", vocab={"dir": str(first.results / "text/vocab")})
    assert "train_analyzer" not in project.build("mlm")
    (known,) = load_analyzer(first.results / "text/analyzer").analyse(word)
    _, found, *unknown, _ = morphemes(project)
    assert found == (known.tag, f"I:{NOUNS[0][1]}", list(known.affixes))
    assert unknown[-1][1] == "<UNK>"


def test_vocabularies_without_their_analyzer_are_explained(first, tmp_path):
    shutil.copytree(first.results / "text/vocab", tmp_path / "vocab")
    project = project_of(tmp_path, "Text.", vocab={"dir": "vocab"})
    with pytest.raises(UserError, match=r"text\.analyzer\.model"):
        planned(project, "analyse_text")


def test_the_example_analyzer_builds_and_its_files_are_tracked(tmp_path):
    shutil.copytree(ROOT / "examples/own-analyzer", tmp_path, dirs_exist_ok=True)
    analyzer = {"import_path": "english:English", "reads": ["irregular.csv"]}
    project = project_of(tmp_path, "Children went walking.\n" * 3, analyzer=analyzer)
    assert "train_analyzer" not in project.build_with_snakemake("mlm")
    assert morphemes(project)[1:4] == [
        ("N", "EN:child", ["N:1:s"]),
        ("V", "EN:go", ["V:1:ed"]),
        ("V", "EN:walk", ["V:1:ing"]),
    ]
    digests = {str(planned(project, "analyse_text")[0].identity)}
    for name in ("english.py", "irregular.csv"):
        (tmp_path / name).write_text((tmp_path / name).read_text() + "\n")
        digests.add(str(planned(project, "analyse_text")[0].identity))
    assert len(digests) == 3


def test_a_missing_module_stops_the_plan(tmp_path):
    project = project_of(tmp_path, "Text.", analyzer={"import_path": "absent.inner:Mine"})
    with pytest.raises(UserError, match="no module 'absent'"):
        planned(project, "analyse_text")


def test_a_large_corpus_is_learned_from_a_sample_and_analysed_whole(tmp_path):
    text = "\n\n".join(sentences(8000))
    project = project_of(tmp_path, text, shard_mb=0.02, analyzer={"training_mb": 0.05})
    assert 1 <= len(planned(project, "count_words")) < len(planned(project, "analyse_text")) / 2

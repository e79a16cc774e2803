"""`corpusmill init` and `corpusmill check`."""

import re

import numpy as np
import pytest
import soundfile

from corpusmill.config.load import load_config
from corpusmill.corpora.first_config import write_first_config
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.errors import UserError
from corpusmill.formats.rejections import read_rejections, write_rejections
from corpusmill.records import Rejection
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import RATE, WRITERS, Said, write, write_audio, write_pair
from tests.support import ROOT, run


def test_init_then_check_reports_faults_and_leaves_nothing(tmp_path):
    corpus = tmp_path / "my: 'corpus' #1"
    for stem in ("a", "b", "c", "nan"):
        write_pair(corpus, stem)
    soundfile.write(corpus / "nan.wav", [0, np.nan], RATE, "FLOAT")
    write(corpus / "c.txt", "")
    run("corpusmill", "init", corpus.name, cwd=tmp_path)
    before = sorted(tmp_path.rglob("*"))
    report = run("corpusmill", "check", "config.yaml", cwd=tmp_path).stdout
    assert re.search(r"3 utterances kept.* 1 rejected\n  empty_transcript: 1\n.*c\.txt", report)
    assert sorted(tmp_path.rglob("*")) == before

    with (tmp_path / "config.yaml").open("a") as file:
        file.write("max_rejected_share: 0.25\n")
    arguments = ("check", "config.yaml", "--decode", "--output", "all.tsv")
    failed = run("corpusmill", *arguments, cwd=tmp_path, check=False)
    assert failed.returncode == 1 and "2 of 4 records were rejected" in failed.stderr
    assert [row.id for row in read_rejections(tmp_path / "all.tsv")] == ["c", "nan"]
    assert "They are listed in all.tsv." in failed.stderr


def test_a_build_that_stops_before_rejected_tsv_says_how_to_get_it(tmp_path):
    for stem, text in {"a": "words", "b": "", "c": ""}.items():
        write_pair(tmp_path / "corpus", stem, text)
    config = load_config(write(tmp_path / "my.yaml", "speech: {corpora: {c: {path: corpus}}}"))
    with pytest.raises(UserError, match=r"(?s)2 of 3 .*corpusmill check CONFIG --output"):
        CorpusPlanner(config, ScanCache())


@pytest.mark.parametrize("format", [*WRITERS, "raw", "conllu", "parsed"])
def test_a_starter_config_is_valid_with_its_comments_removed_too(tmp_path, format):
    lines = {"raw": "Words.", "conllu": "1" + "\t_" * 9, "parsed": "1/1/3:7"}
    if format in lines:
        path = write(tmp_path / "text", lines[format])
    else:
        said = Said("1-1-1", "1", "words", write_audio(tmp_path / "1-1-1.wav"))
        path = WRITERS[format](tmp_path / "no", [said])
    write_first_config(path, file := tmp_path / "config.yaml")
    config = load_config(file)
    (corpus,) = [*config.speech.corpora.values(), *config.text.corpora.values()]
    assert (corpus.path, corpus.format) == (path, format)
    write(file, re.sub(r"(?m)^( *)# (?= *\w+:)", r"\1", file.read_text()))
    assert load_config(file).text.corpora


def test_init_never_overwrites(tmp_path):
    write_pair(tmp_path / "corpus", "a")
    with pytest.raises(UserError, match="exists already"):
        write_first_config(tmp_path / "corpus", mine := write(tmp_path / "config.yaml", "mine"))
    assert mine.read_text() == "mine"


def test_rejected_tsv_keeps_a_record_to_a_line_of_text(tmp_path):
    write_rejections(path := tmp_path / "r.tsv", [Rejection("=1+1", '"a', "b", "c\td\r\ne")])
    assert path.read_text().splitlines()[1].startswith("'=1+1\t")
    assert read_rejections(path) == [Rejection("=1+1", '"a', "b", "c d e")]


@pytest.mark.parametrize(
    "example", sorted(ROOT.glob("examples/*.yaml")), ids=lambda path: path.stem
)
def test_the_examples_are_valid(example):
    config = load_config(example)
    assert config.speech.corpora or config.text.corpora

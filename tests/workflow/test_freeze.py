"""After `corpusmill freeze`, what was there keeps its bytes whatever is added."""

import json
import re
import shutil

import pytest

from corpusmill.cli.freezing import freeze_build
from corpusmill.errors import UserError
from tests.corpora.writing import write, write_audio
from tests.speech.align.encoder.tiny_encoder import save_encoder
from tests.support import run
from tests.workflow.corpus import DEMO, add_utterance, clean_build, contents, small_project

LEARNED = ("tokenizers/", "speech/aligner/", "text/analyzer/", "text/vocab/reduced")


def timings(project):
    lines = (project.results / "speech/talk/words.jsonl").read_text().splitlines()
    return {json.loads(line)["id"]: line for line in lines}


def still(project):
    """Each line of timings, each clip and each learned file."""
    kept = (*LEARNED, "datasets/ljspeech/wavs/")
    files = {path: one for path, one in contents(project.results).items() if path.startswith(kept)}
    return (files | timings(project)).items()


def add(project, *patterns):
    for pattern in patterns:
        for audio in DEMO.glob(f"speech/{pattern}.opus"):
            add_utterance(project.folder, audio)


def test_nothing_moves_as_speakers_recordings_and_text_are_added(tmp_path):
    project = small_project(tmp_path, shard_size=5, rounds=1)
    project.settings["tokenizers"]["kinds"].append("sentencepiece")
    project.settings["speech"]["export"] = {"formats": ["ljspeech"]}
    project.settings["targets"] = ["tokenizers", "words", "datasets", "mlm"]
    project.build()
    before = still(project)
    said = run("corpusmill", "freeze", project.config).stdout
    assert said.startswith("Froze aligner, speakers, tokenizers, analyzer, vocab in ")
    assert {"align", "realign", "analyse_text"}.isdisjoint(project.build())
    assert still(project) == before

    # The second step adds to a speaker who came after the freeze.
    for patterns in (["john/*-0[5-7]", "ljspeech/*-0[12]"], ["cori/*-0[5-9]", "ljspeech/*-03"]):
        add(project, *patterns)
        write(tmp_path / "pages.txt", (tmp_path / "pages.txt").read_text() + "\nA jinxed quiz.\n")
        project.build()
        assert before < (before := still(project))
        assert "corpusmill freeze" not in project.said
    assert "Frozen: aligner, speakers, tokenizers" in project.snakemake("-n").stderr
    assert contents(project.results) == clean_build(project)


def test_an_encoders_speakers_are_frozen_too(tmp_path):
    project = small_project(tmp_path, text=False, encoder=save_encoder(tmp_path / "it", "whisper"))
    project.build("words")
    freeze_build(project.results)
    before = timings(project)
    add(project, "john/*-05")
    project.build("words")
    assert before.items() < timings(project).items()


def test_a_build_that_is_not_frozen_says_once_what_has_moved(finished):
    before = timings(finished)
    write(finished.folder / "audio/john/john-02.txt", "A 2nd reading!")
    write(finished.folder / "pages.txt", "Zebras graze. " * 99 + (DEMO / "README.md").read_text())
    finished.build()
    assert not before.items() <= timings(finished).items()
    for learned in ("The aligner was trained again", "In tokenizers/char, ", "In text/vocab, "):
        [line] = [line for line in finished.said.splitlines() if learned in line]
        assert re.search(r"(moved|\d+ token ids changed)\. .* corpusmill freeze CONFIG$", line)
    (finished.results / "speech/talk/words.ctm").unlink()
    finished.build()
    assert "corpusmill freeze" not in finished.said


def test_new_text_and_speakers_that_fit_badly_are_named(finished):
    freeze_build(finished.results)
    for number in range(3):
        write_audio(finished.folder / f"audio/kettle/{number}.wav", 3, seed=number)
        write(finished.folder / f"audio/kettle/{number}.txt", "Der Kessel pfeift schön laut")
    pages = finished.folder / "pages.txt"
    write(pages, pages.read_text() + "\nΟ μύλος αλέθει το σιτάρι.\n" * 99)
    finished.settings["speech"]["align"]["drop_suspect"] = False  # Or the noise's text is not seen.
    finished.build()
    assert "The new speaker kettle fits the frozen aligner badly" in finished.said
    assert "frozen tokenizer `char` badly: it has no token for 'ö'" in finished.said
    assert "New text fits the frozen vocabularies badly" in finished.said
    assert "speaker john" not in finished.said


def test_the_splits_are_frozen_and_a_changed_setting_is_named(tmp_path):
    project = small_project(tmp_path, text=False)
    project.settings["speech"]["split"] = {"test": 0.3}
    project.build("tokenizers")
    assert "Froze aligner, speakers, tokenizers, splits in" in freeze_build(project.results)
    [line] = [line for line in project.snakemake("-n").stderr.splitlines() if "each split" in line]
    shutil.rmtree(project.results / "provenance")
    project.settings["speech"]["split"] = {"test": 0.6}
    said = project.snakemake("-n").stderr
    assert line in said and "speech.split.test changed after the freeze, and has no effect" in said


def test_freezing_again_adds_what_is_new_and_deleting_undoes_it(finished):
    unfrozen = contents(finished.results)
    freeze_build(finished.results)
    frozen = contents(finished.results / "frozen")
    shutil.rmtree(finished.results / "frozen/tokenizers")
    said = freeze_build(finished.results)
    assert said.startswith("Froze tokenizers in") and "kept as it was: aligner, speakers" in said
    assert contents(finished.results / "frozen").keys() == frozen.keys()
    finished.build()
    shutil.rmtree(finished.results / "frozen")
    finished.build()
    assert contents(finished.results) == unfrozen


def test_what_was_built_is_frozen_even_if_the_corpus_has_grown_since(finished):
    before = timings(finished)
    add(finished, "john/*-0[5-9]")
    finished.build("features")
    freeze_build(finished.results)
    finished.build("words")
    assert before.items() < timings(finished).items()


def test_a_build_that_is_half_done_or_damaged_is_not_frozen(finished, tmp_path):
    with pytest.raises(UserError, match="holds no build to freeze"):
        freeze_build(tmp_path)
    add(finished, "john/*-05")
    finished.build(finished.results / "speech/training/hmm")
    with pytest.raises(UserError, match=r"The job align/talk/\w+ is not up to date"):
        freeze_build(finished.results)
    finished.build()
    write(finished.results / "tokenizers/char/tokens.txt", "mine\n")
    with pytest.raises(UserError, match="train_tokenizer/char is not up to date"):
        freeze_build(finished.results)
    assert not (finished.results / "frozen").exists()

"""However a corpus and its config came to be as they are, the result is a clean build's."""

import random
import shutil

import pytest

from corpusmill.cli.freezing import freeze_build
from tests.workflow.corpus import DEMO, add_utterance, clean_build, contents, small_project

TARGETS = ["features", "tokenizers", "words", "egs", "splice", "mlm"]


def any_file(project, chance, pattern):
    return chance.choice(sorted((project.folder / "audio").rglob(pattern)))


def add_recording(project, chance):
    add_utterance(project.folder, chance.choice(sorted(DEMO.glob("speech/*/*-0[5-9].opus"))))


def remove_recording(project, chance):
    any_file(project, chance, "*.opus").unlink()


def corrupt_recording(project, chance):
    any_file(project, chance, "*.opus").write_bytes(chance.randbytes(500))


def edit_transcript(project, chance):
    transcript = any_file(project, chance, "*.txt")
    transcript.write_text(f"Well, {transcript.read_text()}")


def edit_text(project, chance):
    pages = project.folder / "pages.txt"
    pages.write_text(f"{pages.read_text()}\nThe quiz had {chance.randrange(100)} puzzles.\n")


def change_settings(project, chance):
    project.settings["speech"]["egs"] = {"frames_per_eg": chance.randint(1, 7)}
    project.settings["speech"]["shard_size"] = chance.randint(5, 9)
    project.settings["text"]["mlm"]["max_seq_len"] = chance.randint(20, 60)


def lose_an_output(project, chance):
    outputs = (path for path in contents(project.results) if not path.startswith("frozen/"))
    (project.results / chance.choice(sorted(outputs))).unlink()


def lose_snakemakes_folder(project, chance):
    shutil.rmtree(project.folder / ".snakemake")


@pytest.mark.parametrize("is_frozen", [False, True])
def test_random_edits_end_in_the_bytes_of_a_clean_build_on_one_core_and_on_two(
    tmp_path, monkeypatch, is_frozen
):
    chance = random.Random(2026 + is_frozen)
    edits = [add_recording, remove_recording, corrupt_recording, edit_transcript, edit_text]
    edits += [change_settings, lose_an_output, lose_snakemakes_folder]
    chance.shuffle(edits)
    project = small_project(tmp_path, shard_size=5)
    project.settings["tokenizers"]["kinds"].append("sentencepiece")
    project.build(*TARGETS)
    if is_frozen:
        freeze_build(project.results)
    for first, second in zip(edits[::2], edits[1::2], strict=True):
        first(project, chance)
        second(project, chance)
        project.build(*chance.sample(TARGETS, 2))
    project.settings["speech"]["align"]["rounds"] = 1
    project.build(*TARGETS)  # On one thread.
    edited = contents(project.results)

    monkeypatch.setenv("PYTHONHASHSEED", "1")
    assert edited == clean_build(project, *TARGETS, cores=2)

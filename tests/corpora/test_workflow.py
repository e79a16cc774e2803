"""A corpus full of faults, in a real build beside the same speech in another format."""

import json
import os
import unicodedata

import pytest
import soundfile

from corpusmill.corpora.files.walk import BUILD_NAMES
from corpusmill.errors import UserError
from corpusmill.formats.rejections import read_rejections
from tests.corpora.writing import Said, as_kaldi, write, write_audio, write_pair
from tests.support import ROOT, Project

FAULTS = {
    "junk": "corrupt_audio",
    "holed": "corrupt_audio",
    "blank": "empty_transcript",
    "latin": "bad_encoding",
    "unspoken": "missing_audio",
}


def as_typed_in_a_word_processor(text):
    curled = text.upper().replace("'", "’").replace(" ", "\u00a0\u200b", 1)
    return f"\ufeff{unicodedata.normalize('NFD', curled)}\r\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("faults")
    folder, corpus = root / "it's $messy", []
    for number, source in enumerate(sorted(ROOT.glob("demo/speech/john/*.opus"))[:10]):
        audio = write(folder / "John B" / f"take {number} é.flac", b"")
        soundfile.write(audio, *soundfile.read(source))
        text = source.with_suffix(".txt").read_text(encoding="utf-8").strip()
        write(audio.with_suffix(".txt"), as_typed_in_a_word_processor(text))
        corpus.append(Said(f"u{number}", "john", text, audio))
    for stem in FAULTS:
        write_pair(folder, stem)
    whole = corpus[0].audio.read_bytes()
    write(folder / "holed.wav", whole[:9000] + bytes(9000) + whole[18000:])
    write(folder / "junk.wav", "junk")
    write(folder / "blank.txt", "")
    write(folder / "latin.txt", "café", "cp1252")
    (folder / "unspoken.wav").unlink()
    corpora = {
        "messy": {"path": folder.name},
        "clean": {"path": str(as_kaldi(root / "data", corpus)), "format": "kaldi"},
    }
    speech = {"corpora": corpora, "align": {"rounds": 0}}
    project = Project(root, {"output_dir": f"{folder.name}/results", "speech": speech})
    project.build("words")
    return project


def timings(project, corpus):
    lines = (project.results / "speech" / corpus / "words.jsonl").read_bytes().splitlines()
    return {
        row["audio"]: [(word["start"], word["end"]) for word in row["words"]]
        for row in map(json.loads, lines)
    }


def test_every_record_is_kept_or_rejected(built):
    rejections = read_rejections(built.results / "speech/messy/rejected.tsv")
    assert {rejection.id: rejection.reason for rejection in rejections} == FAULTS
    assert all(rejection.id in rejection.source for rejection in rejections)
    assert len(timings(built, "messy")) == 10


def test_messy_files_give_the_clean_timings(built):
    assert timings(built, "messy") == timings(built, "clean")


def test_outputs_inside_the_corpus_are_not_scanned(built):
    assert {path.name for path in built.results.glob("[!.]*")} <= BUILD_NAMES
    assert not built.plan("words")


def test_a_moved_corpus_of_commands_keeps_its_features_and_exports_its_new_place(tmp_path):
    sources = sorted(ROOT.glob("demo/speech/john/*.opus"))[:3]
    for source in sources:
        write(tmp_path / "old" / source.name, source.read_bytes())
    write(tmp_path / "old/wav.scp", "".join(f"{s.stem} cat {s.name} |\n" for s in sources))
    said = (f"{s.stem} {s.with_suffix('.txt').read_text(encoding='utf-8')}\n" for s in sources)
    write(tmp_path / "old/text", "".join(said))
    corpus = {"path": "old", "format": "kaldi", "allow_commands": True}
    project = Project(tmp_path, {"speech": {"corpora": {"c": corpus}}})
    project.build("words")

    (tmp_path / "old").rename(tmp_path / "new")
    corpus["path"] = "new"

    assert not project.build("words").keys() & {"extract_features", "train_aligner", "align"}
    commands = (project.results / "speech/c/kaldi/wav.scp").read_text()
    assert commands.count(f"cd {tmp_path}/new && cat") == 3


def piped_project(folder, commands):
    """A Kaldi folder in which each command prints the same recording."""
    audio = write_audio(folder / "data/a.wav")
    write(folder / "data/wav.scp", "".join(f"u{n} {c} {audio} |\n" for n, c in enumerate(commands)))
    write(folder / "data/text", "".join(f"u{n} some words\n" for n in range(len(commands))))
    corpus = {"path": "data", "format": "kaldi", "allow_commands": True}
    return Project(folder, {"speech": {"corpora": {"c": corpus}}})


def reasons(project):
    return [row.reason for row in read_rejections(project.results / "speech/c/rejected_audio.tsv")]


def test_a_command_is_tried_again_if_its_program_was_missing(tmp_path, monkeypatch):
    project = piped_project(tmp_path, ["cat", "cat", "not-installed-yet", "false"])
    project.build("features")
    assert reasons(project) == ["missing_program", "command_failed"]

    write(tmp_path / "bin/not-installed-yet", '#!/bin/sh\nexec cat "$@"\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    project.build("features")
    assert reasons(project) == ["command_failed"]
    assert not project.plan("features")


def test_features_alone_fail_on_too_many_rejections_and_list_them(tmp_path):
    project = piped_project(tmp_path, ["cat", "false", "false"])
    with pytest.raises(
        UserError, match=r"(?s)2 of 3 records were rejected.*speech/c/rejected_audio.tsv"
    ):
        project.build("features")
    assert reasons(project) == ["command_failed"] * 2
    assert not (project.results / "speech/c/feats.scp").exists()

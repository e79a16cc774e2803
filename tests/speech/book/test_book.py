"""Recordings of the demo's sentences, which find their passages in one text."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
import yaml

from corpusmill.cli.commands.check import check
from corpusmill.cli.commands.init import init
from corpusmill.corpora.speech import books
from corpusmill.errors import UserError
from corpusmill.formats.rejections import read_rejections
from corpusmill.speech.book.text import Book
from corpusmill.workflow.messages.terminal import Stopped
from tests.support import ROOT, Project

CORI = sorted((ROOT / "demo/speech/cori").glob("*.opus"))
JOHN = sorted((ROOT / "demo/speech/john").glob("*.opus"))
READ = {"first": CORI[:6] + CORI[8:14], "second": CORI[16:24], "both": CORI[24:] + JOHN[:10]}


def said(files: list[Path]) -> str:
    return " ".join(file.with_suffix(".txt").read_text("utf-8").strip() for file in files)


def record(path: Path, files: list[Path]) -> None:
    parts = [soxr.resample(*soundfile.read(file), 16000) for file in files]
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.concatenate(parts), 16000)


def filler(words: int) -> str:
    return " ".join(np.random.default_rng(words).choice(said(CORI).split(), words))


def project_in(folder: Path, book: str = "audio/book.txt") -> Project:
    return Project(folder, {"speech": {"corpora": {"c": {"path": "audio", "book": book}}}})


def words_of(project: Project) -> dict[str, str]:
    lines = (project.results / "speech/c/words.jsonl").read_text("utf-8").splitlines()
    words: dict[str, list[str]] = {}
    for row in sorted(map(json.loads, lines), key=lambda row: row["start"]):
        words.setdefault(row["source_id"], []).extend(word["word"] for word in row["words"])
    return {id: " ".join(own) for id, own in words.items()}


@pytest.fixture(scope="module")
def built(tmp_path_factory) -> Project:
    folder = tmp_path_factory.mktemp("book")
    record(folder / "audio/first.flac", READ["first"])
    record(folder / "audio/second.flac", JOHN[10:13] + READ["second"])
    record(folder / "audio/both.flac", READ["both"])
    record(folder / "audio/stray.flac", JOHN[20:28])
    record(folder / "audio/given.flac", JOHN[30:31])
    (folder / "audio/given.txt").write_text(said(JOHN[30:31]))
    soundfile.write(
        folder / "audio/hiss.flac", np.random.default_rng(0).normal(0, 0.1, 32000), 16000
    )
    soundfile.write(folder / "audio/mute.flac", np.zeros(32000), 16000)
    verses = "\n".join(f"{n} {said([file])}" for n, file in enumerate(CORI[16:24], 1))
    parts = [said(JOHN[:10]), verses, said(CORI[:16]), said(CORI[24:])]
    text = "\n\n".join(f"{part}\n\n{filler(5000 + n)}" for n, part in enumerate(parts))
    (folder / "audio/book.txt").write_text(text)
    project = project_in(folder)
    project.build("words")
    return project


def test_a_passage_keeps_its_case_and_punctuation_and_not_what_is_skipped(built):
    assert words_of(built)["first"] == said(READ["first"])


def test_an_opening_that_is_not_in_the_book_and_unread_numbers_give_no_words(built):
    assert words_of(built)["second"] == said(READ["second"])


def test_a_recording_may_read_two_passages_out_of_order(built):
    assert words_of(built)["both"] == said(READ["both"])


def test_a_recording_keeps_its_own_transcript(built):
    assert words_of(built)["given"] == said(JOHN[30:31])


def test_a_recording_that_is_not_in_the_book_is_named_and_the_book_is_no_record(built):
    rows = read_rejections(built.results / "speech/c/rejected.tsv")
    assert sorted((Path(row.source).name, row.reason) for row in rows) == [
        ("hiss.flac", "not_in_book"),
        ("mute.flac", "silent_audio"),
        ("stray.flac", "not_in_book"),
    ]


def test_a_change_to_unread_text_aligns_nothing_again(built):
    with (built.folder / "audio/book.txt").open("a") as book:
        book.write("\n\nThe end.")
    ran = built.build("words")
    assert ran["find_passages"]
    assert not ran.keys() & {"extract_features", "train_aligner", "align"}


def test_unspaced_text_is_divided_and_joins_up_as_it_was():
    book = Book.of("他说：你好。\nThen  she left")
    assert "".join(book.words) == " 他说：你好。 Then she left"
    assert [word for word, opens in zip(book.words, book.opens, strict=False) if opens] == [
        " 他",
        " Then",
    ]


@pytest.mark.parametrize("name", ["novel.txt", "chapter.txt"])
def test_check_suggests_the_book_and_init_writes_it(tmp_path, capsys, name):
    record(tmp_path / "audio/chapter.flac", CORI[:3])
    (tmp_path / "audio" / name).write_text(filler(5000))
    plain = Project(tmp_path, {"speech": {"corpora": {"c": {"path": "audio"}}}})
    plain.save()
    with pytest.raises(UserError):
        check(plain.config)
    assert f"`book: {tmp_path / 'audio' / name}`" in capsys.readouterr().out
    init(tmp_path / "audio", output=(config := tmp_path / "config.yaml"))
    assert (
        yaml.safe_load(config.read_text())["speech"]["corpora"]["audio"]["book"] == f"audio/{name}"
    )
    check(config)
    assert "1 utterances kept (0.2 min, 1 speaker), 0 rejected" in capsys.readouterr().out


def test_without_a_book_init_suggests_a_model_with_which_check_finds_no_fault(tmp_path, capsys):
    record(tmp_path / "audio/talk.flac", CORI[:3])
    init(tmp_path / "audio", output=(config := tmp_path / "config.yaml"))
    assert "`transcribe`" in capsys.readouterr().out
    with pytest.raises(UserError, match=r"speech\.transcribe\.model"):
        check(config)
    text = config.read_text().replace("# transcribe:\n  # ", "transcribe:\n  ")
    config.write_text(text)
    capsys.readouterr()
    check(config)
    assert ", 0 rejected" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        (b"1 2 ...", "has no words"),
        ("café".encode("cp1252"), "is not UTF-8"),
        (b"word " * 11, "has 11 words, and the limit is 10"),
    ],
)
def test_a_bad_book_stops_the_build_before_any_job(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(books, "MAX_BOOK_WORDS", 10)
    record(tmp_path / "audio/talk.flac", CORI[:1])
    if content:
        (tmp_path / "book.txt").write_bytes(content)
    with pytest.raises(Stopped, match=message):
        project_in(tmp_path, "book.txt").plan()

"""What the review page's server answers, on a folder that needed no aligning."""

import csv
import io
import re
import shutil
import socket
import zipfile
from dataclasses import replace
from pathlib import Path
from queue import Queue
from types import SimpleNamespace
from urllib.request import url2pathname

import numpy as np
import pytest
import soundfile
from flask.testing import FlaskClient

from corpusmill.errors import UserError
from corpusmill.formats.audio.decoding import probe_audio
from corpusmill.formats.decision_file import read_decisions
from corpusmill.formats.decisions import FILE
from corpusmill.formats.transcripts import read_resolution
from corpusmill.report.samples.listening import Track
from corpusmill.review.search import WordIndex
from corpusmill.review.serve import serve
from corpusmill.review.view import Review
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.receipt import Receipt
from corpusmill.workflow.running.specs import Spec
from tests.report.reporting import RATE
from tests.review.client import OWN, Page
from tests.review.pretend import WORD_S, pretend_build
from tests.support import Project

TEXTS = {
    "ann/1": "The old mill, the well-known mill.",
    "ann/=cmd": "=SUM(A1) <img/src=x> wrong",
    "bob/1": "Old mill",
    "bob/empty": "",
    "bob/untold": None,
    "bob/long": " ".join(f"w{n % 40}" for n in range(120)),
}


def ramp(seconds):
    """Each sample says where it is."""
    return (np.arange(round(seconds * RATE)) // 100).astype(np.int16)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "my project", {"speech": {"corpora": {"c": {"path": "audio"}}}})
    for number, (name, text) in enumerate(TEXTS.items()):
        path = project.folder / "audio" / f"{name}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, ramp(30 if name == "bob/long" else 2 + number / 10), RATE)
        if text is not None:
            path.with_suffix(".txt").write_text(text)
    project.save()
    pretend_build(project.config)
    return project


@pytest.fixture
def page(project):
    return Page(project.results)


def test_rows_are_filtered_and_sorted(page):
    everything = page.rows()
    assert [row["name"] for row in everything[:1] + everything[-2:]] == ["=cmd", "empty", "untold"]
    scores = [row["score"] for row in everything[:-2]]
    assert scores == sorted(scores) and len(scores) == 6
    assert page.names(speaker="ann", sort="duration", descending=True) == ["ann/1", "=cmd"]
    assert page.names(status="rejected", sort="status", descending=True) == ["untold", "empty"]
    assert page.names(status="empty_transcript") == ["empty"]
    assert page.names(max_score=0.5) == page.names(status="suspect") == ["=cmd"]
    assert page.names(min_duration=10, sort="id") == ["long+0001", "long+0002", "long+0003"]
    assert page.names(split="dev") == []
    assert "min_score" in page.client.get("/api/rows?min_score=low").json["error"]


def test_deciding_makes_the_next_page_of_undecided_rows_skip_none(page, monkeypatch):
    everything = page.names()
    monkeypatch.setattr("corpusmill.review.view._PAGE_ROWS", 3)
    first = page.rows(decision="none")
    page.decide(first[0]["name"], "keep")
    assert page.names(decision="none", after=first[-1]["position"]) == everything[3:6]


def test_a_hit_comes_in_its_context_and_an_id_is_found_by_a_part(page):
    hits = page.rows(q="OLD mill", sort="id")
    assert [hit["parts"] for hit in hits] == [
        ["The", "old mill,", "the well-known mill."],
        ["", "Old mill", ""],
    ]
    assert page.names(q="ng+0002") == ["long+0002"]
    assert page.names(q="untold.wav") == ["untold"]


@pytest.mark.parametrize(
    ("phrase", "hits"),
    [
        ("the", [(0, 0, 1), (0, 2, 3)]),
        ("mill the well known", [(0, 1, 4)]),
        ("known straße", []),
        ("STRASSE", [(2, 0, 1)]),
        ("*ll", [(0, 1, 2), (0, 3, 4)]),
        ("s*a*e don’t", [(2, 0, 3)]),
        ("大事", [(3, 0, 1)]),
        ("ha", [(3, 1, 2)]),
        ("(", []),
        ("*a" * 40 + "b", []),
    ],
)
def test_search_ignores_case_and_punctuation(phrase, hits):
    index = WordIndex(
        ["The mill, the well-known", "", "Straße - don't", "天下大事 ha-ha", "a" * 99]
    )
    assert list(zip(*index.find(phrase), strict=True)) == hits


def test_hits_are_saved_as_the_files_own_samples_with_an_inert_table(page):
    def saved(phrase):
        archive = zipfile.ZipFile(io.BytesIO(page.client.get(f"/hits.zip?q={phrase}&sort=id").data))
        table = io.StringIO(archive.read("hits.tsv").decode())
        return archive, list(csv.DictReader(table, delimiter="\t"))

    archive, table = saved("w5 w6")
    assert [float(row["start"]) for row in table] == [n * WORD_S for n in (5, 45, 85)]
    samples, _ = soundfile.read(io.BytesIO(archive.read(table[1]["file"])), dtype="int16")
    assert np.array_equal(samples, ramp(30)[round(45 * WORD_S * RATE) : round(47 * WORD_S * RATE)])
    _, (row,) = saved("wrong")
    assert (row["id"], row["before"]) == ("'=cmd", "'=SUM(A1) <img/src=x>")


def test_a_segment_comes_with_the_audio_and_the_words_around_it(page):
    assert page.seconds_heard("long+0002") == 16
    assert re.search("Before: .*w38 w39<", page.detail("long+0002")["html"])
    assert "<img/" not in page.detail("=cmd")["html"]


def test_decisions_reach_other_windows_and_the_next_scan(project, page):
    other = Page(project.results)
    page.decide("long+0002", "retype", " new\nwords ")
    page.decide("untold", "retype", "told")
    page.decide("empty", "drop")
    undone = other.decide("bob/1", "drop").json
    other.decide("ann/1", "drop")
    page.client.post("/api/undo", json=undone, headers=OWN)

    assert other.names(decision="retype", sort="id") == ["long+0002", "untold"]
    assert other.detail("long+0002")["text"] == "new words"
    assert read_decisions(project.results)[0].place == "2 of 3"
    pretend_build(project.config)
    assert page.names(status="dropped_in_review") == ["ann/1", "empty"]
    assert page.names(q="w39 new words w0") == ["long+0001"]  # It goes on in the next segment.
    assert page.names(q="new words w0") == ["long+0002"]
    assert page.rows(q="told")[0]["status"] == "kept"
    assert page.seconds_heard("ann/1") == 2

    page.decide("ann/1", "keep")
    pretend_build(project.config)
    assert page.names(status="dropped_in_review") == ["empty"]


def test_a_row_still_shows_its_decisions_once_it_has_been_retyped(project, page):
    page.decide("bob/1", "retype", "New mill")
    page.decide("bob/1", "keep")
    pretend_build(project.config)
    assert [line["decision"] for line in page.detail("bob/1")["history"]] == ["retype", "keep"]


def test_rows_sort_on_any_measure(page):
    assert page.client.get("/api/overview").json["choices"]["measures"] == ["letters"]
    assert page.names(sort="letters")[:3] == ["bob/1", "=cmd", "ann/1"]
    assert page.names(sort="letters", descending=True)[3:] == [
        *("ann/1", "=cmd", "bob/1", "empty", "untold")
    ]
    assert "'loudness'" in page.client.get("/api/rows?sort=loudness").json["error"]


def test_dropped_rows_keep_their_speaker_words_and_decisions_without_the_corpus_being_read(
    project, page, monkeypatch
):
    for name in ("long+0002", "ann/1"):
        page.decide(name, "drop")
    pretend_build(project.config)
    monkeypatch.delattr("corpusmill.review.audio.reader_of")
    rows = page.rows(status="dropped_in_review", sort="id")
    assert [(row["name"], row["speaker"], row["decision"]) for row in rows] == [
        ("ann/1", "ann", "drop"),
        ("long+0002", "bob", "drop"),
    ]
    assert page.names(decision="any", sort="id") == ["ann/1", "long+0002"]
    assert (page.detail("ann/1")["text"], page.seconds_heard("long+0002")) == (TEXTS["ann/1"], 16)
    page.decide("long+0003", "drop")
    assert read_decisions(project.results)[-1].place == "3 of 3"


def test_a_namesake_does_not_show_another_files_retyping(project):
    soundfile.write(project.folder / "audio/ann/untold.wav", ramp(1), RATE)
    page = Page(pretend_build(project.config))
    page.decide("untold", "retype", "told")
    assert [row["decision"] for row in page.rows(q="untold.wav")] == ["retype", None]
    pretend_build(project.config)
    assert [(row["status"], row["decision"]) for row in page.rows(q="untold")] == [
        ("kept", "retype"),
        ("missing_transcript", None),
    ]


def test_a_segment_that_was_retyped_as_nothing_can_be_undone_from_its_neighbours(project, page):
    page.decide("long+0002", "retype")
    assert page.names(decision="any") == ["long+0002"]
    pretend_build(project.config)
    assert page.names(decision="retype", sort="id") == ["long+0001", "long+0002"]
    (decision,) = page.detail("long+0001")["history"]
    page.client.post("/api/undo", json={"decision": decision}, headers=OWN)
    assert read_decisions(project.results) == []


@pytest.mark.parametrize("kind", ["drop", "keep", "retype"])
@pytest.mark.parametrize("name", ["bob/1", "long+0002"])
def test_a_row_is_decided_on_after_its_built_retyping_is_undone(project, page, name, kind):
    written = page.detail(name)["text"]
    retyping = page.decide(name, "retype", "other " + written.partition(" ")[2]).json
    pretend_build(project.config)
    page.client.post("/api/undo", json=retyping, headers=OWN)
    assert page.detail(name)["text"] == written
    assert page.decide(name, kind, "new" * (kind == "retype")).status_code == 200
    assert page.names(decision=kind) == [name]
    pretend_build(project.config)
    decided = read_resolution(project.results.glob("speech/c/shards/*/resolution.json")).decided
    assert (decided.applied, decided.not_applied) == ({kind: 1}, [])
    assert page.names(status="dropped_in_review") == [name] * (kind == "drop")


def test_retyping_is_not_undone_while_a_later_decision_is_about_its_words(project, page):
    retyping = page.decide("bob/1", "retype", "New mill").json
    pretend_build(project.config)
    drop = page.decide("bob/1", "drop").json
    refusal = page.client.post("/api/undo", json=retyping, headers=OWN)
    assert "Undo the later drop of bob/1 first" in refusal.json["error"]
    for decision in (drop, retyping):
        page.client.post("/api/undo", json=decision, headers=OWN)
    assert read_decisions(project.results) == []


def test_a_decision_is_still_shown_once_its_corpus_is_renamed(project, page):
    page.decide("bob/1", "keep")
    before = page.names(decision="keep")
    project.settings["speech"]["corpora"] = {"new": {"path": "audio"}}
    project.save()
    pretend_build(project.config)
    assert len(before) == 1 and page.names(decision="keep") == before


def test_a_decision_that_the_build_refuses_is_not_shown(project, page):
    page.decide("bob/1", "drop")
    (project.folder / "audio/bob/1.txt").write_text("Other words")
    pretend_build(project.config)
    assert page.names(decision="any") == []


def test_what_a_build_could_not_honour_is_refused(project, page):
    assert "needs some `new_text`" in page.decide("ann/1", "retype", " ").json["error"]
    assert "cannot be kept" in page.decide("empty", "keep").json["error"]
    assert page.decide("ann/1", "burn").status_code == 400
    listed = page.address("bob/1")
    (project.folder / "audio/bob/1.txt").write_text("Other words")
    pretend_build(project.config)
    stale = page.client.post(f"{listed}/decisions", json={"decision": "drop"}, headers=OWN)
    assert stale.status_code == 409
    assert not (project.results / FILE).exists()


def test_only_its_own_page_is_answered(project, page):
    for headers in ({}, {"Origin": "null"}, {"Origin": "http://localhost:9"}):
        assert page.decide("ann/1", "drop", headers=headers).status_code == 403
    assert not (project.results / FILE).exists()
    get = page.client.get
    assert get("/api/rows", headers={"Host": "elsewhere.test"}).status_code == 400
    assert get("/hits.zip", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    for path in ("/static/../app.py", "/page.html", "/api/rows/audio%2Fann%2F1.wav"):
        assert get(path).status_code == 404
    assert "default-src 'none'" in get("/api/overview").headers["Content-Security-Policy"]


@pytest.mark.parametrize("query", ["", "?token=", "?token=0124", "?token=é"])
def test_nothing_is_read_or_decided_without_the_token(project, page, query):
    stranger, row = FlaskClient(page.app, page.app.response_class), page.address("ann/1")
    for path in ("/api/overview", "/api/rows", row, f"{row}/state", "/hits.zip"):
        assert stranger.get(path + query).status_code == 403
    saved = page.decide("ann/1", "keep").json
    for path, body in [(f"{row}/decisions", {"decision": "drop"}), ("/api/undo", saved)]:
        assert stranger.post(path + query, json=body, headers=OWN).status_code == 403
    assert [line.decision for line in read_decisions(project.results)] == ["keep"]


def test_a_browser_is_opened_without_the_token_on_its_command_line(project, monkeypatch, capsys):
    opened, seen = Queue(), []

    def run():
        file = Path(url2pathname(opened.get(timeout=10).removeprefix("file://")))
        seen.extend([file.stat().st_mode & 0o777, file.read_text()])

    monkeypatch.setattr("corpusmill.review.serve._has_screen", lambda: True)
    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr("waitress.create_server", lambda *_, **__: SimpleNamespace(run=run))
    serve(project.results, 0)
    assert seen[0] == 0o600 and re.search(r"http://\S+", capsys.readouterr().out)[0] in seen[1]


def test_a_folder_that_moved_with_its_corpus_plays(project, tmp_path):
    page = Page(shutil.move(project.folder, tmp_path / "moved") / "results")
    assert [page.seconds_heard(name) for name in ("ann/1", "untold")] == [2, 2.4]
    (tmp_path / "moved/audio/ann/1.wav").unlink()
    assert "1.wav does not exist" in page.detail("ann/1")["html"]


def test_piped_audio_plays_only_where_it_was_built(project, tmp_path):
    data, ran = project.folder / "data", tmp_path / "ran"
    data.mkdir()
    (data / "wav.scp").write_text(f"a touch {ran} && cat ../audio/ann/1.wav |\n")
    (data / "text").write_text("a some words\n")
    corpus = {"path": "data", "format": "kaldi", "allow_commands": True}
    piped = Project(project.folder, {"output_dir": "piped", "speech": {"corpora": {"k": corpus}}})
    piped.save()
    assert Page(pretend_build(piped.config)).seconds_heard("a") == 2
    ran.unlink()
    copy = Page(shutil.copytree(piped.results, tmp_path / "copy"))
    assert "built elsewhere" in copy.detail("a")["html"]
    assert not ran.exists()


def test_a_running_or_failed_build_is_named_and_takes_nothing_away(project, page):
    def trouble():
        return page.client.get("/api/overview").json["trouble"]

    assert trouble() == ""
    receipt = Receipt("align/c/0", "words", [], "", {}, "a run", {})
    Spec("", {}, {}, {}, {}, project.results, None, receipt, False).save()
    (project.results / "speech/c/words.jsonl").unlink()
    assert "running" in trouble()
    assert "well-known" in page.detail("ann/1")["html"]
    replace(receipt, error="the disk is full").save(Layout(project.results))
    assert trouble() == "The latest build failed in align/c/0: the disk is full"
    assert Page(project.results).names() == ["empty", "untold"]


def test_what_cannot_be_served_is_explained(project, tmp_path):
    with pytest.raises(UserError, match="holds no speech"):
        Review(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="in use"):
        serve(project.results, taken.getsockname()[1])
    timings = project.results / "speech/c/words.jsonl"
    timings.write_bytes(timings.read_bytes()[:-500])
    with pytest.raises(UserError, match=r"words\.jsonl:6 is not"):
        Review(project.results)


@pytest.mark.parametrize("name", ["video-late-audio", "udhr-french"])
def test_a_sought_stretch_is_that_of_the_whole_decoded(shared, name, monkeypatch):
    (path,) = (str(p) for p in shared.glob(f"data/**/{name}.m*"))
    expected, _ = Track(path, None).read(1.5, 4.2)
    known = probe_audio(path)
    monkeypatch.delattr("corpusmill.report.samples.listening.audio_file")
    sought, _ = Track(path, None, known=known).read(1.5, 4.2)
    assert np.abs(expected).max() > 0.01
    assert sought == pytest.approx(expected, abs=0.002)

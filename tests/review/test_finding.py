"""Searching and deciding in Chromium and Firefox, on a folder that needed no aligning."""

import csv
import io
import zipfile

import numpy as np
import pytest
import soundfile

from corpusmill.formats.decision_file import add_decision, read_decisions
from corpusmill.formats.decisions import FILE, Decision
from tests.compatibility.users_work import reviewing
from tests.corpora.writing import write
from tests.report.reporting import TAGGED, TAGGED_FROM_THE_LEFT, ascii_from_the_left
from tests.review.pretend import WORD_S, pretend_build
from tests.support import Project

TEXTS = {
    "french": "Voici l’homme qui [il rit] parle <i> bien",
    "arabic": "ذَهَبَ الوَلَدُ",
    "long": " ".join(f"w{n}" for n in range(120)),
    "tagged": TAGGED.replace("ذهب", "جاء"),
    "gone": "dropped before alignment",
    "latin1": "café".encode("latin-1"),
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """`gone` and the last segment of `long` are dropped."""
    settings = {"speech": {"corpora": {"c": {"path": "audio"}}}}
    (project := Project(tmp_path_factory.mktemp("finding"), settings)).save()
    for seconds, (name, text) in enumerate(TEXTS.items(), 30):
        file = write(project.folder / f"audio/ann/{name}.txt", text)
        soundfile.write(file.with_suffix(".wav"), np.zeros(8000 * seconds), 8000)
    project.results.mkdir()
    last = " ".join(TEXTS["long"].split()[80:])
    add_decision(project.results, Decision("c", "long", "drop", text=last, place="1 of 1"))
    add_decision(project.results, Decision("c", "gone", "drop"))
    with reviewing(pretend_build(project.config)) as review:
        yield project, review.address


@pytest.fixture
def page(browser, served):
    project, address = served
    decisions = (project.results / FILE).read_bytes()
    with browser.new_page(has_touch=True) as page:
        page.goto(address)
        page.wait_for_selector(".excerpt")
        yield page
    (project.results / FILE).write_bytes(decisions)


def search(page, phrase):
    page.get_by_role("searchbox").fill(phrase)
    page.evaluate("steps.then(() => chosen?.shown)")
    return page.locator("#rows .name").all_inner_texts()


def type_text(page, text):
    page.get_by_role("button", name="Retype").click()
    page.get_by_label("Transcript", exact=True).fill(text)


def new_decisions(page, served):
    page.evaluate("steps")
    return [(one.id, one.decision, one.new_text) for one in read_decisions(served[0].results)[2:]]


def saved_hit(page, phrase):
    search(page, phrase)
    with page.expect_download() as download:
        page.get_by_text("Save as clips").click()
    table = zipfile.ZipFile(download.value.path()).read("hits.tsv").decode()
    return next(csv.DictReader(io.StringIO(table), delimiter="\t"))


@pytest.mark.parametrize(
    ("phrase", "name", "hit"),
    [
        ("homme", "french", "l’homme"),
        ("qui parle bien", "french", "qui [il rit] parle <i> bien"),
        ("qui il rit", "french", "qui [il rit]"),
        ("ذهب الولد", "arabic", TEXTS["arabic"]),
        ("w39 w40", "long+0001", "w39 w40"),
        ("w79 w80", "long+0002", "w79 w80"),
    ],
)
def test_a_phrase_is_found_as_it_is_said(page, phrase, name, hit):
    assert (search(page, phrase), page.locator("#rows mark").inner_text()) == ([name], hit)


def test_no_phrase_runs_on_into_another_utterance(page):
    assert search(page, "bien w0") == search(page, "الولد voici") == []


def test_a_saved_hit_has_its_own_words_in_a_dropped_row_too(page):
    for phrase, first in [("w39 w40", 39), ("w90 w91", 90)]:
        row = saved_hit(page, phrase)
        assert (float(row["start"]), float(row["end"])) == (first * WORD_S, (first + 2) * WORD_S)
    row = saved_hit(page, "before")
    assert (row["file"], "no times" in row["problem"]) == ("", True)


def test_a_badly_encoded_transcript_is_heard_retyped_by_space_on_save_and_found(page, served):
    assert search(page, "latin1") == ["latin1"]
    assert page.locator(".excerpt").count() == 1
    type_text(page, "un café")
    page.get_by_role("button", name="Save").press("Space")
    assert new_decisions(page, served) == [("latin1", "retype", "un café")]
    assert search(page, "un café") == ["latin1"]


def test_a_double_tap_drops_one_row(page, served):
    search(page, "long")
    for _ in range(2):
        page.get_by_role("button", name="Drop").dispatch_event("click", {"detail": 1})
    assert new_decisions(page, served) == [("long", "drop", "")]


def test_what_is_typed_outlasts_a_search_and_is_saved_by_keep(page, served):
    search(page, "french")
    type_text(page, "Voici la femme")
    search(page, "arabic")
    search(page, "french")
    page.get_by_role("button", name="Retype").click()
    page.get_by_role("button", name="Keep").click()
    assert new_decisions(page, served) == [
        ("french", "retype", "Voici la femme"),
        ("french", "keep", ""),
    ]


def test_tags_keep_their_order_and_their_brackets_in_right_to_left_text(page):
    search(page, "tagged")
    for place in ("#rows .text", ".transcript"):
        assert ascii_from_the_left(page.locator(place)) == TAGGED_FROM_THE_LEFT


def test_a_dropped_segment_shows_its_decision_and_its_speaker(page):
    assert search(page, "w100") == ["long+0003"]
    assert page.locator("#rows .decision").inner_text() == "drop"
    assert page.locator("#rows .hint").inner_text().startswith("ann")


def test_after_a_rebuild_each_retyping_is_shown_on_its_own_rows(browser, tmp_path):
    """One file of two namesakes is retyped, and one segment is retyped as nothing."""
    settings = {"speech": {"corpora": {"c": {"path": "audio"}}}, "max_rejected_share": 1}
    (project := Project(tmp_path, settings)).save()
    write(tmp_path / "audio/ann/long.txt", TEXTS["long"])
    (tmp_path / "audio/bob").mkdir()
    for seconds, name in enumerate(("ann/long", "ann/untold", "bob/untold"), 30):
        soundfile.write(tmp_path / f"audio/{name}.wav", np.zeros(8000 * seconds), 8000)
    with reviewing(pretend_build(project.config)) as review, browser.new_page() as page:
        page.goto(review.address)
        for phrase, text in (("untold", "told"), ("w50", "")):
            search(page, phrase)
            type_text(page, text)
            page.keyboard.press("Enter")
            page.evaluate("steps")
        pretend_build(project.config)
        page.reload()
        search(page, "untold")
        assert sorted(page.locator("#rows .decision").all_text_contents()) == ["", "retype"]
        search(page, "w39")
        page.get_by_role("button", name="Undo this").click()
        page.evaluate("steps")
    assert [one.new_text for one in read_decisions(project.results)] == ["told"]

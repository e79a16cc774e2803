"""The review page in Chromium and Firefox, served by the real command, through real builds."""

import json
import re
import shutil
import subprocess
import zipfile

import numpy as np
import pytest
import soundfile

from corpusmill.files import read_json
from corpusmill.formats.decision_file import read_decisions
from corpusmill.formats.rejections import DROPPED, read_rejections
from tests.report.reporting import LISTENER, OVERFLOW, build_beside_browser
from tests.support import BIN, ROOT, Project
from tests.workflow.corpus import contents

WRONG = "<img/src=x/onerror=alert(1)> Zebras juggle seventeen purple xylophones quietly"
UNSPOKEN = "Quantum jellyfish hypothesize about zigzagging volcanoes every single Tuesday."


def build(project):
    return build_beside_browser(project, "words", project.results / "speech/c/ali.scp")


def lines_of(project):
    lines = map(json.loads, (project.results / "speech/c/words.jsonl").read_bytes().splitlines())
    return {
        line["id"]: line | {"text": " ".join(w["word"] for w in line["words"])} for line in lines
    }


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Six utterances, two with wrong transcripts, and a long recording with unspoken text."""
    speech = {"corpora": {"c": {"path": "audio"}}, "align": {"rounds": 0, "drop_suspect": True}}
    project = Project(tmp_path_factory.mktemp("review"), {"speech": speech})
    (john := project.folder / "audio/john").mkdir(parents=True)
    recordings = sorted((ROOT / "demo/speech/john").glob("*.opus"))
    for file in recordings[:6]:
        shutil.copy(file, john)
        shutil.copy(file.with_suffix(".txt"), john)
    for name in ("john-01", "john-02"):
        (john / f"{name}.txt").write_text(WRONG)
    sounds, rates = zip(*map(soundfile.read, recordings[6:26]), strict=True)
    soundfile.write(john / "long.flac", np.concatenate(sounds), rates[0])
    texts = [file.with_suffix(".txt").read_text().strip() for file in recordings[6:26]]
    (john / "long.txt").write_text(" ".join([*texts[:10], UNSPOKEN, *texts[10:]]))
    build(project)
    return project


@pytest.fixture(scope="module")
def address(project):
    command = [BIN / "corpusmill", "review", project.results]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/\?token=\w{48}", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.fixture
def page(browser, address):
    page, faults = browser.new_page(viewport={"width": 390, "height": 800}), []
    own = (address.partition("?")[0], "data:")
    page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
    page.on("console", lambda said: said.type == "error" and faults.append(said.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.add_init_script(LISTENER)
    page.goto(address)
    page.wait_for_selector(".excerpt")
    yield page
    page.close()
    assert faults == []


def find(page, phrase, name):
    page.keyboard.press("/")
    page.get_by_role("searchbox").fill(phrase)
    page.keyboard.press("Enter")
    page.wait_for_selector(f".excerpt.playing .name:text-is('{name}')")


def press(page, key, said):
    page.keyboard.press(key)
    page.wait_for_selector(f"#said:text-is('{said}')")
    page.evaluate("steps")


def test_a_hit_plays_on_a_phone(project, page):
    line = lines_of(project)["john-04"]
    first, last = line["words"][1:3]
    page.evaluate("window.speed = 0.5")
    find(page, f"{first['word']} {last['word']}", "john-04")
    heard = page.evaluate("nextPlayed()")
    assert (heard["offset"], heard["duration"]) == pytest.approx(
        (first["start"], last["end"] - first["start"]), abs=0.001
    )
    assert page.locator(".phones div").count() == sum(len(w["phones"]) for w in line["words"])
    assert page.evaluate(OVERFLOW) == 0


def test_the_page_needs_its_token_and_passes_it_on(browser, address, page):
    with page.expect_download() as download:
        page.get_by_text("Save as clips").click()
    assert "hits.tsv" in zipfile.ZipFile(download.value.path()).namelist()
    with browser.new_page() as stranger:
        stranger.goto(address.partition("?")[0])
        stranger.wait_for_selector("#error:has-text('with its token')")
        assert stranger.locator("#rows > *").count() == 0


def test_typing_goes_on_after_a_click_on_a_word(project, page):
    page.keyboard.press("r")
    page.get_by_label("Transcript").fill("an")
    page.locator(".transcript .word").first.click()
    page.keyboard.type("d")
    assert page.get_by_label("Transcript").input_value() == "and"
    assert read_decisions(project.results) == []


def test_what_is_typed_outlasts_a_look_at_another_row_until_it_is_cancelled(page):
    editor, rows = page.get_by_label("Transcript"), page.locator("#rows > *")

    def opened():
        page.keyboard.press("r")
        page.evaluate("steps")
        return editor.input_value()

    written = opened()
    editor.fill("half done")
    for number in (1, 0):
        rows.nth(number).click()
    assert opened() == "half done"
    page.keyboard.press("Escape")
    assert opened() == written


def test_decisions_made_by_keyboard_last_through_a_rebuild(browser, project, page):
    if browser.browser_type.name == "firefox":
        pytest.skip("it changes the build, so it runs once, and last")
    before, corpus = lines_of(project), contents(project.folder / "audio")
    segments = [line for line in before.values() if line["utterance"] == "long"]
    (unspoken,) = [line for line in segments if "jellyfish" in line["text"]]
    spoken = " ".join(word for word in unspoken["text"].split() if word not in UNSPOKEN.split())
    right = (ROOT / "demo/speech/john/john-02.txt").read_text().strip()
    assert before["john-01"]["suspect"] and before["john-02"]["suspect"]
    assert WRONG in page.locator("#rows").inner_text()

    for name, key, kind in [
        ("john-01", "k", "keep"),
        ("john-03", "d", "drop"),
        ("john-04", "d", "drop"),
    ]:
        find(page, name, name)
        press(page, key, f"Saved: {kind} {name}")
    press(page, "u", "Undone: drop john-04")
    find(page, segments[-1]["id"], segments[-1]["id"])
    press(page, "d", f"Saved: drop {segments[-1]['id']}")
    for name, text in [("john-02", right), (unspoken["id"], spoken)]:
        find(page, name, name)
        page.keyboard.press("r")
        page.get_by_label("Transcript").fill(text)
        press(page, "Enter", f"Saved: retype {name}")
    assert len(read_decisions(project.results)) == 5

    assert build(project)["train_aligner"] == 1

    after, folder = lines_of(project), project.results / "speech/c"
    assert not after["john-01"]["suspect"] and after["john-01"]["score"] < 0.5
    assert (after["john-02"]["text"], after["john-02"]["suspect"]) == (right, False)
    assert {"john-03", "john-04"} & after.keys() == {"john-04"}
    said = " ".join(line["text"] for line in after.values())
    assert "jellyfish" not in said and segments[-1]["text"][-30:] not in said
    assert segments[0]["text"] in said
    whole, *parts = read_rejections(folder / "rejected.tsv")
    assert (whole.id, whole.reason) == ("john-03", DROPPED)
    assert parts[-1].id.startswith("long+") and parts[-1].detail.endswith(
        segments[-1]["text"][-30:]
    )
    for file in ("ali.scp", "kaldi/text", "nemo.jsonl"):
        assert re.search("john-01|john-03", (folder / file).read_text())[0] == "john-01"
        assert "john-03" not in (folder / file).read_text()
    applied = {"keep": 1, "drop": 2, "retype": 2}
    assert read_json(folder / "summary.json")["decisions"] == {
        "applied": applied,
        "not_applied": [],
    }
    assert contents(project.folder / "audio") == corpus

    page.reload()
    find(page, parts[-1].id, parts[-1].id)
    assert page.locator("#history .decision").all_inner_texts() == ["drop"]
    press(page, "k", f"Saved: keep {parts[-1].id}")
    assert "align" in build(project)  # Its words are looked for in the audio again.
    assert parts[-1].id in lines_of(project)

    page.reload()
    find(page, "john-04", "john-04")
    press(page, "k", "Saved: keep john-04")
    assert "align" not in build(project)

"""The page in headless Chromium. `visit` also checks for console errors and network requests."""

import json

import pytest

from corpusmill.records import Rejection
from corpusmill.speech.export.pieces import TimedWord
from tests.report.reporting import noise, piece, report

HOSTILE = [
    "<script>alert(1)</script>",
    '"><img/src=x/onerror=alert(2)>',
    "</button></figure><!--",
    "{{7*7}}&amp;`code`",
    "$\\frac{1}$",
]


def played(figure) -> list[list[float]]:
    """The stretches of an excerpt's audio that the browser has played, once it has stopped."""
    audio = figure.locator("audio").element_handle()
    figure.page.wait_for_function("audio => audio.played.length && audio.paused", arg=audio)
    return audio.evaluate(
        "({played: p}) => Array.from({length: p.length}, (_, i) => [p.start(i), p.end(i)])"
    )


@pytest.fixture(scope="module")
def page(built, visit):
    return visit(built.results / "report.html", width=340)


@pytest.mark.parametrize(("excerpt", "place"), [(2, ".transcript"), (3, ".tier")])
def test_clicking_a_word_plays_that_word(built, page, excerpt, place):
    figure = page.locator(".excerpt").nth(excerpt)
    lines = map(json.loads, (built.results / "speech/talks/words.jsonl").read_bytes().splitlines())
    words = next(u["words"] for u in lines if u["id"] == figure.locator(".name").inner_text())
    number = 1  # Early, so that even a busy machine stops before the clip ends.
    button = figure.locator(f"{place} .word").nth(number)
    assert button.inner_text() == words[number]["word"]

    button.click()

    ((start, end),) = played(figure)
    assert start == pytest.approx(words[number]["start"], abs=0.002)
    assert end >= words[number]["end"] - 0.002
    assert not figure.locator("audio").evaluate("audio => audio.ended")


def test_one_excerpt_plays_at_a_time(page):
    page.locator(".play").nth(0).click()
    page.locator(".play").nth(1).press("Enter")
    playing = page.evaluate("[...document.querySelectorAll('audio')].map(audio => !audio.paused)")
    page.locator(".play").nth(1).press("Enter")
    assert playing[:3] == [False, True, False]


def test_it_fits_a_phone_in_light_and_dark(page):
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    assert page.locator("h2").first.inner_text() == "What needs attention"
    label = page.locator("svg text").first
    assert label.bounding_box()["height"] >= 10
    colours = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.add(label.evaluate("text => getComputedStyle(text).fill"))
        colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 4


def test_transcripts_and_ids_stay_text(tmp_path, visit):
    source, name = noise(tmp_path / "a.wav", 3), "<img src=x onerror=alert(3)>"
    text = " ".join(HOSTILE)
    hostile = piece("a", source, text, source_id=HOSTILE[0], speaker=HOSTILE[1], suspect=True)
    path, _ = report(tmp_path, {name: [[hostile]]}, [Rejection(*HOSTILE[:2], "x", HOSTILE[2])])

    page = visit(path, width=340)

    assert page.locator("h1").inner_text() == name
    assert page.locator(".transcript .word").all_inner_texts() == HOSTILE
    assert page.locator(".excerpt bdi").all_inner_texts() == HOSTILE[:2]
    assert page.locator(".reasons bdi").all_text_contents() == [HOSTILE[n] for n in (0, 2, 1)]
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 1)
    assert page.evaluate("document.documentElement.scrollWidth") == 340


@pytest.fixture(scope="module")
def scripts(tmp_path_factory, visit):
    """An excerpt in Arabic, and one whose only word is a long clause of Chinese."""
    folder = tmp_path_factory.mktemp("scripts")
    source = noise(folder / "a.wav", 8)
    arabic = piece("a", source, "ذهب الولد إلى المدرسة", 0.5)
    clause = piece("b", source, words=[TimedWord("天下大事", 0, 8, 0.9, False)], duration_s=8)
    page = visit(report(folder, {"c": [[arabic, clause]]})[0], width=340)
    return page.locator(".excerpt").all()


def test_a_right_to_left_transcript_runs_leftwards_and_its_time_rightwards(scripts):
    def lefts(place):
        return [word.bounding_box()["x"] for word in scripts[0].locator(f"{place} .word").all()]

    assert len(lefts(".tier")) == 4
    assert lefts(".tier") == sorted(lefts(".tier"))
    assert lefts(".transcript") == sorted(lefts(".transcript"), reverse=True)


def test_a_word_wider_than_the_screen_keeps_its_label_in_view(scripts):
    label = scripts[1].locator(".tier span").bounding_box()
    assert 0 < label["x"] < label["x"] + label["width"] < 340

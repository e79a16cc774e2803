"""The page in Chromium and Firefox. `visit` also checks for console errors and network requests."""

import json
import re

import pytest

from corpusmill.files import write_json
from corpusmill.records import Rejection
from corpusmill.report.figures.text import MorphemeSample
from corpusmill.report.rendering import _templates
from corpusmill.report.samples.morphemes import GlossedMorpheme, GlossedWord
from corpusmill.speech.evaluate.error_rates import Comparison, error_rates
from corpusmill.speech.recogniser.header import SCORES
from corpusmill.speech.segments.pieces import TimedPhone, TimedWord
from tests.report.reporting import (
    OVERFLOW,
    TAGGED,
    TAGGED_FROM_THE_LEFT,
    ascii_from_the_left,
    noise,
    piece,
    report,
)

HOSTILE = [
    "<script>alert(1)</script>",
    '"><img/src=x/onerror=alert(2)>',
    "</button></figure><!--",
    "{{7*7}}&amp;`code`",
    "$\\frac{1}$",
]
MIXED = ["[noise]", "OK", "إلى", "New", "York", "City", "غدا"]
MIXED_FROM_THE_LEFT = ["غدا", "New", "York", "City", "إلى", "OK", "[noise]"]


@pytest.fixture(scope="module")
def page(built, visit):
    return visit(built.results / "report.html", width=340)


def test_every_word_of_every_excerpt_plays_from_its_start_to_its_end(built, page):
    lines = map(json.loads, (built.results / "speech/talks/words.jsonl").read_bytes().splitlines())
    words = {line["id"]: line["words"] for line in lines}
    page.evaluate("window.speed = 16")
    page.locator("h1").click()  # A browser plays nothing before the first gesture.
    click_each = """async (parts) => {
        const heard = [];
        for (const part of parts) heard.push((part.click(), await nextPlayed()));
        return heard;
    }"""
    figures = page.locator(".excerpt").all()
    assert len(figures) == 8
    for number, figure in enumerate(figures):
        place = ".tier" if number == 3 else ".transcript"
        heard = figure.locator(f"{place} .word").evaluate_all(click_each)
        edges = [s for one in heard for s in (one["offset"], one["offset"] + one["duration"])]
        timed = words[figure.locator(".name").inner_text()]
        assert edges == pytest.approx(
            [w[edge] for w in timed for edge in ("start", "end")], abs=1e-3
        )
        assert min(one["peak"] for one in heard) > 0.01
    assert page.locator(".playing").count() == 0


def test_a_words_times_show_without_a_pointer(page):
    figure = page.locator(".excerpt").first
    word, _, start, end, score = figure.locator("tbody tr").first.locator("> *").all_text_contents()
    figure.locator(".transcript .word").first.focus()
    said = figure.locator("output").text_content()
    assert said == f"{word}\u200e: {start} to {end} s, score {score}"


def test_one_excerpt_plays_at_a_time_and_each_button_has_its_name(page):
    page.evaluate("window.speed = 0.1")
    names = page.locator(".excerpt .name").all_inner_texts()
    first, second = (page.get_by_role("button", name=f"Play {n}", exact=True) for n in names[:2])
    first.click()
    second.press("Enter")
    assert page.locator(".playing .name").all_inner_texts() == [names[1]]
    second.press("Enter")
    assert page.locator(".playing").count() == 0


def test_a_transcript_is_copied_and_found_as_a_line_of_text(page):
    transcript = page.locator(".transcript").first
    words = transcript.locator(".word").all_inner_texts()
    copied = transcript.evaluate("p => (getSelection().selectAllChildren(p), `${getSelection()}`)")
    assert copied.strip() == " ".join(words)
    page.evaluate("getSelection().empty()")
    assert page.evaluate("phrase => window.find(phrase)", " ".join(words[1:4]))


def test_a_screen_reader_is_told_which_words_are_masked(page):
    item = page.locator("#mlm .passage").first
    assert item.aria_snapshot().count("(masked)") == item.locator(".masked").count() > 0
    assert "▁" not in page.locator("main").inner_text()


def test_it_fits_a_phone(page):
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate(OVERFLOW) == 0
    is_cut_off = "parts => parts.filter(part => part.scrollWidth > part.clientWidth).length"
    assert page.locator("nav div, .table, .excerpt").evaluate_all(is_cut_off) == 0
    assert page.locator("h2").first.inner_text() == "What needs attention"
    label = page.locator("svg text").first
    assert label.bounding_box()["height"] >= 10


def test_it_follows_the_dark_setting(browser, page):
    if browser.browser_type.name == "firefox":
        pytest.skip("Firefox cannot be told to change its colour scheme")
    label, colours = page.locator("svg text").first, set()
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
    assert page.locator("figcaption bdi").all_inner_texts() == HOSTILE[:2]
    assert page.locator(".reasons li > *").all_text_contents()[2:] == [
        HOSTILE[n] for n in (0, 2, 1)
    ]
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 1)
    assert page.evaluate(OVERFLOW) == 0


@pytest.fixture(scope="module")
def scripts(tmp_path_factory, visit):
    """Excerpts in Arabic, in Arabic with Latin words, and of one long clause of Chinese."""
    folder = tmp_path_factory.mktemp("scripts")
    source = noise(folder / "a.wav", 8)
    arabic = piece("a", source, "ذهب الولد إلى المدرسة", 0.5)
    mixed = piece("m", source, " ".join(MIXED), 0.6)
    clause = piece("b", source, words=[TimedWord("天下大事", 0, 8, 0.9, False)], duration_s=8)
    page = visit(report(folder, {"c": [[arabic, mixed, clause]]})[0], width=340)
    return page.locator(".excerpt").all()


def test_a_right_to_left_transcript_runs_leftwards_and_its_time_rightwards(scripts):
    def lefts(place):
        return [word.bounding_box()["x"] for word in scripts[0].locator(f"{place} .word").all()]

    assert len(lefts(".tier")) == 4
    assert lefts(".tier") == sorted(lefts(".tier"))
    assert lefts(".transcript") == sorted(lefts(".transcript"), reverse=True)


def from_the_left(words):
    return [word.inner_text() for word in sorted(words.all(), key=lambda w: w.bounding_box()["x"])]


def test_mixed_directions_stand_in_reading_order(scripts):
    scripts[1].page.set_viewport_size({"width": 900, "height": 800})
    shown = from_the_left(scripts[1].locator(".transcript .word"))
    scripts[1].page.set_viewport_size({"width": 340, "height": 800})
    assert shown == MIXED_FROM_THE_LEFT


def passage_page(folder, visit, stems, masked=()):
    words = [
        GlossedWord("I#1", [GlossedMorpheme(stem, True)], "masked" * (number in masked))
        for number, stem in enumerate(stems)
    ]
    template = """{% import "parts.html" as parts %}<!doctype html><meta charset="utf-8">
    <style>{% include "style.css" %}</style>{{ parts.passage(shown, true) }}"""
    html = (
        _templates().from_string(template).render(shown=MorphemeSample(0, words, len(words), True))
    )
    (folder / "page.html").write_text(html, encoding="utf-8")
    return visit(folder / "page.html", width=900)


def test_mixed_directions_in_analyses_and_items(tmp_path, visit):
    page = passage_page(tmp_path, visit, ["T:▁O", "T:K", *(f"I:{word}" for word in MIXED[2:])])
    assert from_the_left(page.locator(".token")) == MIXED_FROM_THE_LEFT[:-1]


def test_tags_keep_their_order_and_their_brackets_in_right_to_left_text(tmp_path, visit):
    path, _ = report(tmp_path, {"c": [[piece("a", noise(tmp_path / "a.wav", 4), TAGGED)]]})
    assert ascii_from_the_left(visit(path, 900).locator(".transcript")) == TAGGED_FROM_THE_LEFT
    page = passage_page(tmp_path, visit, [f"I:{one}" for one in re.findall(r"\w+|\S", TAGGED)])
    assert ascii_from_the_left(page.locator(".passage")) == TAGGED_FROM_THE_LEFT


def test_no_box_of_a_sample_is_empty_or_cuts_a_mark_from_its_letter(tmp_path, visit):
    stems = ["T:▁", "T:ว", "T:\u0e31น", "T:น", "T:\u0e35\u0e49", "I:▁a", "I:\u200b", "T:▁", "T:b"]
    page = passage_page(tmp_path, visit, stems, masked=(0, 2, 3))
    shown = ["␣", "ว", "◌\u0e31น", "น", "◌\u0e35\u0e49", "a", "U+200B", "", "b"]
    assert page.locator(".position b").all_text_contents() == shown


@pytest.fixture(scope="module")
def labelled(tmp_path_factory, visit):
    """A label, a note, and a word whose second phone lasts 20 ms."""
    folder = tmp_path_factory.mktemp("labelled")
    phones = TimedPhone("h", 1, 1.1), TimedPhone("i", 1.1, 1.12), TimedPhone("m", 1.12, 1.5)
    words = [
        TimedWord("ANN:", 1, 1, 0, True, role="label"),
        TimedWord("him", 1, 1.5, 0.9, False, phones),
        TimedWord("[laughs]", 1.5, 2, 0, True, role="note"),
    ]
    one = piece("a", noise(folder / "a.wav", 3), words=words, start_s=0.5, duration_s=2)
    return visit(report(folder, {"c": [[one]]})[0], width=900)


def test_labels_and_notes_are_no_failed_timings(labelled):
    assert labelled.locator(".notices li").all_inner_texts()[0].startswith("Fine")
    assert labelled.locator(".excerpt :is(.guessed, .poor)").count() == 0
    assert labelled.locator(".transcript .unspoken").all_inner_texts() == ["ANN:", "[laughs]"]


def test_a_short_phone_is_reached_by_keyboard_and_plays_alone(labelled):
    labelled.locator(".play").focus()
    for key in ("Tab", "Tab", "Tab"):  # Firefox stops at what scrolls, too.
        if not labelled.locator(".phones :focus").count():
            labelled.keyboard.press(key)
    for key in ("ArrowRight", "Enter"):
        labelled.keyboard.press(key)
    heard = labelled.evaluate("nextPlayed()")
    assert (heard["offset"], heard["duration"]) == pytest.approx((0.6, 0.02))
    assert labelled.locator("output").text_content() == "i\u200e: 1.10 to 1.12 s"


def test_the_recognisers_examples_can_be_heard(tmp_path, visit):
    rates = error_rates([Comparison("a", "ann", "one two three", "one too", "c")])
    write_json(tmp_path / SCORES, {"hours": 1, "doubt": "", "dev": rates})
    one = piece("a", noise(tmp_path / "a.wav", 2), "one two three")
    page = visit(report(tmp_path, {"c": [[one]]}, recogniser=tmp_path)[0], 340)
    page.wait_for_function("(a => a.readyState || a.error)(document.querySelector('audio'))")
    assert page.locator("audio").evaluate("audio => audio.duration") == pytest.approx(1.5, abs=0.01)
    assert page.evaluate(OVERFLOW) == 0


def test_suspects_are_summed_up_by_recording(tmp_path, visit):
    source, whole = noise(tmp_path / "a.wav", 1), {"fills_file": True, "suspect": True}
    swapped = [
        piece(f"{name}+{n}", source, source_id=name, utterance=name, **whole)
        for name, segments in (("monday", 20), ("tuesday", 25))
        for n in range(segments)
    ]
    path, _ = report(tmp_path, {"c": [swapped, [piece("short", source, **whole)]]})
    page = visit(path, 340)
    assert page.locator(".notices a").inner_text().endswith("46 segments, of 3 recordings.")
    assert page.locator(".chips bdi").all_inner_texts() == [
        "tuesday (25 of 25)",
        "monday (20 of 20)",
        "short",
    ]
    assert page.locator(".excerpt .name").all_inner_texts()[:3] == [
        "monday+0",
        "tuesday+0",
        "short",
    ]


def test_a_word_wider_than_the_screen_keeps_its_label_in_view(scripts):
    label = scripts[2].locator(".tier span").bounding_box()
    assert 0 < label["x"] < label["x"] + label["width"] < 340

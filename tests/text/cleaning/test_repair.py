import time

import pytest

from corpusmill.config.text.cleaning import CleanSettings
from corpusmill.corpora.text.markup import join_open_markup
from corpusmill.corpora.text.repair import Repairer
from corpusmill.text.cleaning.junk import is_junk


def repaired(text):
    lines = Repairer(CleanSettings()).repair(text).split("\n")
    return "|".join(" ".join(line.split()) for line in lines if line.strip())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("nâ€™abandi", "n’abandi"),
        ("Ha ÅŸunu bileydin, deÄŸil", "Ha şunu bileydin, değil"),
        ("caf&Atilde;&copy; noir", "café noir"),
        ("a&amp;nbsp;b &#351;u &#x15F;u&nbspc", "a b şu şu c"),
        ('<p class="a>b">One <b>tw</b>o.</p><P>Three<br/>four', "One two.|Three|four"),
        ("&lt;p&gt;One&lt;/p&gt;", "One"),
        ("a<script>if (a<b) {x()}</script>b<!-- c -->d<!DOCTYPE html>", "a|b|d"),
        ("[url=http://a.b]One[/url] [[x|two]] **three** [four](/a)", "One two three four"),
        ("See https://a.rw/b?c=1&d=2, or www.a.rw.", "See [URL], or [URL]."),
        ("Ask a.b+c@mail.gov.rw.", "Ask [EMAIL]."),
    ],
)
def test_web_text_is_repaired(text, expected):
    assert repaired(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "If x <y and z> w, or 3 < 4 > 2, then R&D; at AT&T &copy=1.",
        "NÃO É ASSIM, IRMÃ…",
        "Är det ”PÅ” eller av? Åsa och Änglar",
        "He said [sic] that [i] is a vowel @home, awww.",
    ],
)
def test_clean_text_stays(text):
    assert repaired(text) == text


def test_markup_over_several_lines_is_joined_unless_it_never_ends():
    lines = ["a <script>", "", "x</SCRIPT> b", '<a id="c"', "class=d>e", "<!-- f", "g"]
    joined = [repaired(line) for _, line in join_open_markup(enumerate(lines))]
    assert joined == ["a|b", "e", "<!-- f", "g"]


@pytest.mark.parametrize(
    "unit",
    ["<script>", "<!--", "<a b", '<a b="', "[[a|", "a@", "a", "**a", "[a](", "www.", "[b ", "<p "],
)
def test_time_follows_length(unit):
    started = time.process_time()
    repaired(unit * 30_000 + "[/ @")
    is_junk(unit * 10_000)
    assert time.process_time() - started < 1


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Home | News | Contact us", True),
        ("var total = count(items) + offset;", True),
        ("12.50 13.75 44 %", True),
        ("buy buy buy buy buy buy buy now", True),
        ("Umwana w\ufffdumuhungu", True),
        ("[URL]", True),
        ("Read [URL] first.", False),
        ("In 1994, 12% left.", False),
        ("यह एक वाक्य है | यह दूसरा वाक्य भी है | और यह तीसरा वाक्य है |", False),
        ("这是一个很好的例子，我们在2020年看到了。", False),
        ("Muvaffakiyetsizleştiricileştiriveremeyebileceklerimizdenmişsinizcesine", False),
    ],
)
def test_junk(sentence, expected):
    assert is_junk(sentence) == expected

"""Numbers and replacements: their readings, and the one that reaches the training text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from unicode_rbnf import RbnfEngine

from corpusmill.config.speech.datasets import NormalizeSettings
from corpusmill.corpora.cleaning import clean
from corpusmill.speech.align.hmm.spelling.speller import Speller
from corpusmill.speech.align.hmm.spelling.transcript import read_script
from corpusmill.speech.transcripts.normalization import choices_in
from corpusmill.speech.transcripts.numbers import number_speller
from tests.speech.datasets.reading import metadata_of
from tests.speech.export.exporting import lines_of
from tests.workflow.corpus import DEMO, add_utterance, small_project


def terms_of(text, language="en", replace=()):
    choices = choices_in(text, replace, number_speller(language))
    return read_script(text, Speller(), choices=choices).presumed().terms


def trained_on(text, language="en", replace=()):
    terms = terms_of(text, language, replace)
    said = "".join(" " * (not term.continues) + term.said for term in terms)
    spelled = tuple(pair for term in terms for pair in term.spelled)
    return clean(said, NormalizeSettings(numbers="spell", replace=replace), spelled)


@pytest.mark.parametrize(
    ("language", "written", "offered"),
    [
        ("en", "1665", "sixteen sixty-five|one thousand six hundred and sixty-five"),
        ("en", "1803", "eighteen oh-three|eighteen hundred and three"),
        ("en", "120,000", "a hundred and twenty thousand"),
        ("en", "3", "three|third|the third"),
        ("en", "$4.50", "four dollars and fifty cents|four dollars fifty"),
        ("en", "10:05", "ten oh five"),
        ("en", "5h", "five h"),
        ("en-GB", "VIII", "the eighth|eight|VIII"),
        ("de", "3. Mai", "dritten|dritte|drei."),
        ("de-AT", "1.000,5", "eintausend Komma fünf"),
        ("fr", "21", "vingt-et-un|vingt-et-une"),
        ("fr-BE", "70", "septante"),
        ("fr", "2,25", "deux virgule vingt-cinq"),
        ("es", "2ª", "segunda"),
        ("ru", "5-го", "пятого"),
        ("ru", "5 €", "пять евро|пяти евро"),
        ("pl", "3,05", "trzy przecinek zero pięć"),
        ("tr", "%5", "yüzde beş"),
        ("nb", "7", "sju"),
        ("zh", "1905年", "一九〇五"),
        ("ar", "٣", "ثلاثة"),
    ],
)
def test_the_audio_is_offered_these_readings(language, written, offered):
    (number,) = number_speller(language).find(written)
    assert set(offered.split("|")) <= number.readings.keys()


@pytest.mark.parametrize(
    ("written", "trained"),
    [
        ("In 1665. The 21st, 1990s", "In sixteen sixty-five. The twenty-first, nineteen nineties"),
        (
            "£6,000 or $5 million, 15%",
            "six thousand pounds or five million dollars, fifteen percent",
        ),
        ("on Feb. 3 in Sept. Then", "on February three in September. Then"),
        ("B2 or 2, 1/2 or 1 or 2", "B2 or two, 1/2 or one or two"),
        ("15 000 at −5", "fifteen thousand at minus five"),
        ("Speaker 1: <font size=3>4</font> [5] (6)", "four six"),
    ],
)
def test_the_usual_reading(written, trained):
    assert trained_on(written) == trained


def test_the_aligner_hears_replacements_and_then_numbers_word_by_word():
    replace = (r"Mr\.", "Mister"), (r"(\d+)-(\d+)", r"\1 to \2"), ("um ", ""), ("é", "ay")
    text = "Mr. Lee um paid 10-15 000 cafe\u0301"
    heard = ["Mister", "Lee", "um", "paid", "ten to", "fifteen thousand", "cafay"]
    assert [term.spoken for term in terms_of(text, replace=replace)] == heard
    assert trained_on(text, replace=replace) == "Mister Lee paid ten to fifteen thousand cafay"


def test_a_replacement_that_changes_no_sound_changes_no_alignment():
    assert not choices_in("Well-known [noise]!", [("-", " "), ("W", "w"), (r"\[.*\]", "<n>")], None)


@pytest.mark.parametrize("language", RbnfEngine.get_supported_languages())
def test_every_language_leaves_no_digit(language):
    text = "0 7 1905. 3.05 10:30 $4.50 15% 123456789012345 1234567890123456789"
    assert not any(map(str.isdecimal, trained_on(text, language)))


@settings(deadline=None, derandomize=True)
@given(st.text("019 .,:$%-stXI[]年", min_size=1, max_size=20).filter(str.strip))
def test_any_text_keeps_its_words(text):
    terms = terms_of(text, replace=[("s+", " 1 "), ("t.?", ""), ("^", "9")])
    assert "".join(term.written for term in terms) == text.replace(" ", "")


@pytest.fixture
def project(tmp_path):
    project = small_project(tmp_path, text=False)
    written = {
        "cori-15": "6 brown ducks swam across the p.",
        "john-18": "The library opens at 9 and closes at 5.",
    }
    for name, text in written.items():
        add_utterance(tmp_path, DEMO / f"speech/{name[:4]}/{name}.opus")
        (tmp_path / f"audio/{name[:4]}/{name}.txt").write_text(text)
    project.settings["speech"] |= {
        "normalize": {"numbers": "spell", "replace": [[r"\bp\.", "pond."]]},
        "export": {"formats": ["ljspeech"]},
    }
    return project


def test_a_build_trains_on_spelled_numbers_and_times_the_written_words(project):
    project.settings["speech"]["corpora"]["talk"]["language"] = "en-US"
    project.build("words", "datasets", "tokenizers")
    rows = {id: texts for id, *texts in metadata_of(project)}
    assert rows["cori-15"] == [
        "6 brown ducks swam across the p.",
        "six brown ducks swam across the pond.",
    ]
    assert rows["john-18"][1] == "The library opens at nine and closes at five."
    words = timings_of(project)["cori-15"]["words"]
    assert (words[0]["word"], words[0]["spelled"], words[0]["guessed"]) == ("6", "six", False)
    assert [phone["phone"] for phone in words[-1]["phones"]] == [*"pond"]
    [letters] = project.results.glob("tokenizers/**/tokens.txt")
    symbols = {line.split()[0] for line in letters.read_text().splitlines()}
    assert "x" in symbols and not symbols & {*"569"}


@pytest.mark.parametrize(
    ("language", "warning"), [("yo", "no rules to spell numbers in `yo`"), (None, "no `language`")]
)
def test_a_corpus_whose_numbers_cannot_be_spelled_is_named(project, language, warning):
    project.settings["speech"]["corpora"]["talk"]["language"] = language
    assert warning in project.snakemake("-n", "datasets").stderr


def timings_of(project):
    return {line["id"]: line for line in lines_of(project.results / "speech/talk/words.jsonl")}

import sys

import pytest

from corpusmill.config.text.analyzer import AnalyzerSettings
from corpusmill.errors import UserError
from corpusmill.formats.rejections import read_rejections
from corpusmill.formats.text.analyses import Analyses
from corpusmill.morphology import Analysis, Analyzer
from corpusmill.records import TextShard
from corpusmill.text.morphology.analyse import analyse_text


@pytest.fixture
def analyse(tmp_path, monkeypatch):
    """Analyse two lines with a class `Mine` that has this body."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)

    def run(body, name="Mine"):
        source = f"from corpusmill.morphology import *\nclass Mine(Analyzer):\n  {body}\n"
        (tmp_path / "mine.py").write_text(source)
        shard = TextShard("0", "transcripts", lines=("Rose rose", "Skip"))
        analyse_text(shard, tmp_path / "out", import_path=tmp_path / f"mine:{name}")
        return tmp_path / "out"

    yield run
    sys.modules.pop("mine", None)


def test_each_word_type_is_asked_for_once():
    asked = []

    class Mine(Analyzer):
        def analyse_words(self, words):
            asked.extend(words)
            return (Analysis("W", (f"W:{word}",)) for word in words)

    analyzer = Mine()
    assert len(analyzer.analyse("The cat, the dog")) == 5
    assert analyzer.analyse("THE end")[0].stems == ("W:the",)
    assert asked == ["the", "cat", ",", "dog", "end"]


def test_a_contextual_analyzer_sees_case_and_may_reject_a_sentence(analyse):
    output = analyse(
        "def analyse_sentences(self, sentences): return "
        "[[Analysis('W', ('W:' + w,)) for w in s.split() if w != 'Skip'] for s in sentences]"
    )
    assert Analyses.load(output).names["stems"] == ["W:Rose", "W:rose"]
    (rejection,) = read_rejections(output / "rejected.tsv")
    assert (rejection.reason, rejection.detail) == ("no_analysis", "Skip")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("pass", "must define"),
        ("def analyse_words(self, words): return []", "0 analyses for 2 words"),
        ("def analyse_sentences(self, sentences): return []", "0 results for 2 sentences"),
        ("def analyse_words(self, words): return words", "gave 'rose'"),
        ("def analyse_words(self, ws): return [Analysis('W', 'W:a') for w in ws]", "tuples of"),
        ("def analyse_words(self, ws): return [Analysis('W', (w,)) for w in ws]", "GROUP:text"),
        ("import not_installed_anywhere", "Cannot import.*not_installed_anywhere"),
    ],
)
def test_mistakes_are_explained(analyse, body, message):
    with pytest.raises(UserError, match=message):
        analyse(body)


def test_a_wrong_name_is_explained(analyse):
    with pytest.raises(UserError, match=r"mine\.py has no subclass.*'Yours'"):
        analyse("pass", name="Yours")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"import_path": "mine.py:Mine"}, "module:name"),
        ({"import_path": "mine.Mine"}, "module:name"),
        ({"import_path": "mine:Mine", "model": "saved"}, "not both"),
        ({"reads": ["a.tsv"]}, "set `import_path` too"),
    ],
)
def test_unusable_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        AnalyzerSettings(**settings)

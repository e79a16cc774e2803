"""`corpusmill evaluate`."""

import json

import pytest
from praatio.data_classes.interval_tier import IntervalTier
from praatio.data_classes.textgrid import Textgrid

from corpusmill.errors import UserError
from corpusmill.speech.evaluate.reading import read_timings
from corpusmill.speech.evaluate.scoring import Span, TimedFile, score_timings
from tests.support import run

CTM = """;; two files
ann-1 1 0.10 0.30 Hello,
ann-1 1 0.50 0.40 WORLD 0.9
ann-1 1 1.00 0.10 um

cy-1 1 0.00 1.00 alone
"""
TRUE = [(0, 0.11, "sil"), (0.11, 0.425, "hello"), (0.44, 0.7, "world"), (1.5, 2, "again")]


def save_textgrid(path, **tiers):
    grid = Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(IntervalTier(name, intervals, 0, 3))
    path.parent.mkdir(exist_ok=True, parents=True)
    grid.save(str(path), "short_textgrid", includeBlankSpaces=True)
    return path


def one_word(name, start_s=0.0):
    return TimedFile(name, [Span("a", start_s, 1.0)])


@pytest.fixture
def files(tmp_path):
    (tmp_path / "found.ctm").write_text(CTM)
    save_textgrid(tmp_path / "gold/ann/1.TextGrid", phones=[(0, 1, "h")], Words=TRUE)
    save_textgrid(tmp_path / "gold/bob/1.TextGrid", only=TRUE)
    return tmp_path / "found.ctm", tmp_path / "gold"


def test_scores_and_accounts_for_every_word_and_file(files):
    # The four boundaries are 10, 25, 60 and 200 ms out.
    assert json.loads(run("corpusmill", "evaluate", *files, "--json").stdout) == {
        "mean_ms": 73.75,
        "median_ms": 42.5,
        "within_25_ms": 0.5,
        "within_50_ms": 0.5,
        "within_100_ms": 0.75,
        "matched_words": 2,
        "missing_words": 1,
        "extra_words": 1,
        "missing_files": ["bob/1"],
        "extra_files": ["cy-1"],
        "file_mean_ms": {"ann/1": 73.75},
    }
    text = " ".join(run("corpusmill", "evaluate", *files).stdout.split())
    assert "Mean boundary error 73.8 ms" in text
    assert "only in the reference 1 (bob/1)" in text


@pytest.mark.parametrize("timings", ["", "words.jsonl", "words.ctm", "textgrids"])
def test_our_own_outputs_agree(exported, timings):
    result = score_timings(read_timings(exported), read_timings(exported / timings))
    assert (result.mean_ms, result.matched) == (0, 17)
    assert (result.missing_words, result.extra_words) == (0, 0)
    assert result.missing_files == result.extra_files == []


def test_a_namesake_in_another_folder_is_no_partner():
    timings = [one_word("/data/ann/2"), one_word("/data/bob/1", 0.5)]
    result = score_timings(timings, [one_word("ann/1"), one_word("ann/2")])
    assert (result.mean_ms, result.missing_files) == (0, ["ann/1"])


def test_unrelated_trees_pair_by_unique_names():
    timings = [one_word("/data/ann/1"), one_word("/data/bob/1"), one_word("/data/bob/2", 0.5)]
    result = score_timings(timings, [one_word("checked/1"), one_word("checked/2")])
    assert (result.mean_ms, result.missing_files) == (250, ["checked/1"])


def test_speakers_who_overlap_are_compared_one_by_one():
    true = [Span("yes", 1.0, 2.0, "ann"), Span("no", 1.02, 2.0, "bob")]
    found = [Span("yes", 1.04, 2.0, "ann"), Span("no", 1.02, 2.0, "bob")]
    result = score_timings([TimedFile("a", found)], [TimedFile("a", true)])
    assert (result.matched, result.mean_ms) == (2, 10)


def test_a_tier_is_chosen_by_name_in_a_file_as_praat_saves_it(tmp_path):
    path = save_textgrid(tmp_path / "a.TextGrid", mots=[(1, 2, "été")], phrases=[(0, 3, "l'été")])
    path.write_text(path.read_text(encoding="utf-8"), encoding="utf-16", newline="\r\n")
    with pytest.raises(UserError, match=r"'mots', 'phrases'.*--tier"):
        read_timings(path)
    assert read_timings(path, "Mots")[0].spans == [Span("été", 1, 2)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ctm", b"ann-1 1 0,10 0,30 hello", r"a\.ctm:1: .* not a CTM line"),
        ("a.ctm", b"\nann-1 1 0.1 nan hello", r"a\.ctm:2"),
        ("a.ctm", b"ann-1 1 0.1 0.3 \xe9t\xe9", "not UTF-8"),
        ("a.ctm", b"dee 1 0.1 0.3 hello", "such as 'ann-1'.*such as 'dee'"),
        ("a.ctm", b"ann-1 1 0.1 0.3 goodbye", "no word in common"),
        ("a.ctm", b"", "which are empty"),
        ("a.jsonl", b'{"id": "a", "audio": "a.wav"}', r"a\.jsonl:1 .*words"),
        ("a.TextGrid", b"hello", r"Cannot read the TextGrid .*a\.TextGrid"),
        ("a.txt", b"hello", "has no timings"),
    ],
)
def test_a_bad_reference_is_named(files, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        score_timings(read_timings(files[0]), read_timings(tmp_path / name))

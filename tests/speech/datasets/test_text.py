"""The text that is trained on."""

import pytest

from corpusmill.config.speech.datasets import NormalizeSettings
from corpusmill.corpora.cleaning import clean
from corpusmill.records import TextShard
from corpusmill.speech.selection.said import said_in_text
from corpusmill.tokenizers.sample import read_samples, sample_text

REMOVE = {"punctuation": "remove"}


@pytest.mark.parametrize(
    ("settings", "written", "trained"),
    [
        ({}, "It’s “so”.", "It’s “so”."),
        (REMOVE, "“It’s well-known,” she said—'twice'.", "It's well known she said twice"),
        (REMOVE, "3.5% of 1,000, at 10:30.", "3.5% of 1,000 at 10:30"),
        (REMOVE, "¿Qué? 你好，世界。 नमस्ते।", "Qué 你好 世界 नमस्ते"),
        ({"case": "upper"}, "Straße e\u0301", "STRASSE É"),
        ({"case": "lower"}, "İzmir ΟΔΟΣ", "izmir οδος"),
        ({"replace": [[r"Mr\.", "Mister"]], "case": "upper", **REMOVE}, "Mr. B.", "MISTER B"),
        ({"replace": [[r"(?i)(\d+)KM", r"\1 km"], ["km", ""]]}, "a 5km walk", "a 5 walk"),
    ],
)
def test_normalising(settings, written, trained):
    assert clean(written, NormalizeSettings(**settings)) == trained


@pytest.mark.parametrize(
    ("notes", "said"), [("remove", "Yes I think so"), ("keep", "Yes [long laugh] I think so")]
)
def test_labels_and_markup_are_never_speech_and_notes_only_on_request(notes, said):
    written = "A: <i>Yes</i> [long laugh]\nB: (I think) so"
    assert said_in_text(written, NormalizeSettings(notes=notes)) == said


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("\u200fذهب \u202bالولد\u202c.", "ذهب الولد."),
        ("（佐々木）電車（でんしゃ）で【拍手】", "佐々木電車で"),
        ("on [your left", "on your left"),
        ("hand] if a < b", "hand if a < b"),
        ("♪ la *la* ♪", "la la"),
    ],
)
def test_no_mark_is_trained_on(written, said):
    assert said_in_text(written, NormalizeSettings()) == said


def test_tokenizers_learn_the_normalised_text(tmp_path):
    shard = TextShard("0", "transcripts", lines=("It’s a, b.",), split_sentences=False)
    cleaning = NormalizeSettings(replace=[("’s", " is")], case="upper", **REMOVE)
    sample_text(shard, 1, 0, None, tmp_path / "sample", cleaning)
    sample = read_samples([tmp_path / "sample"])
    assert set(sample.training.counts + sample.held_out.counts) == {"IT", "IS", "A", "B"}

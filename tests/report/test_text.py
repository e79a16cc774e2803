from dataclasses import replace

import numpy as np
import pytest

from corpusmill.files import read_json
from corpusmill.formats.text.analyses import gather_analyses
from corpusmill.formats.text.written import noting_written, repeated_share
from corpusmill.mlm import MlmDataset
from corpusmill.records import Analysis
from corpusmill.report.attention import notices
from corpusmill.report.figures.coverage import vocab_figures
from corpusmill.report.figures.summary import Figures
from corpusmill.report.figures.text import TextFigures, sample_sentences
from corpusmill.report.samples.morphemes import Sentences, item_words, text_of
from corpusmill.text.mlm.masking import AFFIXES_HIDDEN, MASKED, REPLACED
from corpusmill.text.mlm.reader import ItemReader, MlmIndex
from corpusmill.vocab import Vocabularies
from tests.support import ROOT, Project
from tests.text.mlm.support import stem_names

NOTHING = Figures([], {}, None, {}, {}, None, None, None, [])


def tokenizer(unknown_rate=0.0, vocab_size=500):
    stats = {"unknown_rate": unknown_rate, "vocab_size": vocab_size, "requested_vocab_size": 500}
    return {"tokenizers": {"bpe": stats}}


def items(fill, number):
    return {"mlm": {"splits": {"train": {"fill": fill, "items": number}}}}


def text(words, repeated_share):
    return {"text": {"c": TextFigures(1, 1, words, words, 0, [], repeated_share)}}


def test_coverage_of_new_text_counts_the_words_that_fall_to_subwords(tmp_path):
    corpora = {"pages": {"path": str(ROOT / "demo/text")}}
    project = Project(tmp_path, {"text": {"corpora": corpora, "mlm": {"held_out": 0.3}}})
    project.build("mlm", "report")
    measured = read_json(project.results / "summary.json")["vocab"]
    data = MlmDataset(project.results / "text/mlm", split="held_out")
    stems = [stem for item in stem_names(data) for stem in item if stem not in ("<CLS>", "<SEP>")]
    assert 1 - measured["held_out_coverage"] == pytest.approx(stems.count("<UNK>") / len(stems))
    cut = sum(stem.startswith("T:▁") for stem in stems) / measured["held_out_words"]
    unnamed = stems.count("<UNK>") / measured["held_out_words"]
    assert 0.1 < cut <= measured["held_out_subwords"] <= cut + unnamed

    estimated = vocab_figures({"frozen": False}, data.vocabularies, [], None)
    assert estimated["held_out_coverage"] == pytest.approx(measured["held_out_coverage"], abs=0.02)
    assert estimated["held_out_subwords"] == pytest.approx(measured["held_out_subwords"], abs=0.1)


def test_repeats_are_counted_across_shards(tmp_path):
    shards = {tmp_path / "1": ["a", "b", "a"], tmp_path / "2": [], tmp_path / "3": ["b", "c"]}
    for folder, sentences in shards.items():
        with noting_written(folder) as note:
            for sentence in sentences:
                note(sentence)
    assert repeated_share(shards) == 2 / 5
    assert repeated_share(shards, most=3) == 1 / 3
    assert repeated_share([tmp_path / "parsed"]) is None


def test_an_analysis_stands_beside_its_own_sentence(built):
    shards = list(built.results.glob("text/pages/shards/*/analyses"))
    passages = sample_sentences(shards, None)
    assert len(passages) == 4
    for passage in passages:
        spelled = "".join(text_of(word) for _, run in passage.runs for word in run)
        assert spelled == passage.written.lower().replace(" ", "")


def test_morphemes_stand_in_reading_order_without_their_groups():
    verb = Analysis("I#2", ("I:kor",), ("PRE:2:ba", "PRE:1:ra", "SUF:1:a"))
    noun = Analysis("NOUN", ("NOUN:12:30",), ("UD:Case:Acc",))
    colon = Analysis("PT", ("PT::",))
    sentence = Sentences(gather_analyses([[colon], [noun, verb, colon]]), None)[1]
    texts = [[morpheme.text for morpheme in word.morphemes] for word in sentence]
    assert texts == [["12:30", "Case=Acc"], ["ba", "ra", "kor", "a"], [":"]]
    assert [word.tag for word in sentence] == ["NOUN", "I#2", "PT"]


@pytest.mark.parametrize(("subwords", "shown"), [(40, 40), (900, 200)])
def test_a_clause_of_subwords_is_shown_whole_or_marked_as_cut(tmp_path, subwords, shown):
    clause = Analysis("I#1", tuple(f"T:{number}" for number in range(subwords)))
    gather_analyses([]).save(tmp_path / "rejected")
    gather_analyses([[clause]]).save(tmp_path / "kept")
    (passage,) = sample_sentences([tmp_path / "rejected", tmp_path / "kept"], None)
    assert (len(passage.words[0].morphemes), passage.is_whole) == (shown, shown == subwords)


def test_an_items_words_say_how_they_are_hidden(built):
    folder = built.results / "text/mlm"
    item = ItemReader(folder, MlmIndex.load(folder), "train", 0).unmasked(0, 0)
    actions = np.array([MASKED | AFFIXES_HIDDEN, REPLACED, 0])
    item.mask = item.mask._replace(positions=np.array([1, 2, 4]), actions=actions)
    words = item_words(item, Vocabularies.load(folder / "vocab"))
    assert [word.action for word in words[:5]] == ["", "masked", "replaced", "", "unchanged"]


@pytest.mark.parametrize(
    ("figures", "expected"),
    [
        (tokenizer(), None),
        (tokenizer(unknown_rate=0.05), "5% of the `bpe` tokenizer's tokens are unknown"),
        (tokenizer(vocab_size=80), "has 80 tokens, not 500. The text has too few words"),
        ({"vocab": {"coverage": 0.95, "frozen": True}}, None),
        (
            {"vocab": {"coverage": 0.6, "frozen": True}},
            "become `<UNK>`. Check that `text.vocab.dir`",
        ),
        ({"vocab": {"coverage": 0.6, "frozen": False}}, "40% of the text's stems"),
        ({"vocab": {"coverage": 1, "held_out_coverage": 0.8}}, "20% of the stems in new text"),
        (text(10**6, 0.01), None),
        (text(10**6, 0.115), "11.5% of the sentences repeat"),
        (text(12_000, None), "only 12,000 words"),
        (items(0.5, 2), None),
        (items(0.5, 200), "only 50% full"),
        ({"probe": {"held_out_loss": 5, "unigram_loss": 6}}, None),
        ({"probe": {"held_out_loss": 6, "unigram_loss": 6}}, "no better"),
    ],
)
def test_what_needs_attention(figures, expected):
    said = [f"{notice.finding} {notice.advice}" for notice in notices(replace(NOTHING, **figures))]
    assert [expected in text for text in said] == ([True] if expected else [])

"""Beside KinyaBERT's loader, on the published data."""

import random
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pytest
import torch

from corpusmill.mlm import MlmDataset, collate
from corpusmill.text.mlm.masking import AFFIXES_HIDDEN, MASKED, Mask
from corpusmill.vocab import Vocabularies, write_tfidf
from tests.text.mlm.reference import options, reference_vocab
from tests.text.mlm.support import invented_text, mill

PUBLISHED_SETS = 34_008


@pytest.fixture(scope="module")
def their_sets(reference, published):
    """Our saved dictionary, whose last rows name the special tokens."""
    return reference.AffixSetVocab(published / "vocab" / "reduced_affix_dict.csv")


def gather(reference, vocab, sets, lines, draws, args, table=None, max_seq_len=512):
    """Their item for lines that fit, with `draws` for their random numbers."""
    with patch.object(reference.random, "random", lambda: next(draws)):
        items, _, _ = reference.gather_replicated_itemized_data(
            *(args, lines, [], True, max_seq_len, 0, 1, vocab, sets, None, table, 5),
            num_lines=len(lines),
        )
    return items[0]


def lines_of(items, lines):
    remaining = iter(lines)
    return [[next(remaining) for _ in item.sentence_starts] for item in items]


def assert_same(ours, theirs):
    assert len(ours) == len(theirs)
    for place, (one, other) in enumerate(zip(ours, theirs, strict=True)):
        if isinstance(other, torch.Tensor):
            torch.testing.assert_close(one, other, msg=f"argument {place}")
        elif isinstance(other, np.ndarray):
            assert one.dtype == other.dtype and np.array_equal(one, other)
        else:
            assert one == other, place


def test_reduction_and_weights_agree(kinyabert, their_vocab):
    ours, theirs = Vocabularies.load(kinyabert / "vocab").state_dict(), their_vocab.state_dict()
    assert ours.keys() == theirs.keys()
    for key, value in theirs.items():
        assert ours[key] == (pytest.approx(value, rel=1e-12) if "weights" in key else value), key


def test_each_of_the_six_thresholds_agrees(reference, kinyabert):
    ours = Vocabularies.load(kinyabert / "vocab").reduce(
        noun=50, verb=700, proper_noun=90, other_inflected=90_000, other=3000, subword=400
    )
    theirs = reference_vocab(
        reference,
        kinyabert / "vocab",
        noun_min_count=50,
        verb_min_count=700,
        np_min_count=90,
        other_morpho_min_count=90_000,
        other_cls_min_count=3000,
        other_token_min_count=400,
    )
    assert ours.reduced_stems.ids == theirs.reduced_stem_vocab
    assert dict(enumerate(ours.stem_map.tolist()[1:], 1)) == theirs.mapped_stem_vocab_idx


def test_their_classes_read_our_files_and_state_dictionaries(reference, tmp_path):
    settings = {"min_counts": {"verb": 12, "subword": 1}, "affix_sets": {"max_size": 6}}
    folder = mill(tmp_path, invented_text(20), vocab=settings) / "vocab"
    ours = Vocabularies.load(folder)
    from_files = reference_vocab(reference, folder, verb_min_count=12, other_token_min_count=1)
    from_state = reference.KBVocab()
    from_state.load_state_dict(ours.state_dict())
    assert 7 < len(ours.reduced_stems) < len(ours.stems)
    for theirs in (from_files, from_state):
        assert theirs.reduced_stem_vocab == ours.reduced_stems.ids
        assert theirs.affix_vocab == ours.affixes.ids
    files = folder / "reduced_affix_dict.csv", folder / "reduced_affix_dict_map.csv"
    loaded = reference.AffixSetVocab()
    loaded.load_state_dict(ours.affix_sets.state_dict())
    assert loaded.state_dict() == reference.AffixSetVocab(*files).state_dict()
    assert len(loaded.reduced_affix_dict_map) == 7


def test_their_state_dictionary_keeps_its_reduced_counts_here(their_vocab, tmp_path):
    Vocabularies.from_state_dict(their_vocab.state_dict()).save(tmp_path)
    state = Vocabularies.load(tmp_path).state_dict()
    assert state["reduced_stem_vocab_idx_counts"] == their_vocab.reduced_stem_vocab_idx_counts
    assert state["mapped_stem_vocab_idx"] == their_vocab.mapped_stem_vocab_idx


def test_published_affix_sets_keep_their_ids(reference, frozen, published):
    theirs = reference.AffixSetVocab(frozen["affix_sets"]["dictionary"]).affix_set_vocab_idx
    specials = dict(zip(("<CLS>", "<SEP>", "<MSK>", "<UNK>"), range(34_009, 34_013), strict=True))
    ours = MlmDataset(published).vocabularies.affix_sets
    assert ours.ids == theirs | specials
    assert ours.names[1:3] == ["N/A", "18-9"]


def test_tfidf_agrees(reference, parsed_lines, tmp_path, monkeypatch):
    monkeypatch.setattr("corpusmill.text.vocab.export._BLOCKS_IN_A_PART", 2)
    cuts = [0, 1, 3, 20, 50, 2400, 2500]
    documents = ["\n".join(parsed_lines[a:b]) for a, b in pairwise(cuts)]
    source = tmp_path / "parsed.txt"
    source.write_text("\n\n".join(documents) + "\n")
    reference.pre_process_parsed_corpus_compute_tfidf(source, tmp_path / "theirs.txt")
    write_tfidf(source, tmp_path / "ours.txt")
    ours, theirs = ((tmp_path / f"{who}.txt").read_text().split("\n") for who in ("ours", "theirs"))
    assert ours == theirs


def test_every_unmasked_item_agrees(reference, their_vocab, their_sets, published, parsed_lines):
    items = list(MlmDataset(published, masked=False))
    never = iter(lambda: 1.0, None)
    theirs = [
        gather(reference, their_vocab, their_sets, lines, never, options())
        for lines in lines_of(items, [*parsed_lines, ""])
    ]
    batch = collate(items)
    expected = reference.morpho_seq_collate_wrapper(theirs)
    assert batch.input_sequence_lengths == expected[0]
    assert (batch.pos_tags.tolist(), batch.stems.tolist()) == expected[2:4]
    assert (batch.affixes.tolist(), batch.tokens_lengths) == expected[5:7]
    # A set that the dictionary lacks is <UNK> here, and shares the affix-free words' id there.
    unknown = batch.afsets == PUBLISHED_SETS + 4
    assert 0 < unknown.float().mean() < 0.002
    assert batch.afsets.masked_fill(unknown, 1).tolist() == expected[4]


@pytest.mark.parametrize("switches", [(True, True), (False, True), (True, False)])
def test_masked_batches_relative_positions_and_model_arguments_agree(
    reference, their_vocab, their_sets, parsed_lines, frozen, tmp_path, switches
):
    args = options(*switches)
    known = their_sets.affix_set_vocab_idx
    lines = [
        line
        for line in parsed_lines[:60]
        if all(reference.ParsedToken("", w).affix_set_key() in known for w in line.split("; "))
    ]
    lines = [*lines[:7], "", *lines[7:], ""]
    settings = {"rel_pos_max_distance": 5, "use_afsets": args.use_afsets}
    settings["predict_affixes"] = args.predict_affixes
    items = list(MlmDataset(mill(tmp_path, "\n".join(lines), vocab=frozen, mlm=settings)))
    table = items[0].schema.rel_pos_dict()
    theirs = [
        gather(reference, their_vocab, their_sets, own, same_choices(item), args, table)
        for item, own in zip(items, lines_of(items, lines), strict=True)
    ]
    batch, expected = collate(items), reference.morpho_seq_collate_wrapper(theirs)
    assert len(items) > 2 and len(table) == 237_160
    assert_same(batch.to_reference(), expected)

    class Echo:
        def __call__(self, *arguments, **named):
            return (*arguments, *named.values())

        predict = __call__

    width = len(their_vocab.affix_vocab) + 1
    forward = reference.morpho_model_forward(args, expected, Echo(), "cpu", width)
    assert_same(batch.forward_args(args), forward)
    predict = reference.morpho_model_seq_predict(args, theirs[0], Echo(), "cpu", 4, [8, 9])
    assert_same(collate(items[:1]).predict_args(args, 4, [8, 9]), predict)


def same_choices(item):
    """Give `item` a mask without replacements, and return the draws that give it to them."""
    draws = {None: 1.0, 0: 0.149, MASKED: 0.01, MASKED | AFFIXES_HIDDEN: 0.1}
    choose = random.Random(len(item))
    words = np.flatnonzero(~np.isin(item.stems, [item.schema.stems.cls, item.schema.stems.sep]))
    actions = {place: choose.choice([None, *draws]) for place in words}
    chosen = {place: action for place, action in actions.items() if action is not None}
    item.mask = Mask(np.array([*chosen]), np.array([*chosen.values()]), np.zeros((0, 3), int))
    return (draws[action] for action in actions.values())


@pytest.mark.parametrize("max_seq_len", [512, 128])
def test_every_published_position_appears_once(
    reference, their_vocab, parsed_lines, frozen, tmp_path, max_seq_len
):
    folder = mill(tmp_path, "\n".join(parsed_lines), vocab=frozen, mlm={"max_seq_len": max_seq_len})
    items = list(MlmDataset(folder))
    words = (reference.ParsedToken("", w) for line in parsed_lines for w in line.split("; "))
    stems = [their_vocab.mapped_stem_vocab_idx[stem] for w in words for stem in w.stem_idx]
    separator = their_vocab.reduced_stem_vocab["<SEP>"]
    assert [stem for item in items for stem in item.stems[1:].tolist()] == [*stems, separator]
    assert max(map(len, items)) == max_seq_len


def test_items_at_512_are_95_percent_full(published):
    assert np.mean([len(item) for item in MlmDataset(published)]) >= 0.95 * 512

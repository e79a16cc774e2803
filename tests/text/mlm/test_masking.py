import numpy as np
import pytest
import torch
from pydantic import ValidationError
from scipy import stats

from corpusmill.config.text.section import MaskingSettings
from corpusmill.mlm import MlmDataset, collate
from corpusmill.text.mlm.masking import MASKED, REPLACED
from tests.text.mlm.support import invented_text, mill, word

SIGNIFICANCE = 1e-4


def observe(folder, epochs):
    """Over several epochs: each column as written, as seen, and whether it is predicted."""
    written = collate(list(MlmDataset(folder, masked=False)))
    data, seen, predicted = MlmDataset(folder), [], []
    lengths = torch.tensor(written.input_sequence_lengths)
    for epoch in range(epochs):
        data.set_epoch(epoch)
        seen.append(collate(list(data)))
        chosen = torch.zeros(len(lengths), int(lengths.max()), dtype=torch.bool)
        chosen.view(-1)[seen[-1].predicted_tokens_idx] = True
        predicted.append(chosen[torch.arange(chosen.shape[1]) < lengths[:, None]].numpy())
    names = "pos_tags", "stems", "afsets", "tokens_lengths"
    before = {name: np.tile(np.asarray(getattr(written, name)), epochs) for name in names}
    after = {name: np.concatenate([getattr(batch, name) for batch in seen]) for name in names}
    return before, after, np.concatenate(predicted), data.schema


def assert_share(events, share):
    assert stats.binomtest(int(events.sum()), len(events), share).pvalue > SIGNIFICANCE


def assert_rates(folder, epochs, settings):
    before, after, predicted, schema = observe(folder, epochs)
    is_word = ~np.isin(before["stems"], [schema.stems.cls, schema.stems.sep])
    masked = after["stems"] == schema.stems.msk
    changed = np.any([after[k] != before[k] for k in ("stems", "pos_tags", "afsets")], axis=0)
    assert not predicted[~is_word].any() and not changed[~predicted].any()
    assert_share(predicted[is_word], settings.rate)
    assert_share(masked[predicted], settings.masked)
    assert_share((changed & ~masked)[predicted], settings.replaced)
    keeps = after["tokens_lengths"] == before["tokens_lengths"]
    assert keeps[~changed].all()
    for hidden in (masked, changed & ~masked):
        assert_share(keeps[hidden & (before["tokens_lengths"] > 0)], settings.keep_affixes)
    neighbours = is_word[1:] & is_word[:-1]
    assert_share((predicted[1:] & predicted[:-1])[neighbours][::2], settings.rate**2)


def test_default_rates_on_published_text_and_replaced_words_keep_affixes(published):
    assert_rates(published, 5, MaskingSettings())


def test_every_rate_is_configurable(tmp_path):
    masking = {"rate": 0.4, "masked": 0.5, "replaced": 0.3, "keep_affixes": 0.7}
    folder = mill(tmp_path, invented_text(200), mlm={"masking": masking})
    assert_rates(folder, 3, MaskingSettings(**masking))


def test_shares_over_one_are_refused():
    with pytest.raises(ValidationError, match="more than 1"):
        MaskingSettings(masked=0.95)


def test_replacements_are_all_the_ordinary_ids_and_only_those(tmp_path):
    masking = {"rate": 1, "masked": 0, "replaced": 1}
    sets = {"affix_sets": {"max_size": 3}}
    folder = mill(tmp_path, invented_text(100), vocab=sets, mlm={"masking": masking})
    _, after, predicted, _ = observe(folder, 2)
    vocab = MlmDataset(folder).vocabularies
    assert vocab.affix_sets.substitutes
    ordinary = {
        "pos_tags": range(7, len(vocab.tags) + 1),
        "stems": range(7, len(vocab.reduced_stems) + 1),
        "afsets": range(1, 4),
    }
    for name, ids in ordinary.items():
        drawn, counts = np.unique(after[name][predicted], return_counts=True)
        assert drawn.tolist() == list(ids)
        assert stats.chisquare(counts).pvalue > SIGNIFICANCE


def test_text_without_an_ordinary_tag_stays_inside_the_embedding(tmp_path):
    masking = {"rate": 1, "masked": 0, "replaced": 1}
    data = MlmDataset(mill(tmp_path, "1/1/2:7; 1/1/3:8\n", mlm={"masking": masking}))
    names = data.vocabularies.tags.names
    assert [names[id_] for id_ in collate([data[0]]).pos_tags[1:3]] == ["<UNK>", "<UNK>"]


def test_special_tokens_and_bare_words_have_different_affix_sets(tmp_path):
    masking = {"rate": 1, "masked": 1, "replaced": 0}
    data = MlmDataset(mill(tmp_path, [[word("N:a")], []], mlm={"masking": masking}))
    batch, keys = collate([data[0]]), data.vocabularies.affix_sets.names
    assert [keys[id_] for id_ in batch.afsets] == ["<CLS>", "<MSK>", "<SEP>"]
    assert batch.predicted_afsets.tolist() == [1]


def test_stored_masks_equal_fresh_ones_whatever_the_threads(invented, tmp_path):
    shards = invented_text(150), invented_text(150, seed=1)
    settings = {"max_seq_len": 64, "rel_pos_max_distance": 3}
    fresh = MlmDataset(mill(tmp_path / "a", *shards, mlm=settings | {"epochs": 0}))
    threaded = mill(tmp_path / "b", *shards, mlm=settings | {"epochs": 2}, threads=3)
    files = [path.relative_to(invented) for path in invented.rglob("*") if path.is_file()]
    assert sum(path.parts[0] == "masks" for path in files) == 4
    assert all((invented / path).read_bytes() == (threaded / path).read_bytes() for path in files)
    stored = MlmDataset(invented)
    for epoch in (0, 1):
        stored.set_epoch(epoch)
        fresh.set_epoch(epoch)
        assert [i.render(stored.vocabularies) for i in stored] == [
            i.render(stored.vocabularies) for i in fresh
        ]


def test_masks_differ_by_seed_and_by_epoch(invented):
    def positions(seed, epoch):
        data = MlmDataset(invented, seed=seed)
        data.set_epoch(epoch)
        return tuple(collate(list(data)).predicted_tokens_idx.tolist())

    assert len({positions(seed, epoch) for seed in (0, 1) for epoch in (0, 1, 2)}) == 6
    assert positions(np.int64(1), np.int64(2)) == positions(1, 2)


def test_render_shows_what_collate_gives_the_model(invented):
    data = MlmDataset(invented)
    item = next(i for i in data if {MASKED, REPLACED} <= set(i.mask.actions.tolist()))
    seen = [data.vocabularies.reduced_stems.names[id_] for id_ in collate([item]).stems]
    words = item.render(data.vocabularies).replace(" → ", "+").split()
    assert [text.strip("[]").split("+")[0] for text in words] == seen

import numpy as np
import pytest
import torch

from corpusmill.config.text.section import MaskingSettings
from corpusmill.mlm import collate
from corpusmill.probe import TwoTierModel
from corpusmill.text.probe.train import fit, scoring_batches, start_from_unigram
from corpusmill.text.probe.windows import masked_batch
from tests.text.probe.support import KINDS, counting_items, schema_of


@pytest.fixture(autouse=True)
def one_seeded_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(threads)


def batch_of(schema):
    items = counting_items(schema, 4)
    return masked_batch(items, MaskingSettings(rate=0.5), np.random.default_rng(0))


@pytest.mark.parametrize("use_afsets", [True, False])
@pytest.mark.parametrize("predict_affixes", [True, False])
def test_forward_and_predict_keep_the_contract(use_afsets, predict_affixes):
    schema = schema_of(use_afsets, predict_affixes, distance=2)
    model, batch = TwoTierModel(schema).eval(), batch_of(schema)
    total, *losses = model(*batch.forward_args())
    assert [loss.item() > 0 for loss in losses] == [True, use_afsets, predict_affixes]
    assert total.item() == pytest.approx(sum(losses).item())
    total.backward()
    assert all(weights.grad.abs().sum() > 0 for weights in model.parameters())

    stems, chances, afsets, afset_chances, affixes = model.predict(*batch.predict_args(None, 3))
    assert stems.shape == chances.shape == batch.predicted_stems.shape
    assert (afsets is not None, afset_chances is not None) == (use_afsets, use_afsets)
    assert np.shape(affixes) == ((len(stems), 3) if predict_affixes else ())


def test_proposed_stems_are_not_renormalised():
    model, batch = TwoTierModel(schema_of()).eval(), batch_of(schema_of())
    stems, chances, *_ = model.predict(*batch.predict_args(None, 1, [9]))
    assert set(stems.tolist()) == {9}
    assert torch.allclose(chances, model.stem_logits(batch).softmax(dim=1)[:, 9])


def test_nothing_to_predict_gives_zero_loss():
    losses = TwoTierModel(schema_of())(*collate(counting_items(schema_of(), 2)).forward_args())
    assert [loss.item() for loss in losses] == [0, 0, 0, 0]


def test_padding_does_not_change_a_prediction():
    items = sorted(counting_items(schema_of(), 6), key=len)
    model = TwoTierModel(schema_of()).eval()
    alone, padded = (
        model.predict(*scoring_batches(chosen)[0].predict_args())[1]
        for chosen in (items[:1], [items[0], items[-1]])
    )
    assert torch.allclose(alone, padded[: len(alone)], atol=1e-6)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_training_learns_context_and_the_model_loads_on_the_cpu(device, tmp_path):
    schema = schema_of(distance=2)
    items = counting_items(schema, 60)
    model = TwoTierModel(schema).to(device)
    tests = scoring_batches(items[:4])
    start_from_unigram(model, items)
    curve = list(fit(model, items, [b.to(device) for b in tests], MaskingSettings(), 50, seed=0))
    assert curve[-1]["held_out_loss"] < np.log(KINDS) / 4

    stems, chances, *_ = model.eval().predict(*tests[0].to(device).predict_args())
    model.cpu().save_pretrained(tmp_path)
    loaded = TwoTierModel.from_pretrained(tmp_path)
    loaded_stems, loaded_chances, *_ = loaded.predict(*tests[0].predict_args())
    assert torch.equal(stems.cpu(), loaded_stems)
    assert torch.allclose(chances.cpu(), loaded_chances, atol=1e-3)

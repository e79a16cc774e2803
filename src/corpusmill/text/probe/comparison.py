"""Whether morphology helps: the two-tier model beside a subword model of the same size.

Their losses cannot be compared, because they predict different units. So each is given two held-out
sentences with a word hidden in each, and both words, and must say which word goes where. Whatever a
word costs to spell, and however many positions it takes, counts the same for both answers.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import cross_entropy

from corpusmill.config.text.section import MaskingSettings
from corpusmill.corpora.text.randomness import lowest_hashed
from corpusmill.errors import UserError
from corpusmill.files import write_json
from corpusmill.formats.arrays import offsets_of
from corpusmill.formats.text.fates import Fate, kept_documents
from corpusmill.normalize import fold, tokens
from corpusmill.runtime.devices import Device, resolve_device
from corpusmill.text.mlm.collation import collate
from corpusmill.text.mlm.reader import MlmIndex
from corpusmill.text.morphology.loading import open_analyzer
from corpusmill.text.probe.lexicons import Lexicon, Words, morpheme_lexicon, subword_lexicon
from corpusmill.text.probe.model import TwoTierModel
from corpusmill.text.probe.train import default_steps, fit, scoring_batches, start_from_unigram
from corpusmill.text.vocab.vocabularies import Vocabularies
from corpusmill.wording import percent
from corpusmill.workflow.planning.jobs import Outcome

_WINDOW_WORDS = 48
_SENTENCES, _SENTENCE_CHARACTERS = 200_000, 400
_PAIRS = 4000
_SCORED_AT_ONCE = 64

Gap = tuple[Words, int]
"""A sentence, and the place of the word to hide."""


def compare_with_subwords(
    steps: int | None,
    seed: int,
    mlm_index: Path,
    sentences: list[Path],
    sifted: Path,
    output: Path,
    trained: Path | None = None,
    model: Path | None = None,
    import_path: Path | None = None,
    device: Device = "auto",
) -> Outcome:
    """Both models read the same sentences at each step, with the same rates of masking."""
    index, analyzer = MlmIndex.load(mlm_index.parent), open_analyzer(model or trained, import_path)
    assert analyzer
    train, held_out = (_sample(sentences, sifted, fate) for fate in (Fate.TRAIN, Fate.HELD_OUT))
    pairs, windows = _pairs(held_out, np.random.default_rng(seed)), list(_windows(train))
    steps, words = steps or default_steps(len(windows)), sorted({*chain(*train, *held_out)})
    vocab = Vocabularies.load(mlm_index.parent / "vocab")
    lexicons = {"two_tier": morpheme_lexicon(words, analyzer, vocab, index.schema)}
    lexicons["subwords"] = subword_lexicon(words, train, index.schema)
    models, right = {}, {}
    for name, lexicon in lexicons.items():
        network = _train(lexicon, windows, index.masking, steps, seed, resolve_device(device))
        right[name] = _answers(network, lexicon, pairs)
        accuracy = round(float(right[name].mean()), 4)
        models[name] = {"parameters": network.num_parameters(), "accuracy": accuracy}
    error = round(float(np.std(right["two_tier"] - right["subwords"]) / math.sqrt(len(pairs))), 4)
    result = {"version": 1, "steps": steps, "pairs": len(pairs), "standard_error": error}
    write_json(output, result | models)
    shares = (percent(models[name]["accuracy"]) for name in lexicons)
    return Outcome(
        "Hidden words put in their place: {} by morphemes, {} by subwords".format(*shares)
    )


def _sample(shards: list[Path], sifted: Path, fate: Fate) -> list[Words]:
    """The distinct sentences with the lowest hashes."""
    documents = chain.from_iterable(kept_documents(sifted, shard, fate) for shard in shards)
    lines = lowest_hashed(chain.from_iterable(documents), _SENTENCES, _SENTENCE_CHARACTERS)
    return [tokens(fold(line)) for line in lines]


def _windows(sentences: list[Words]) -> Iterator[list[Words]]:
    window: list[Words] = []
    for sentence in sentences:
        if window and sum(map(len, window)) + len(sentence) > _WINDOW_WORDS:
            yield window
            window = []
        window.append(sentence)
    yield window


def _pairs(sentences: list[Words], random: np.random.Generator) -> list[tuple[Gap, Gap]]:
    """Of different words. No gap is used twice."""
    gaps = [(one, n) for one in sentences for n, word in enumerate(one) if word[0].isalpha()]
    drawn = iter([gaps[number] for number in random.permutation(len(gaps))[: 2 * _PAIRS]])
    pairs = [(a, b) for a, b in zip(drawn, drawn, strict=False) if a[0][a[1]] != b[0][b[1]]]
    if not pairs:
        raise UserError("text.probe.subwords needs more held-out words. Raise text.mlm.held_out.")
    return pairs


def _train(
    lexicon: Lexicon,
    windows: list[list[Words]],
    masking: MaskingSettings,
    steps: int,
    seed: int,
    device: torch.device,
) -> TwoTierModel:
    items = lexicon.items(windows)
    torch.manual_seed(seed)
    model = TwoTierModel(lexicon.schema).to(device)
    start_from_unigram(model, items)
    watched = [batch.to(device) for batch in scoring_batches(items[:2])]
    for _ in fit(model, items, watched, masking, steps, seed):
        pass
    return model.eval()


def _answers(
    model: TwoTierModel, lexicon: Lexicon, pairs: list[tuple[Gap, Gap]]
) -> NDArray[np.float64]:
    """For each pair, 1 if the true places score higher than the swapped ones, and 0.5 for a tie."""
    trials = [
        ([*words[:place], source[own], *words[place + 1 :]], place)
        for pair in pairs
        for words, place in pair
        for source, own in pair
    ]
    starts = range(0, len(trials), _SCORED_AT_ONCE)
    scores = [_scores(model, lexicon, trials[n : n + _SCORED_AT_ONCE]) for n in starts]
    margins = np.concatenate(scores).reshape(-1, 4) @ [1, -1, -1, 1]
    return (1 + np.sign(margins.round(4))) / 2


@torch.no_grad()
def _scores(model: TwoTierModel, lexicon: Lexicon, gaps: list[Gap]) -> NDArray[np.float64]:
    """The log probability of all of each hidden word: its stems or subwords, and its affix set."""
    items = lexicon.items([[words] for words, _ in gaps])
    masks = [lexicon.mask(words, place) for words, place in gaps]
    batch = collate([replace(item, mask=mask) for item, mask in zip(items, masks, strict=True)])
    batch = batch.to(model.device)
    stems, afsets, _ = model.logits(*batch.predict_args()[:-2])
    losses = cross_entropy(stems, batch.predicted_stems, reduction="none")
    if afsets is not None and batch.predicted_afsets is not None:
        losses += cross_entropy(afsets, batch.predicted_afsets, reduction="none")
    starts = offsets_of([len(mask.positions) for mask in masks])[:-1]
    return np.asarray(-np.add.reduceat(losses.double().cpu().numpy(), starts))

"""A compact two-tier masked language model, with KinyaBERT's `forward` and `predict`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from pydantic import TypeAdapter
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, kl_div, linear

from corpusmill.files import read_versioned, write_json
from corpusmill.text.mlm.batch import Batch
from corpusmill.text.mlm.schema import Schema
from corpusmill.text.probe.layers import (
    MORPHEME_WIDTH,
    STEM_WIDTH,
    WIDTH,
    SentenceEncoder,
    WordEncoder,
    embedding,
)

_VERSION = 1
_DROPOUT = 0.1


class Head(nn.Module):
    """Scores each row of an embedding."""

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.transform = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, width))
        self.bias = nn.Parameter(torch.zeros(rows))

    def forward(self, hidden: Tensor, table: nn.Embedding) -> Tensor:
        return linear(self.transform(hidden), table.weight, self.bias)


class TwoTierModel(nn.Module):
    """Takes `batch.forward_args()` and `batch.predict_args()`. The schema decides which heads
    it has, so `args` is not read."""

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        self.schema = schema
        self.words = WordEncoder(schema)
        self.stems = embedding(schema.stems.rows, STEM_WIDTH)
        width = self.words.width + STEM_WIDTH
        self.join = nn.Sequential(
            nn.LayerNorm(width), nn.Dropout(_DROPOUT), nn.Linear(width, WIDTH)
        )
        self.sentences = SentenceEncoder(schema)
        self.stem_head = Head(schema.stems.rows, STEM_WIDTH)
        self.afset_head = Head(schema.afsets.rows, MORPHEME_WIDTH) if schema.use_afsets else None
        self.affix_head = (
            Head(schema.affix_rows, MORPHEME_WIDTH) if schema.predict_affixes else None
        )

    def forward(
        self,
        args: Any,
        rel_pos_arr: Tensor | None,
        tokens_lengths: list[int],
        input_sequence_lengths: list[int],
        pos_tags: Tensor,
        stems: Tensor,
        afsets: Tensor | None,
        affixes: Tensor,
        predicted_tokens_idx: Tensor,
        predicted_tokens_affixes_idx: Tensor | None,
        predicted_stems: Tensor,
        predicted_afsets: Tensor | None,
        predicted_affixes_prob: Tensor | None,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The total, stem, affix-set and affix loss. With nothing to predict, a loss is 0."""
        words = tokens_lengths, input_sequence_lengths, pos_tags, stems, afsets, affixes
        stem, afset, affix = self.logits(args, rel_pos_arr, *words, predicted_tokens_idx)
        stem_loss = _mean_cross_entropy(stem, predicted_stems)
        afset_loss = affix_loss = torch.zeros_like(stem_loss)
        if afset is not None and predicted_afsets is not None:
            afset_loss = _mean_cross_entropy(afset, predicted_afsets)
        if affix is not None and predicted_affixes_prob is not None:
            guessed = affix[predicted_tokens_affixes_idx].log_softmax(dim=1)
            affix_loss = kl_div(guessed, predicted_affixes_prob, reduction="sum")
            affix_loss = affix_loss / max(len(guessed), 1)
        return stem_loss + afset_loss + affix_loss, stem_loss, afset_loss, affix_loss

    @torch.no_grad()
    def predict(
        self,
        args: Any,
        rel_pos_arr: Tensor | None,
        tokens_lengths: list[int],
        input_sequence_lengths: list[int],
        pos_tags: Tensor,
        stems: Tensor,
        afsets: Tensor | None,
        affixes: Tensor,
        predicted_tokens_idx: Tensor,
        max_predict_affixes: int,
        proposed_stem_ids: Sequence[int] | Tensor | None = None,
    ) -> tuple[Tensor, Tensor, Tensor | None, Tensor | None, list[list[int]] | None]:
        """The best stems, their probabilities, the same for affix sets, and the best affixes.

        `proposed_stem_ids` limits the choice of stem; probabilities are not renormalised.
        """
        words = tokens_lengths, input_sequence_lengths, pos_tags, stems, afsets, affixes
        stem, afset, affix = self.logits(args, rel_pos_arr, *words, predicted_tokens_idx)
        proposed = range(stem.shape[1]) if proposed_stem_ids is None else proposed_stem_ids
        candidates = torch.as_tensor(proposed, device=stem.device)
        stem_probabilities, best = stem.softmax(dim=1)[:, candidates].max(dim=1)
        afset_probabilities = best_afsets = best_affixes = None
        if afset is not None:
            afset_probabilities, best_afsets = afset.softmax(dim=1).max(dim=1)
        if affix is not None:
            best_affixes = affix.topk(min(max_predict_affixes, affix.shape[1])).indices.tolist()
        return candidates[best], stem_probabilities, best_afsets, afset_probabilities, best_affixes

    def logits(
        self,
        args: Any,
        rel_pos_arr: Tensor | None,
        tokens_lengths: list[int],
        input_sequence_lengths: list[int],
        pos_tags: Tensor,
        stems: Tensor,
        afsets: Tensor | None,
        affixes: Tensor,
        predicted_tokens_idx: Tensor,
    ) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """The scores of every stem, affix set and affix at each predicted position."""
        morphemes = self.words(tokens_lengths, pos_tags, stems, afsets, affixes)
        words = self.join(torch.cat([morphemes, self.stems(stems)], dim=1))
        encoded = self.sentences(words, input_sequence_lengths, rel_pos_arr)
        hidden = encoded.flatten(0, 1)[predicted_tokens_idx]
        return (
            self.stem_head(hidden, self.stems),
            self.afset_head(hidden, self.words.afsets) if self.afset_head else None,
            self.affix_head(hidden, self.words.affixes) if self.affix_head else None,
        )

    def stem_logits(self, batch: Batch) -> Tensor:
        """The scores of every stem at each position that `batch` predicts."""
        *arguments, _, _ = batch.predict_args()
        return self.logits(*arguments)[0]

    def save(self, folder: Path) -> None:
        schema = TypeAdapter(Schema).dump_python(self.schema, mode="json")
        write_json(folder / "model.json", {"version": _VERSION, "schema": schema})
        (folder / "weights.safetensors").write_bytes(save(self.state_dict()))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        header = read_versioned(Path(folder, "model.json"), "a probe's model", _VERSION)
        model = cls(TypeAdapter(Schema).validate_python(header["schema"]))
        model.load_state_dict(load_file(Path(folder, "weights.safetensors")))
        return model.eval()


def _mean_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return cross_entropy(logits, targets, reduction="sum") / max(len(targets), 1)

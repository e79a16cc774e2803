"""The two tiers: an encoder of each word's morphemes, and an encoder of the words in order."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

from corpusmill.text.mlm.schema import Schema
from corpusmill.text.probe.configuration import TwoTierConfig

_MAX_DISTANCE = 16


def embedding(rows: int, width: int) -> nn.Embedding:
    """Small at first, because the output layers share these weights. Row 0 is padding."""
    table = nn.Embedding(rows, width, padding_idx=0)
    nn.init.normal_(table.weight[1:], std=0.05)
    return table


class Layer(nn.Module):
    """A pre-norm transformer layer, with a bias added to its attention scores."""

    def __init__(self, width: int, heads: int, inner: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, nn.Dropout(dropout)
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, inner), nn.GELU(), nn.Linear(inner, width)
        )

    def forward(self, inputs: Tensor, bias: Tensor, places: int | None = None) -> Tensor:
        """The outputs at the first `places` places, or at all."""
        query, key, value = (
            self.project(inputs).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        attended = scaled_dot_product_attention(query[:, :, :places], key, value, bias)
        hidden = inputs[:, :places] + self.dropout(self.merge(attended.transpose(1, 2).flatten(2)))
        return hidden + self.dropout(self.feed_forward(hidden))


class WordEncoder(nn.Module):
    """Reads a tag, a stem, an affix set and the affixes, in no order."""

    def __init__(self, schema: Schema, config: TwoTierConfig) -> None:
        super().__init__()
        width = config.morpheme_size
        self.tags = embedding(schema.tags.rows, width)
        self.stems = embedding(schema.stems.rows, width)
        self.afsets = embedding(schema.afsets.rows, width) if schema.use_afsets else None
        self.affixes = embedding(schema.affix_rows, width)
        sizes = (
            width,
            config.num_word_heads,
            config.word_intermediate_size,
            config.hidden_dropout_prob,
        )
        self.layers = nn.ModuleList(Layer(*sizes) for _ in range(config.num_word_layers))
        self.width = width * (2 + schema.use_afsets)

    def forward(
        self,
        lengths: list[int],
        tags: Tensor,
        stems: Tensor,
        afsets: Tensor | None,
        affixes: Tensor,
    ) -> Tensor:
        fixed = [self.tags(tags), self.stems(stems)]
        if self.afsets is not None:
            fixed.append(self.afsets(afsets))
        places = torch.arange(-len(fixed), max(lengths), device=tags.device)
        present = places < tags.new_tensor(lengths)[:, None]
        slots = present[:, len(fixed) :]
        padded = torch.zeros_like(slots, dtype=torch.int64).masked_scatter(slots, affixes)
        inputs = torch.cat([torch.stack(fixed, dim=1), self.affixes(padded)], dim=1)
        for layer in self.layers:
            inputs = layer(
                inputs, present[:, None, None], len(fixed) if layer is self.layers[-1] else None
            )
        return inputs[:, : len(fixed)].flatten(1)


class SentenceEncoder(nn.Module):
    """Knows of order only through biases: one by distance, and one by distance and tags."""

    def __init__(self, schema: Schema, config: TwoTierConfig) -> None:
        super().__init__()
        heads = config.num_attention_heads
        # Heads start by looking at the nearest words on each side, for brief training.
        distances = torch.arange(-_MAX_DISTANCE, _MAX_DISTANCE + 1)
        focus = torch.tensor([(head // 2 + 1) * (head % 2 * 2 - 1) for head in range(heads)])[
            :, None
        ]
        self.by_distance = nn.Parameter(-(distances - focus).abs() * (2 / focus**2))
        has_relations = schema.rel_pos_max_distance > 0
        self.by_relation = embedding(schema.rel_pos_rows, heads) if has_relations else None
        sizes = config.hidden_size, heads, config.intermediate_size, config.hidden_dropout_prob
        self.layers = nn.ModuleList(Layer(*sizes) for _ in range(config.num_hidden_layers))

    def forward(self, words: Tensor, lengths: list[int], relations: Tensor | None) -> Tensor:
        """The unpadded words in; N x S x `hidden_size` out."""
        hidden = pad_sequence(list(words.split(lengths)), batch_first=True)
        longest = max(lengths)
        places = torch.arange(longest, device=words.device)
        distances = (places - places[:, None]).clamp(-_MAX_DISTANCE, _MAX_DISTANCE)
        bias = self.by_distance[None, :, distances + _MAX_DISTANCE]
        if self.by_relation is not None and relations is not None:
            bias = bias + self.by_relation(relations[:, :longest, :longest]).permute(0, 3, 1, 2)
        is_padding = places >= places.new_tensor(lengths)[:, None]
        bias = bias.masked_fill(is_padding[:, None, None], -torch.inf).contiguous()
        for layer in self.layers:
            hidden = layer(hidden, bias)
        return hidden


class Head(nn.Module):
    """Scores each row of an embedding."""

    def __init__(self, hidden_size: int, table: nn.Embedding) -> None:
        super().__init__()
        rows, width = table.weight.shape
        self.transform = nn.Sequential(nn.LayerNorm(hidden_size), nn.Linear(hidden_size, width))
        self.bias = nn.Parameter(torch.zeros(rows))

    def forward(self, hidden: Tensor, table: nn.Embedding) -> Tensor:
        return linear(self.transform(hidden), table.weight, self.bias)

"""The two tiers: an encoder of each word's morphemes, and an encoder of the words in order."""

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

from corpusmill.text.mlm.schema import Schema

MORPHEME_WIDTH = 32
STEM_WIDTH = 96
WIDTH = 128

_HEADS = 4
_SENTENCE_LAYERS = 2
_MAX_DISTANCE = 16


def embedding(rows: int, width: int) -> nn.Embedding:
    """Small at first, because the output layers share these weights. Row 0 is padding."""
    table = nn.Embedding(rows, width, padding_idx=0)
    nn.init.normal_(table.weight[1:], std=0.05)
    return table


class Layer(nn.Module):
    """A pre-norm transformer layer, with a bias added to its attention scores."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, inputs: Tensor, bias: Tensor, places: int | None = None) -> Tensor:
        """The outputs at the first `places` places, or at all."""
        query, key, value = (
            self.project(inputs).unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        )
        attended = scaled_dot_product_attention(query[:, :, :places], key, value, bias)
        hidden = inputs[:, :places] + self.merge(attended.transpose(1, 2).flatten(2))
        return hidden + self.feed_forward(hidden)


class WordEncoder(nn.Module):
    """Reads a tag, a stem, an affix set and the affixes, in no order."""

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        self.tags = embedding(schema.tags.rows, MORPHEME_WIDTH)
        self.stems = embedding(schema.stems.rows, MORPHEME_WIDTH)
        self.afsets = embedding(schema.afsets.rows, MORPHEME_WIDTH) if schema.use_afsets else None
        self.affixes = embedding(schema.affix_rows, MORPHEME_WIDTH)
        self.layer = Layer(MORPHEME_WIDTH)
        self.width = MORPHEME_WIDTH * (2 + schema.use_afsets)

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
        return self.layer(inputs, present[:, None, None], len(fixed)).flatten(1)


class SentenceEncoder(nn.Module):
    """Knows of order only through biases: one by distance, and one by distance and tags."""

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        # Heads start by looking at the two words on each side, or brief training would not suffice.
        distances = torch.arange(-_MAX_DISTANCE, _MAX_DISTANCE + 1)
        focus = torch.tensor([-1, 1, -2, 2])[:, None]
        self.by_distance = nn.Parameter(-(distances - focus).abs() * (2 / focus**2))
        has_relations = schema.rel_pos_max_distance > 0
        self.by_relation = embedding(schema.rel_pos_rows, _HEADS) if has_relations else None
        self.layers = nn.ModuleList(Layer(WIDTH) for _ in range(_SENTENCE_LAYERS))

    def forward(self, words: Tensor, lengths: list[int], relations: Tensor | None) -> Tensor:
        """The unpadded words in; N x S x `WIDTH` out."""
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

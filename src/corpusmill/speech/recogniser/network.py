"""The network: convolutions over filterbanks, then blocks that each hear a little further.

It has no attention, which an hour of speech cannot teach, so it is as good on long audio as on
short. It takes one run of frames, in which a batch's examples lie end to end with no padding.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, silu

from corpusmill.speech.recogniser.header import Shape
from corpusmill.speech.recogniser.hearing import FBANK_STEP

_CHANNELS = 32
_KERNEL = 9
_DROPOUT = 0.1


class CtcNetwork(nn.Module):
    encoded_mean: Tensor
    encoded_deviation: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.register_buffer("encoded_mean", torch.zeros(shape.encoded_width))
        self.register_buffer("encoded_deviation", torch.ones(shape.encoded_width))
        self.from_encoded = nn.Linear(shape.encoded_width, shape.width)
        self.from_fbank = _Bands(shape.mel_bins, shape.width) if shape.mel_bins else None
        self.blocks = nn.ModuleList(_Block(shape.width) for _ in range(shape.blocks))
        self.to_tokens = nn.Linear(shape.width, shape.tokens)

    def forward(
        self,
        fbank: Tensor,
        encoded: Tensor,
        kept: Tensor | float = 1,
        dropout: torch.Generator | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Each step's log probabilities, and its state before the last block.

        Training hides some of `encoded` by a zero in `kept`, and gives each thread a generator.
        """
        hidden = self.from_encoded((encoded - self.encoded_mean) * kept / self.encoded_deviation)
        hidden = hidden.float() + (self.from_fbank(fbank) if self.from_fbank else 0)
        for block in self.blocks:
            before, change = hidden, block(hidden)
            if dropout:
                draws = torch.rand(change.shape, generator=dropout, device=change.device)
                change = change * ((draws > _DROPOUT) / (1 - _DROPOUT))
            hidden = hidden + change
        return self.to_tokens(_normalized(hidden)).float().log_softmax(-1), _normalized(before)


class _Bands(nn.Module):
    def __init__(self, mel_bins: int, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(1, _CHANNELS, 5, (FBANK_STEP, 2), (1, 2))
        self.second = nn.Conv2d(_CHANNELS, _CHANNELS, 3, (1, 2), 1)
        self.project = nn.Linear(_CHANNELS * mel_bins // 4, width)

    def forward(self, fbank: Tensor) -> Tensor:
        first = self.first(fbank[None, None]).contiguous(memory_format=torch.channels_last)
        maps = self.second(first.relu()).relu()
        return _normalized(self.project(maps[0].permute(1, 2, 0).flatten(1)))


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        # On a CPU, two dimensions with the channels last are faster than one.
        self.in_time = nn.Conv2d(
            width, width, (1, _KERNEL), padding=(0, _KERNEL // 2), groups=width
        )
        self.norm = nn.LayerNorm(width)
        self.widen, self.narrow = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        with torch.autocast(hidden.device.type, enabled=False):
            mixed = self.in_time(hidden[None, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[0, 0]
        return self.narrow(silu(self.widen(self.norm(mixed))))


def _normalized(hidden: Tensor) -> Tensor:
    return layer_norm(hidden.float(), hidden.shape[-1:])

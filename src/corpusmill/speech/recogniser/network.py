"""The network: convolutions over filterbanks, then blocks that each hear a little further.

It has no attention, which an hour of speech cannot teach, so it is as good on long audio as on
short. It takes one run of frames, in which a batch's examples lie end to end with no padding.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, silu

from corpusmill.speech.recogniser.header import Shape
from corpusmill.speech.recogniser.hearing import FRAMES_PER_STEP, MEL_BINS

_CHANNELS = 32
_KERNEL = 9


class CtcNetwork(nn.Module):
    encoded_mean: Tensor
    encoded_deviation: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.bands = nn.Sequential(
            nn.Conv2d(1, _CHANNELS, 5, (FRAMES_PER_STEP, 2), (1, 2)),
            nn.ReLU(),
            nn.Conv2d(_CHANNELS, _CHANNELS, 3, (1, 2), 1),
            nn.ReLU(),
        )
        self.from_bands = nn.Linear(_CHANNELS * MEL_BINS // 4, shape.width)
        self.from_encoded = (
            nn.Linear(shape.encoded_width, shape.width) if shape.encoded_width else None
        )
        self.register_buffer("encoded_mean", torch.zeros(shape.encoded_width))
        self.register_buffer("encoded_deviation", torch.ones(shape.encoded_width))
        self.blocks = nn.ModuleList(_Block(shape.width) for _ in range(shape.blocks))
        self.to_tokens = nn.Sequential(
            nn.LayerNorm(shape.width), nn.Linear(shape.width, shape.tokens)
        )

    def forward(
        self, fbank: Tensor, encoded: Tensor, kept: Tensor | float = 1
    ) -> tuple[Tensor, Tensor]:
        """Each step's log probabilities, and its state before the last block.

        Training hides some of the encoder's values, by a zero in `kept`.
        """
        image = fbank[None, :, :, None].permute(0, 3, 1, 2)
        hidden = _normalized(self.from_bands(self.bands(image)[0].permute(1, 2, 0).flatten(1)))
        if self.from_encoded:
            standard = (encoded - self.encoded_mean) / self.encoded_deviation
            hidden = hidden + self.from_encoded(standard * kept)
        for block in self.blocks:
            before, hidden = hidden, block(hidden)
        return self.to_tokens(hidden).float().log_softmax(-1), _normalized(before)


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
        return hidden + self.narrow(silu(self.widen(self.norm(mixed))))


def _normalized(hidden: Tensor) -> Tensor:
    return layer_norm(hidden.float(), hidden.shape[-1:])

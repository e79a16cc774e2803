"""The starter's layers, by Winograd's method, which needs half of the multiplications.

Six frames and a filter of three are each mixed into six, multiplied in pairs, and mixed back into
four frames of output: F(4, 3) in Lavin and Gray, "Fast Algorithms for Convolutional Neural
Networks". The frames of such a tile lie a dilation apart.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from corpusmill.runtime.compiled import vector_kernel
from corpusmill.speech.align.hmm.arrays import Floats

_TAPS, _INPUTS, _OUTPUTS = 3, 6, 4
_FILTER_MIX = (
    np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
)
_INPUT_MIX = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ],
    np.float32,
)
_OUTPUT_MIX = np.array(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]], np.float32
)


@dataclass(frozen=True)
class TdnnLayer:
    """A convolution of three frames and a rectifier. It adds its input, if that is as wide."""

    filters: Floats
    bias: Floats
    dilation: int

    @classmethod
    def of(cls, weight: Floats, bias: Floats, dilation: int) -> Self:
        """`weight` has rows for the first frame's channels, then the second's and the third's."""
        filters = np.tensordot(_FILTER_MIX, weight.reshape(_TAPS, -1, len(bias)), axes=1)
        return cls(filters.astype(np.float32), bias, dilation)

    def __call__(self, inputs: Floats) -> Floats:
        """The output lacks a dilation's frames at each end."""
        step = self.dilation
        outputs = np.empty((len(inputs) - 2 * step, len(self.bias)), np.float32)
        count = -(-len(outputs) // (_OUTPUTS * step)) * step
        tiles = np.empty((_INPUTS, count, inputs.shape[1]), np.float32)
        _mix_inputs(inputs, step, tiles)
        _mix_outputs(tiles @ self.filters, self.bias, inputs, step, outputs)
        return outputs


@vector_kernel
def _mix_inputs(inputs: Floats, step: int, tiles: Floats) -> None:
    """Past the end the last frame stands in, for outputs that are not kept."""
    last = len(inputs) - 1
    for tile in range(tiles.shape[1]):
        first = tile // step * step * _OUTPUTS + tile % step
        for row in range(_INPUTS):
            for channel in range(inputs.shape[1]):
                total = np.float32(0)
                for n in range(_INPUTS):
                    total += _INPUT_MIX[row, n] * inputs[min(first + n * step, last), channel]
                tiles[row, tile, channel] = total


@vector_kernel
def _mix_outputs(tiles: Floats, bias: Floats, inputs: Floats, step: int, outputs: Floats) -> None:
    for t in range(len(outputs)):
        tile, row = t // (step * _OUTPUTS) * step + t % step, t // step % _OUTPUTS
        for channel in range(len(bias)):
            total = bias[channel]
            for n in range(_INPUTS):
                total += _OUTPUT_MIX[row, n] * tiles[n, tile, channel]
            outputs[t, channel] = max(total, np.float32(0))
        if inputs.shape[1] == len(bias):
            for channel in range(len(bias)):
                outputs[t, channel] += inputs[t + step, channel]

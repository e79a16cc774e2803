"""Cutting long audio into overlapping windows, because attention's cost grows with its square."""

import math
from dataclasses import dataclass

_WHOLE_S = 36.0
_CORE_S = 20.0
_MARGIN_S = 2.0


@dataclass(frozen=True, slots=True)
class Window:
    inputs: slice
    """The samples or feature frames that the network reads."""
    outputs: slice
    """The output frames to keep. Those of all windows, end to end, cover the audio once."""


def windows(length: int, inputs_per_output: int, frame_shift_s: float) -> list[Window]:
    """Windows over `length` inputs. Each starts on a frame, and has context on both sides."""
    frames = length // inputs_per_output
    if frames * frame_shift_s <= _WHOLE_S:
        # Very short input is padded for the network, and the padding's frames are not kept.
        return [Window(slice(length), slice(math.ceil(length / inputs_per_output)))]
    core, margin = round(_CORE_S / frame_shift_s), round(_MARGIN_S / frame_shift_s)
    result = []
    for start in range(0, frames - margin, core):
        lead = min(start, margin)
        is_last = start + core >= frames - margin
        end = length if is_last else (start + core + margin) * inputs_per_output
        inputs = slice((start - lead) * inputs_per_output, end)
        result.append(Window(inputs, slice(lead, None if is_last else lead + core)))
    return result

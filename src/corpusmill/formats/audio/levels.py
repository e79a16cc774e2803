"""A summary of a clip's samples, from which any part of it is measured without decoding it again.

It is taken at the recording's own rate, while the features are computed.
"""

import math

import numpy as np
from numpy.typing import NDArray

FRAMES_PER_STEP, BANDS = 10, 128
FRAME = np.dtype(
    [(name, "<f4") for name in ("mean", "power", "weighted")]
    + [("peaks", "<f4", 2), ("at_peaks", "<f4", 2)]
)
"""Of 10 ms: the mean sample, the mean square before and after K-weighting, the size of the highest
and of the lowest sample in any channel, and the share of the samples that are `NEAR_PEAK` each."""
STEP = np.dtype([("frames", FRAME, FRAMES_PER_STEP), ("spectrum_db", "i1", BANDS)])
"""Of 100 ms. Its spectrum has equal bands up to half the sample rate."""
NEAR_PEAK = 0.99

_BLOCK_FRAMES, _SILENT_LUFS, _QUIET_LU, _OFFSET_LU = 40, -70, -10, -0.691  # From ITU-R BS.1770.


def loudness_lufs(frames: NDArray[np.void]) -> float | None:
    """Integrated over gated blocks of 400 ms. A shorter clip is one block, and silence has none."""
    sums = np.append(0, np.cumsum(frames["weighted"], dtype=float))
    width = max(1, min(_BLOCK_FRAMES, len(frames)))
    blocks = (sums[width:] - sums[:-width])[::FRAMES_PER_STEP] / width
    blocks = blocks[blocks > 10 ** ((_SILENT_LUFS - _OFFSET_LU) / 10)]
    if not len(blocks):
        return None
    loud = blocks[blocks > blocks.mean() * 10 ** (_QUIET_LU / 10)]
    return _OFFSET_LU + 10 * math.log10(loud.mean())

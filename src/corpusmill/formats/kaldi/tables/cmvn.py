"""Statistics for mean and variance normalisation, in the layout of Kaldi's compute-cmvn-stats.

Two rows of float64: each dimension's sum and then the frame count; each sum of squares and then 0.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpusmill.formats.kaldi.tables.compression import Floats
from corpusmill.formats.kaldi.tables.cursor import Cursor, FormatError
from corpusmill.formats.kaldi.tables.matrices import read_matrix

_VARIANCE_FLOOR = 1e-20  # Kaldi's


@dataclass(frozen=True, eq=False)
class Normalization:
    """A frame becomes `(frame - mean) * scale`."""

    mean: Floats
    scale: Floats


def statistics(features: Floats) -> NDArray[np.float64]:
    stats = np.zeros((2, features.shape[1] + 1))
    stats[0] = [*features.sum(axis=0, dtype=np.float64), len(features)]
    stats[1, :-1] = np.square(features).sum(axis=0, dtype=np.float64)
    return stats


def read_normalization(cursor: Cursor, binary: bool) -> Normalization:
    """Read statistics, as the normalisation to zero mean and unit variance."""
    stats = read_matrix(cursor, binary).astype(np.float64)
    if len(stats) != 2 or not stats[0, -1] >= 1:
        raise FormatError("expected CMVN statistics: two rows, with a frame count of at least 1")
    mean, mean_square = stats[:, :-1] / stats[0, -1]
    scale = np.maximum(mean_square - mean**2, _VARIANCE_FLOOR) ** -0.5
    return Normalization(mean.astype(np.float32), scale.astype(np.float32))

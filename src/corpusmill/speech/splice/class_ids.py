"""Storing a label for every frame of a corpus in as few bytes as will do."""

import numpy as np

from corpusmill.errors import UserError


def class_id_type(classes: int) -> np.dtype:
    """The narrowest unsigned type that holds the ids 0 to `classes` - 1."""
    if classes < 1:
        raise UserError(f"There must be at least one class, not {classes}.")
    return np.min_scalar_type(classes - 1)

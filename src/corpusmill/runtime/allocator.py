"""Sparing loops over NumPy temporaries the cost of fresh pages."""

_KEPT_BYTES = 2**24


def keep_freed_memory() -> None:
    """Make glibc reuse freed arrays instead of returning them to the system after every step.

    It raises its thresholds to the size of the largest block freed so far (`man mallopt`), so
    freeing one that was never touched is enough. Other allocators are not affected.
    """
    bytes(_KEPT_BYTES)

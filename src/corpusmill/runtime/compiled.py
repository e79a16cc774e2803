"""The one way hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use, without the GIL, and cache the result where a folder is writable."""
    return _compiled(function)


def vector_kernel(function: F) -> F:
    """A kernel that meets no NaN, so that its loops may use `larger` on several numbers at a time.

    It may also multiply and add in one step, as BLAS does. Sums keep their order.
    """
    return _compiled(function, fastmath={"nnan", "nsz", "contract"})


def _larger(_: Any, first: Any, second: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        is_first = builder.fcmp_ordered(">", *values, flags=["nnan", "nsz"])
        return builder.select(is_first, *values, flags=["nnan", "nsz"])

    return (first(first, first), generate) if first == second else None


larger = cast(Callable[[Any, Any], Any], intrinsic(_larger))
"""For kernels, the `max` of two floats of one type. A loop that has `max` is not vectorised."""


def _compiled(function: F, **options: Any) -> F:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache is writable.
        compiled.enable_caching()
    return cast(F, compiled)


@cache
def ready_compiler() -> None:
    """Pay now for what numba imports and sets up at a process's first kernel."""
    _nothing()


@kernel
def _nothing() -> None:
    pass

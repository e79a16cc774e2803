"""Threads whose number never changes a result. `forks.py` has the worker processes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")


def ordered_map(function: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """Like `map`, in order, working only a few items ahead so that memory stays bounded."""
    if workers <= 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


class lazy(Generic[R]):
    """`cached_property` without its lock, which in Python 3.11 makes all instances take turns."""

    def __init__(self, method: Callable[[Any], R]) -> None:
        self._method = method
        self.__doc__ = method.__doc__

    def __get__(self, instance: object, owner: type) -> R:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._method.__name__] = self._method(instance)
        return value

"""Using several cores for work that holds the GIL, where threads would only take turns.

The caller must not be running other threads, or have used a GPU.
"""

import multiprocessing
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from traceback import format_exc
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

CAN_FORK = sys.platform == "linux"
"""On macOS, a fork may crash in the system's libraries."""


@contextmanager
def worker_pool(
    function: Callable[..., R], items: Sequence[Any], processes: int
) -> Iterator[Callable[..., list[R]]]:
    """Divide the items among this process and its forks, which keep them between passes.

    It yields a function that runs one pass, and returns `function(item, *arguments)` for each item
    in order. Only the arguments and the results are pickled.
    """
    count = max(1, min(processes, len(items))) if CAN_FORK else 1

    def share(first: int, arguments: tuple[Any, ...]) -> list[R]:
        return [function(item, *arguments) for item in items[first::count]]

    def make_pass(*arguments: Any) -> list[R]:
        for worker in workers:
            worker.ask(arguments)
        shares = [share(0, arguments), *(worker.answer() for worker in workers)]
        return [shares[number % count][number // count] for number in range(len(items))]

    with ExitStack() as stack:
        workers = [_Worker(share, first, stack) for first in range(1, count)]
        yield make_pass


def forked_map(function: Callable[[T], R], items: Sequence[T], processes: int) -> list[R]:
    with worker_pool(function, items, processes) as make_pass:
        return make_pass()


def deliver_in_order(
    make: Callable[[int], T | None], deliver: Callable[[T], R], count: int, processes: int
) -> list[R]:
    """Call `make` on 0 up to `count` in parallel, and `deliver` on the results in that order.

    Each result is delivered by the worker that made it, so only what `deliver` returns is pickled.
    The workers pass the turn round a ring of pipes, and stop before the first result that is None.
    """
    workers = max(1, min(processes, count)) if CAN_FORK else 1
    takes, gives = zip(*(multiprocessing.Pipe(duplex=False) for _ in range(workers)), strict=True)

    def run(first: int) -> list[R]:
        take, give, results = takes[first], gives[(first + 1) % workers], []
        for other in {*gives} - {give}:
            other.close()  # However a worker ends, the next one then finds its pipe closed.
        with give:
            for number in range(first, count, workers):
                if (made := make(number)) is None or (number and not _wait_for_turn(take)):
                    break
                results.append(deliver(made))
                give.send_bytes(b"")
        return results

    with ExitStack() as stack:
        for end in (*takes, *gives):
            stack.enter_context(end)
        shares = forked_map(run, range(workers), workers)
    return [shares[n % workers][n // workers] for n in range(sum(map(len, shares)))]


def _wait_for_turn(pipe: Connection) -> bool:
    with suppress(EOFError):
        return pipe.recv_bytes() == b""
    return False


class _Worker:
    """A fork that lasts as long as `stack`."""

    def __init__(self, share: Callable[..., Any], first: int, stack: ExitStack) -> None:
        self._pipe, theirs = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("fork").Process(
            target=self._serve, args=(share, first, theirs), daemon=True
        )
        stack.enter_context(self._pipe)
        with theirs:
            self._process.start()
        stack.callback(self._process.join)
        stack.callback(self._process.kill)

    def ask(self, arguments: tuple[Any, ...]) -> None:
        with suppress(ConnectionError):  # `answer` says why.
            self._pipe.send(arguments)

    def answer(self) -> Any:
        try:
            result = self._pipe.recv()
        except (EOFError, OSError):
            self._process.join()
            raise ChildProcessError(
                f"A worker of this job ended with status {self._process.exitcode}. "
                "It may have run out of memory."
            ) from None
        if isinstance(result, Exception):
            raise result
        return result

    def _serve(self, share: Callable[..., Any], first: int, pipe: Connection) -> None:
        self._pipe.close()  # If the parent is killed, the pipe then breaks, which ends this too.
        with suppress(EOFError, ConnectionError, KeyboardInterrupt):
            while True:
                arguments = pipe.recv()
                try:
                    result = share(first, arguments)
                except Exception as error:
                    error.add_note(format_exc())
                    result = error
                pipe.send(result)

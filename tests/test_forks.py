import os
import signal
import subprocess
import sys
import time

import pytest

from corpusmill.errors import UserError
from corpusmill.runtime.forks import deliver_in_order, forked_map, worker_pool


def test_results_keep_their_order_and_processes_keep_their_items():
    def add(seen, size):
        seen.append(bytes(size))
        return os.getpid(), seen

    with worker_pool(add, [[number] for number in range(5)], 3) as make_pass:
        make_pass(10**6)
        processes, found = zip(*make_pass(2), strict=True)
    assert found == tuple([number, bytes(10**6), bytes(2)] for number in range(5))
    assert processes[0] == os.getpid()
    assert len(set(processes)) == 3
    assert forked_map(len, [], 2) == []


def test_a_workers_error_is_raised_with_where_it_happened():
    def refuse(item):
        if item:
            raise UserError("No.")

    with pytest.raises(UserError, match="No") as raised:
        forked_map(refuse, [0, 1], 2)
    assert "in refuse" in raised.value.__notes__[0]


def test_a_killed_worker_is_reported():
    with pytest.raises(ChildProcessError, match="status -9"):
        forked_map(lambda item: item and os.kill(os.getpid(), signal.SIGKILL), [0, 1], 2)


def test_no_worker_outlives_an_error():
    reader, writer = os.pipe()
    with pytest.raises(ZeroDivisionError):
        forked_map(lambda item: time.sleep(3600 / item), [0, 1], 2)
    os.close(writer)
    os.set_blocking(reader, False)
    assert os.read(reader, 1) == b""  # A living worker would hold the pipe open.
    os.close(reader)


def test_no_worker_outlives_a_killed_parent():
    program = """
import os
from corpusmill.runtime.forks import worker_pool
with worker_pool(abs, [1, 2, 3], 3) as make_pass:
    print(make_pass(), flush=True)
    os.kill(os.getpid(), 9)
"""
    # Its output ends only when the workers have ended too.
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (ended.stdout, ended.stderr) == (b"[1, 2, 3]\n", b"")


@pytest.mark.parametrize(("processes", "stop"), [(1, 9), (2, 9), (3, 9), (3, 4), (2, 0)])
def test_results_are_delivered_in_order_until_something_is_none(tmp_path, processes, stop):
    def deliver(letter):
        with (tmp_path / "out").open("a") as file:
            file.write(letter)
        return letter.upper()

    (tmp_path / "out").touch()
    results = deliver_in_order(lambda n: None if n == stop else "abcdefg"[n], deliver, 7, processes)
    assert (tmp_path / "out").read_text() == "abcdefg"[:stop]
    assert results == list("ABCDEFG"[:stop])


def test_delivery_ends_when_a_worker_dies():
    with pytest.raises(ChildProcessError, match="status 3"):
        deliver_in_order(lambda number: os._exit(3) if number == 3 else number, str, 8, 2)

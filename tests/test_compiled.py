import os
import sys

from tests.support import run

PROGRAM = """
from corpusmill.runtime.compiled import kernel

@kernel
def double(number):
    return 2 * number

print(double(21))
"""


def test_a_kernel_is_cached_where_it_can_be_and_runs_where_it_cannot(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    # A file in a folder's place cannot be written into, even by root.
    (tmp_path / "__pycache__").touch()
    for cache in (tmp_path / "__pycache__", tmp_path / "cache"):
        environment = {**os.environ, "XDG_CACHE_HOME": str(cache), "NUMBA_CACHE_DIR": ""}
        assert run(sys.executable, tmp_path / "program.py", env=environment).stdout == "42\n"
    assert [path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*.nbc")] == ["cache"]

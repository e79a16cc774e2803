"""The optional dependencies, which `./run` installs when a build first needs them."""

import importlib.util
import os
import subprocess

from corpusmill.errors import UserError


def require(module: str, purpose: str, extra: str, how: str = "") -> None:
    if not importlib.util.find_spec(module) and (script := os.environ.get("CORPUSMILL_RUN")):
        subprocess.run([script, "--install", extra], check=False)
        importlib.invalidate_caches()
    if not importlib.util.find_spec(module):
        how = how or f"Run: pip install 'corpusmill[{extra}]'"
        raise UserError(f"{purpose} needs {module}, which is not installed. {how}")

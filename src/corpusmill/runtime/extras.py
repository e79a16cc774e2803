"""The optional dependencies, which `./run` installs when a build first needs them."""

import importlib.util
import os
import subprocess

from corpusmill.errors import UserError


def install(module: str, extra: str) -> bool:
    """Whether the module is there, after `./run` has had the chance to add the extra."""
    if not _has(module) and (script := os.environ.get("CORPUSMILL_RUN")):
        subprocess.run([script, "--install", extra], check=False)
        importlib.invalidate_caches()
    return _has(module)


def require(module: str, purpose: str, extra: str, how: str = "") -> None:
    if not install(module, extra):
        how = how or f"Run: pip install 'corpusmill[{extra}]'"
        raise UserError(f"{purpose} needs {module}, which is not installed. {how}")


def _has(module: str) -> bool:
    parent = module.rpartition(".")[0]  # `find_spec` fails where that is missing.
    return (not parent or _has(parent)) and bool(importlib.util.find_spec(module))

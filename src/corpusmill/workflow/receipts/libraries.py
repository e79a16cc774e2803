"""The versions of the libraries that decide a job's result, so that no upgrade mixes shards."""

from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from corpusmill.stages import LIBRARIES
from corpusmill.workflow.planning.jobs import Stage


@cache
def libraries_of(stage: Stage) -> dict[str, str]:
    packages = [
        p for module, own in LIBRARIES.items() if stage.function.startswith(module) for p in own
    ]
    return {package: _version(package) for package in packages}


@cache
def _version(package: str) -> str:
    with suppress(PackageNotFoundError):
        return version(package)
    return ""

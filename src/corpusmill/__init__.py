"""make for speech and text training data."""

from pathlib import Path

__version__ = "0.1.0"

_PACKAGE = Path(__file__).absolute().parent
_BUNDLE = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]

SNAKEFILE = str(_BUNDLE / "Snakefile")
"""The workflow, for Snakemake's `module`. The profiles and the demo lie beside it."""

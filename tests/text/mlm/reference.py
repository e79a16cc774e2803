"""KinyaBERT's own loader, run as an oracle. What it imports but does not need here is stubbed."""

import importlib.util
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import torch  # noqa: F401 - the loader imports it, and it must outlive the stubs

_STUBS = ("progressbar", "youtokentome", "kinyabert_utils", "morpho_model")
_PREFIXES = ("pos_tag", "stem", "morpheme_slot", "affix")


def load_reference(shared: Path):
    source = shared / "reference" / "kinyabert_loader.py"
    spec = importlib.util.spec_from_file_location("kinyabert_loader", source)
    module = importlib.util.module_from_spec(spec)
    with patch.dict(sys.modules, {name: MagicMock() for name in _STUBS}), warnings.catch_warnings():
        exec(
            compile(source.read_bytes(), source, "exec"), vars(module)
        )  # Leaves no bytecode there.
    return module


def reference_vocab(reference, folder: Path, **min_counts):
    tables = [f"{prefix}_vocab{part}" for prefix in _PREFIXES for part in ("", "_idx")]
    files = {f"{table}_tsv": folder / f"{table}.tsv" for table in tables}
    return reference.KBVocab(read_vocab_files=True, **files, **min_counts)


def options(use_afsets=True, predict_affixes=True):
    return SimpleNamespace(
        use_afsets=use_afsets, predict_affixes=predict_affixes, inference_model_file=None
    )

"""Masked-LM data for morphology-aware models, with KinyaBERT's model contract."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corpusmill.mlm.batch import Batch
    from corpusmill.mlm.collation import collate
    from corpusmill.mlm.dataset import MlmDataset
    from corpusmill.mlm.encoder import Encoder
    from corpusmill.mlm.item import Item
    from corpusmill.mlm.schema import Schema

__all__ = ["Batch", "Encoder", "Item", "MlmDataset", "Schema", "collate"]

_MODULES = {
    "Batch": "batch",
    "Encoder": "encoder",
    "Item": "item",
    "MlmDataset": "dataset",
    "Schema": "schema",
    "collate": "collation",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the jobs in this package start without torch."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

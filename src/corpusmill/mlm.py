"""Public API: masked-LM data. See docs/mlm.md."""

from corpusmill.text.mlm.batch import Batch
from corpusmill.text.mlm.collation import collate
from corpusmill.text.mlm.dataset import MlmDataset
from corpusmill.text.mlm.encoder import Encoder
from corpusmill.text.mlm.item import Item
from corpusmill.text.mlm.schema import Schema

__all__ = ["Batch", "Encoder", "Item", "MlmDataset", "Schema", "collate"]

"""Joining each frame with its neighbours. The PyTorch dataset is in `corpusmill.splice.dataset`."""

from corpusmill.kaldi.htk import read_htk
from corpusmill.splice.class_ids import class_id_type
from corpusmill.splice.frames import boundary_flags, context_for, splice

__all__ = ["boundary_flags", "class_id_type", "context_for", "read_htk", "splice"]

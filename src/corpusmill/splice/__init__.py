"""Public API: splicing, without torch. See docs/kaldi.md."""

from corpusmill.formats.kaldi.tables.htk import read_htk
from corpusmill.speech.splice.class_ids import class_id_type
from corpusmill.speech.splice.frames import boundary_flags, context_for, splice

__all__ = ["boundary_flags", "class_id_type", "context_for", "read_htk", "splice"]

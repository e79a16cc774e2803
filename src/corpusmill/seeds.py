"""Public API: word starts from a framewise token alignment. See docs/pretrained.md."""

from corpusmill.speech.align.pretrained.subwords import word_start_frames

__all__ = ["word_start_frames"]

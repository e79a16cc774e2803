"""Word times from outside the HMM: a CTC model, a transducer, or a stored token alignment."""

from corpusmill.seeds.pieces import word_start_frames

__all__ = ["word_start_frames"]

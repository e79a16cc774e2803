"""Realignment rounds: a frame classifier learns the last alignment, and the HMM searches with it."""

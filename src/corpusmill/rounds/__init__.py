"""Rounds: a frame classifier learns the last alignment, and the HMM searches with its scores."""

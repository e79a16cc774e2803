"""Cutting and relabelling Kaldi examples."""

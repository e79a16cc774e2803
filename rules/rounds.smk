"""Realignment rounds."""

final_alignments = lambda wildcards: planned(rules.align)(wildcards)

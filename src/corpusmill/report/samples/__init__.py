"""Samples of a build, to look at and listen to."""

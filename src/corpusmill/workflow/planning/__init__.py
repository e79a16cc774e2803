"""The jobs of a build, described before any runs. Planning imports no torch, Lhotse or numba."""

"""Planning a build and running its jobs. Planning imports no torch, lhotse or numba."""

"""One module for each subcommand. The docstring of its function is its help."""

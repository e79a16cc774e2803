"""The `speech` section of the config."""

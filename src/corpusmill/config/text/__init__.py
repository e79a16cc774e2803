"""The `text` section of the config."""

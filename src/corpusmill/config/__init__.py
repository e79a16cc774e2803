"""The config file: its schema, one module to a section, and its loader."""

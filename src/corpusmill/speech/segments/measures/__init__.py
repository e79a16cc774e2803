"""The measures that `config.measures` lists."""

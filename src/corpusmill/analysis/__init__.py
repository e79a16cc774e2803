"""The jobs that learn an analyzer and analyse each shard of text."""

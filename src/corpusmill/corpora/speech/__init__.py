"""From a speech corpus's records to utterances with ids, splits and shards."""

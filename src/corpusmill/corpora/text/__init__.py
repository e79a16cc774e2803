"""Reading a text corpus, and cutting it into shards."""

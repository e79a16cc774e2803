"""Reading corpora as people have them. Planning runs this, so it imports nothing heavy."""

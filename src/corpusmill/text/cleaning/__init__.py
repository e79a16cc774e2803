"""Making web text fit to train on: what is repaired in it, and what is dropped."""

"""A small model trained on `text/mlm`, to show that the data can be learned from."""

"""nnet2 examples: reading, cutting and relabelling them."""

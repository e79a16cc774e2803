"""Which sentences are trained on, which are held out, and which are dropped."""

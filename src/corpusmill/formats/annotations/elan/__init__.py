"""ELAN's annotation files. They are kept as XML trees, since a model of them would lose parts."""

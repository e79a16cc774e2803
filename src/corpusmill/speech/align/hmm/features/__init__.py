"""From stored filterbanks to the features that the acoustic model scores."""

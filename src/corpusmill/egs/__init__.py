"""The stage that cuts and relabels Kaldi examples. Their dataset is in `corpusmill.egs.dataset`."""

# What icefall's egs/librispeech/ASR/prepare.sh makes for a transducer: see docs/datasets.md.
#
#   lhotse download librispeech --full examples/data && lhotse download musan examples/data
#   corpusmill build examples/icefall.yaml

output_dir: results/icefall
targets: [datasets]
tokenizers: {kinds: [sentencepiece], vocab_size: 500}
speech:
  corpora:
    train-clean-100: {path: data/LibriSpeech/train-clean-100, format: librispeech, split: train}
    dev-clean: {path: data/LibriSpeech/dev-clean, format: librispeech, split: dev}
    test-clean: {path: data/LibriSpeech/test-clean, format: librispeech, split: test}
    musan: {path: data/musan, format: audio, window_s: 10}
  features: {preset: lhotse}
  speeds: [0.9, 1.0, 1.1]
  segments: {max_s: 40}  # No utterance is this long, so none is cut and the aligner never runs.
  align: {drop_suspect: false}  # LibriSpeech's transcripts have been checked.
  filter: {min_duration_s: 1, max_duration_s: 20}
  export: {formats: [lhotse]}

# Word timings and tokenizers for one language of a Common Voice release.
# A path to the language's folder would train on the rest of validated.tsv too.

output_dir: results/common-voice
targets: [words, tokenizers, report]
speech:
  corpora:
    train: {path: data/cv-corpus/rw/train.tsv, format: commonvoice, split: train}
    test: {path: data/cv-corpus/rw/test.tsv, format: commonvoice, split: test}

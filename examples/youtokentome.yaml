# All three tokenizers, from the demo's transcripts and text. Needs the `youtokentome` extra.
#
#     corpusmill build examples/youtokentome.yaml tokenizers

output_dir: results
targets: [tokenizers]

tokenizers:
  kinds: [char, sentencepiece, youtokentome]
  vocab_size: 300

speech:
  corpora:
    demo: {path: ../demo/speech}

text:
  corpora:
    pages: {path: ../demo/text}

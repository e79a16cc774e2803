# Long recordings with untimed, punctuated text, to clips that fine-tune Whisper:
#
#   datasets.load_dataset("examples/results/whisper/datasets/huggingface")

output_dir: results/whisper
targets: [datasets, words]   # `corpusmill review` needs `words`
speech:
  corpora:
    readings: {path: data/readings}
  segments: {min_s: 5, max_s: 30}
  filter: {min_score: 0.8}
  export: {formats: [huggingface], sample_rate: 16000}

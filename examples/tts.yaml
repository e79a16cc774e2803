# One reader's chapters with their text, to sentences in LJSpeech's layout, for speech synthesis.

output_dir: results/tts
targets: [datasets, words]   # `corpusmill review` needs `words`
speech:
  corpora:
    book: {path: data/book}
  segments: {min_s: 2, max_s: 12}
  filter: {min_duration_s: 1, max_duration_s: 12, min_score: 0.8}
  normalize:
    replace: [['\bMr\.', Mister], ['&', and]]
  export: {formats: [ljspeech], sample_rate: 22050}

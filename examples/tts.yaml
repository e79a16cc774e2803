# Chapters with their text, to clean and level clips for speech synthesis. See docs/synthesis.md.

output_dir: results/tts
targets: [datasets, words, report]   # `corpusmill review` needs `words`
speech:
  corpora:
    # The table's columns are file, speaker, text and, for the filter below, rating.
    book: {path: data/book/metadata.csv, format: table, language: en}
  segments: {min_s: 2, max_s: 12}
  filter:
    min_duration_s: 1
    max_duration_s: 12
    min_score: 0.8
    min_snr_db: 20
    max_clipped_share: 0.001
    min_bandwidth_hz: 7000
    min_pause_before_s: 0.05
    min_pause_after_s: 0.05
    drop_digits: true
    metadata: {rating: {min: 3}}
  normalize:
    numbers: spell
    replace: [['\bMr\.', Mister], ['&', and]]
  export: {formats: [ljspeech, shar], sample_rate: 22050, loudness_lufs: -23, speakers: true}

# The host workflow's config. corpusmill's own settings lie under `mill`.
mill:
  output_dir: results
  speech:
    corpora:
      demo: {path: ../../demo/speech}

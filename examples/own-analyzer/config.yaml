# The demo's text, analysed by the class `English` in english.py:
#   corpusmill build examples/own-analyzer/config.yaml mlm
text:
  corpora:
    pages: {path: ../../demo/text}
  analyzer:
    import_path: english:English
    reads: [irregular.csv]

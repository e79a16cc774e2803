# The demo, and a config to start your own from. docs/settings.md lists every setting.
# Paths are relative to this file.
output_dir: results

speech:
  corpora:
    # Audio files, each beside a .txt of the same name. The subfolder names the speaker.
    demo: {path: demo/speech, format: folder}
  align:
    # Train a frame classifier once, realign with it, and relabel the egs.
    rounds: 1

text:
  corpora:
    # A sentence to a line, with a blank line between documents.
    pages: {path: demo/text, format: raw}

# Word timings for interviews that are listed in a spreadsheet, with the speaker's microphone on
# the left channel.

output_dir: results/field-recordings
targets: [words, report]
speech:
  corpora:
    interviews:
      path: data/interviews.csv
      format: table
      encoding: cp1252
      channel: 0
      columns: {audio: Tape, speaker: Consultant, start: From, end: To, text: Orthography}

# nnet2 examples from a Kaldi data folder of telephone speech, whose wav.scp pipes from sph2pipe.

output_dir: results/kaldi
targets: [egs, splice]
speech:
  corpora:
    train: {path: data/train, format: kaldi, allow_commands: true}
  features: {sample_rate: 8000}
  align: {rounds: 1}
  egs: {left_context: 13, right_context: 9}

"""Train the aligner's starter network, and write it into the package.

    python -m starter LIBRISPEECH... demo/speech

It needs eSpeak NG's library and the `dev` extra, and takes about a quarter of an hour on one core.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from corpusmill.speech.align.hmm import features
from starter.network import train
from starter.readings import align_readings, read_readings
from starter.scenes import Studio
from starter.voices import Synthesiser

_SYNTHETIC_SENTENCES = 600

parser = argparse.ArgumentParser("python -m starter", description=__doc__)
parser.add_argument("corpora", nargs="+", type=Path, help="English, under CC BY or a freer licence")
parser.add_argument("--steps", type=int, default=7000)
parser.add_argument("--output", type=Path, default=Path(features.__file__).parent, help="a folder")
options = parser.parse_args()

with tempfile.TemporaryDirectory() as work:
    align_readings([corpus.resolve() for corpus in options.corpora], Path(work))
    readers = read_readings(Path(work))
random, synthesiser = np.random.default_rng(0), Synthesiser()
synthetic = [synthesiser.say(random) for _ in range(_SYNTHETIC_SENTENCES)]
train(Studio(readers, synthetic, random), options.steps).save(options.output)

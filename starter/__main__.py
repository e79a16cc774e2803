"""Train the aligner's starter network further, and write it into the package.

    python -m starter

It needs eSpeak NG's library, the `dev` extra and the corpora in `CORPUSMILL_SHARED`, and takes
about six minutes on one core that has bfloat16.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.support import DATA, ROOT
from corpusmill.speech.align.hmm import features
from corpusmill.speech.align.hmm.features.starter import Starter
from starter.network import train
from starter.readings import read_readers
from starter.scenes import Studio
from starter.voices import Synthesiser

_SYNTHETIC_SENTENCES = 600
_VOICES = DATA / "voices"
# Each is under CC BY or a freer licence. The Yoruba of `voices` is set aside, to test on.
_CORPORA = {
    "de": [_VOICES / "german"],
    "nl": [_VOICES / "dutch"],
    "sw": [_VOICES / "swahili"],
    "es": [_VOICES / "spanish"],
    "fr": [_VOICES / "french"],
    "pt": [_VOICES / "portuguese"],
    "en": [
        DATA / "librispeech-hour",
        DATA / "librispeech-test-other",
        ROOT / "demo/speech",
        _VOICES / "english-learners",
    ],
}

parser = argparse.ArgumentParser("python -m starter", description=__doc__)
parser.add_argument("--steps", type=int, default=8000)
parser.add_argument("--from-nothing", action="store_true", help="not from the package's weights")
parser.add_argument("--output", type=Path, default=Path(features.__file__).parent, help="a folder")
options = parser.parse_args()

random, synthesiser = np.random.default_rng(0), Synthesiser()
readers = [one for pair in _CORPORA.items() for one in read_readers(*pair, synthesiser, random)]
synthetic = [synthesiser.say(random) for _ in range(_SYNTHETIC_SENTENCES)]
studio = Studio(readers, synthetic, DATA / "sounds", np.random.default_rng(1))
train(studio, options.steps, None if options.from_nothing else Starter.load()).save(options.output)

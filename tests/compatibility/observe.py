"""What the public API reads from a build's stored formats: python observe.py RESULTS

It runs under a release to record what that saw, and under today's code to compare. So it uses only
released names.
"""

import json
import sys
from pathlib import Path

from corpusmill.egs.dataset import EgsDataset
from corpusmill.mlm import MlmDataset, collate
from corpusmill.morphology import load_analyzer
from corpusmill.probe import Probe
from corpusmill.tokenizers import CharTokenizer, load_subwords
from corpusmill.vocab import Vocabularies

SENTENCE = "The millers were grinding wheat."


def observe(results: Path) -> dict:
    data = MlmDataset(results / "text/mlm", seed=0)
    batch = collate([data[number] for number in range(len(data))])
    vocab = Vocabularies.load(results / "text/vocab")
    analyses = load_analyzer(results / "text/analyzer").analyse(SENTENCE)
    (guesses,) = Probe(results / "text/probe").fill("He went down to the <MSK>.", count=1)
    egs = EgsDataset(results / "speech/demo/egs.scp")
    return {
        "stems": batch.stems.tolist(),
        "predicted": batch.predicted_stems.tolist(),
        "names": [list(part.names) for part in (vocab.tags, vocab.stems, vocab.reduced_stems)],
        "analyses": [[word.tag, list(word.stems), list(word.affixes)] for word in analyses],
        "guess": guesses[0].stem,
        "labels": [int(egs[number][1]) for number in range(0, len(egs), 10)],
        "characters": CharTokenizer.load(results / "tokenizers/char").encode(SENTENCE),
        "subwords": load_subwords(results / "tokenizers/sentencepiece").encode(SENTENCE),
    }


if __name__ == "__main__":
    json.dump(observe(Path(sys.argv[1])), sys.stdout)

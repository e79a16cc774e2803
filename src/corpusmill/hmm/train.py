"""Training the aligner."""

import logging
from pathlib import Path

from corpusmill.config.features import FeatureSettings
from corpusmill.files import write_json
from corpusmill.hmm.em import Example, flat_start, reestimate
from corpusmill.hmm.frontend import NormalizedShard, with_deltas
from corpusmill.hmm.graph import build_graph, min_frames
from corpusmill.hmm.inventory import Inventory
from corpusmill.hmm.lexicon import read_lexicon
from corpusmill.hmm.model import Aligner
from corpusmill.hmm.sample import ShardSample
from corpusmill.hmm.spelling import UNKNOWN, spell
from corpusmill.normalize import written_words

log = logging.getLogger(__name__)


def train_aligner(
    samples: list[ShardSample],
    settings: FeatureSettings,
    lexicon: Path | None,
    features: list[Path],
    seeds: list[Path],
    output: Path,
    threads: int = 1,
) -> None:
    pronunciations = read_lexicon(lexicon) if lexicon else {}
    examples = []
    for sample, folder in zip(samples, features, strict=True):
        shard = NormalizedShard(folder, sample.transcripts)
        for transcript in sample.transcripts:
            if transcript.id in sample.chosen and transcript.id in shard:
                heard = shard.hear(transcript.id)
                words = [spell(word, pronunciations) for word in written_words(transcript.text)]
                if min_frames(words) <= len(heard.speech):
                    examples.append(Example(with_deltas(heard.cepstra), heard.speech, words))
    units = {u for e in examples for word in e.words for spelling in word for u in spelling}
    acoustics = flat_start(Inventory.of(unit.sound for unit in units), examples)
    graphs = [build_graph(example.words, acoustics.inventory) for example in examples]
    history = []
    for iteration in range(1, 17):
        done = reestimate(acoustics, examples, graphs, 0.2, threads)
        acoustics = done.acoustics
        gaussians = int((acoustics.mixtures.weights > 0).sum())
        history.append(
            {"iteration": iteration, "log_likelihood": done.log_likelihood, "gaussians": gaussians}
        )
        if iteration in (8, 11):
            mixtures = acoustics.mixtures.split(done.occupancy)
            acoustics = type(acoustics)(acoustics.inventory, mixtures, acoustics.transitions)
    symbols = ["<blk>", UNKNOWN.symbol, *sorted({unit.symbol for unit in units - {UNKNOWN}})]
    Aligner(acoustics, symbols, pronunciations, settings).save(output)
    write_json(output / "history.json", {"version": 1, "iterations": history})
    log.info("Trained on %d utterances.", len(examples))

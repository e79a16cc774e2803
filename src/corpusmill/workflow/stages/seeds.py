"""Planning the methods that seed the HMM."""

from corpusmill.config.root import Config
from corpusmill.workflow.jobs import Stage
from corpusmill.workflow.planner import Planner

SEED = Stage("seed_words", "corpusmill.seeds.shard:seed_words", 1, "words")


def runs_network(config: Config) -> bool:
    return config.speech.align.method in ("ctc", "transducer")


def add_jobs(planner: Planner) -> None:
    align = planner.config.speech.align
    if align.method == "hmm":
        return
    for shard in planner.all_shards:
        arguments = {
            "method": align.method,
            "model": align.model,
            "clips": planner.records([utterance.clip for utterance in shard.utterances]),
            "texts": planner.records([utterance.text for utterance in shard.utterances]),
        }
        planner.add(SEED, shard.wildcards, arguments)

"""Planning the sifting of sentences."""

from corpusmill.config.root import Config
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage

SIFT = Stage("sift_sentences", f"{__package__}.sift:sift_sentences", 2, "vocab")

_ONE_BUCKET = Cost(mem_mb=200)
_PER_MB = Cost(seconds=1 / 100, disk_mb=1 / 100)


def add_jobs(planner: CorpusPlanner) -> None:
    if sieve := sieve_argument(planner.config):
        mb = sum(s.size_bytes for shards in planner.text_shards.values() for s in shards) / 1e6
        arguments = sieve | {"corpora": list(planner.text_shards)}
        planner.add(SIFT, {}, arguments, _ONE_BUCKET + _PER_MB * mb)


def sieve_argument(config: Config) -> dict[str, object]:
    """Empty if all of the text is for training."""
    deduplicate, share = config.text.deduplicate, config.text.mlm.held_out
    sieve = {"deduplicate": deduplicate, "held_out": share, "seed": config.seed if share else 0}
    return {"sieve": sieve} if deduplicate or share else {}

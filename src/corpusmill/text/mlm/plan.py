"""Planning masked-LM shards."""

from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.text.vocab.plan import million_positions, vocabulary_cost
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage

PACK = Stage("pack_items", f"{__package__}.pack:pack_items", 2, "mlm")
MASK = Stage("mask_items", f"{__package__}.store:mask_items", 1, "mlm")

_PACKING_PER_MILLION_POSITIONS = Cost(mem_mb=40, seconds=1, disk_mb=9)
_MASKING_PER_MILLION_POSITIONS = Cost(seconds=0.1, disk_mb=0.6)


def add_jobs(planner: CorpusPlanner) -> None:
    settings, seed = planner.config.text.mlm, planner.config.seed
    vocabulary = vocabulary_cost(planner)
    for corpus, shards in planner.text_shards.items():
        for shard in shards:
            planner.add(
                PACK,
                {"corpus": corpus, "shard": shard.name},
                {"max_seq_len": settings.max_seq_len},
                vocabulary + _PACKING_PER_MILLION_POSITIONS * million_positions([shard]),
            )
    masked = settings.epochs * sum(map(million_positions, planner.text_shards.values()))
    cost = vocabulary + _MASKING_PER_MILLION_POSITIONS * masked
    planner.add(MASK, {}, {"settings": settings, "seed": seed}, cost)

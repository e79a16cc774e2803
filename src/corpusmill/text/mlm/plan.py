"""Planning masked-LM shards."""

from corpusmill.text.vocab.plan import million_positions, vocabulary_mem_mb
from corpusmill.workflow.jobs import Cost, Stage
from corpusmill.workflow.planner import Planner

PACK = Stage("pack_items", "corpusmill.text.mlm.pack:pack_items", 1, "mlm")
MASK = Stage("mask_items", "corpusmill.text.mlm.store:mask_items", 1, "mlm")


def add_jobs(planner: Planner) -> None:
    settings, seed = planner.config.text.mlm, planner.config.seed
    packing = {
        "max_seq_len": settings.max_seq_len,
        "held_out": settings.held_out,
        "seed": seed if settings.held_out else 0,
    }
    mem_mb, total = vocabulary_mem_mb(planner), 0.0
    for corpus, shards in planner.text_shards.items():
        for shard in shards:
            millions = million_positions([shard])
            total += millions
            planner.add(
                PACK,
                {"corpus": corpus, "shard": shard.name},
                {"shard": shard.name, **packing},
                cost=Cost(mem_mb + 40 * millions, seconds=2 + millions, disk_mb=9 * millions),
            )
    planner.add(
        MASK,
        {},
        {"settings": settings, "seed": seed},
        cost=Cost(
            mem_mb,
            seconds=2 + 0.1 * total * settings.epochs,
            disk_mb=0.6 * total * settings.epochs,
        ),
    )

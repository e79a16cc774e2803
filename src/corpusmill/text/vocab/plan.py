"""Planning vocabularies."""

from collections.abc import Iterable

from corpusmill.errors import UserError
from corpusmill.records import TextShard
from corpusmill.text.vocab.tables import find_tables
from corpusmill.workflow.jobs import Cost, Stage
from corpusmill.workflow.planner import Planner

READ = Stage("read_parsed", "corpusmill.text.vocab.read:read_parsed", 1, "vocab")
MERGE = Stage("merge_counts", "corpusmill.text.vocab.count:merge_counts", 1, "vocab")
BUILD = Stage("build_vocabularies", "corpusmill.text.vocab.build:build_vocabularies", 1, "vocab")
EXPORT = Stage("export_parsed", "corpusmill.text.vocab.export:export_parsed", 1, "vocab")

_POSITIONS_PER_MB = {"parsed": 50_000, "conllu": 20_000}
_POSITIONS_PER_RAW_MB = 220_000


def million_positions(shards: Iterable[TextShard]) -> float:
    """An estimate, from the size of the files."""
    per_mb = _POSITIONS_PER_MB.get
    return sum(s.size_bytes * per_mb(s.format, _POSITIONS_PER_RAW_MB) for s in shards) / 1e12


def vocabulary_mem_mb(planner: Planner) -> float:
    """Names grow roughly with the square root of the text."""
    millions = sum(map(million_positions, planner.text_shards.values()))
    return 500 + 100 * millions**0.5


def add_jobs(planner: Planner) -> None:
    config = planner.config
    mem_mb = vocabulary_mem_mb(planner)
    for corpus, shards in planner.text_shards.items():
        for shard in shards:
            if shard.format == "parsed":
                mb = shard.size_bytes / 1e6
                planner.add(
                    READ,
                    {"corpus": corpus, "shard": shard.name},
                    {"shard": planner.records(shard)},
                    cost=Cost(mem_mb=400 + 2 * mb, seconds=1 + mb / 40, disk_mb=0.4 * mb),
                )
        names = [shard.name for shard in shards]
        planner.add(
            MERGE,
            {"corpus": corpus},
            {"corpus": corpus, "shards": names, "max_rejected_share": config.max_rejected_share},
            cost=Cost(mem_mb=mem_mb, seconds=1 + len(shards) / 4),
        )
    planner.add(
        BUILD,
        {},
        {"settings": config.text.vocab},
        sources=_frozen_digests(planner),
        cost=Cost(mem_mb=mem_mb, seconds=mem_mb / 100),
    )
    parsed = config.text.parsed
    for corpus, shards in planner.text_shards.items() if parsed.write else ():
        millions = million_positions(shards)
        planner.add(
            EXPORT,
            {"corpus": corpus},
            {"tfidf_range": parsed.tfidf_range if parsed.tfidf else None},
            cost=Cost(mem_mb=mem_mb + 500, seconds=2 + 2 * millions, disk_mb=20 * millions),
        )


def _frozen_digests(planner: Planner) -> list[str]:
    text = planner.config.text
    folder, sets = text.vocab.dir, text.vocab.affix_sets
    if folder:
        if folder.is_relative_to(planner.config.output_dir / "text"):
            raise UserError(
                f"text.vocab.dir: {folder} lies where this build writes. "
                "Choose another output_dir, or copy the vocabularies elsewhere."
            )
        files = find_tables(folder, sets.dictionary, sets.map)
        return [f"{name} {planner.cache.content_digest(path)}" for name, path in files.items()]
    if sets.dictionary or sets.map:
        raise UserError("text.vocab.affix_sets names files of affix ids, so set text.vocab.dir.")
    if len({corpus.format == "parsed" for corpus in text.corpora.values()}) > 1:
        raise UserError(
            "A `parsed` corpus holds ids and the other text corpora hold words. To mix them, set "
            "text.vocab.dir to the vocabularies that the parsed corpus was written with."
        )
    return []

"""Planning word timings and aligned cuts."""

from corpusmill.workflow.jobs import Cost, Stage
from corpusmill.workflow.planner import Planner
from corpusmill.workflow.shards import SpeechShard

CUT = Stage("cut_pieces", "corpusmill.speech.export.shard:cut_pieces", 1, "words")
TIMINGS = Stage("export_timings", "corpusmill.speech.export.timings:export_timings", 1, "words")
MANIFESTS = Stage(
    "export_manifests", "corpusmill.speech.export.manifests:export_manifests", 1, "words"
)
LIST = Stage("list_rejections", "corpusmill.speech.export.rejections:list_rejections", 1, "words")
CHECK = Stage(
    "check_rejections", "corpusmill.speech.export.rejections:check_rejections", 1, "words"
)


def add_jobs(planner: Planner) -> None:
    for corpus, shards in planner.shards.items():
        for shard in shards:
            _add_pieces(planner, shard)
        _add_exports(planner, corpus)
        _add_accounts(planner, corpus)


def _add_pieces(planner: Planner, shard: SpeechShard) -> None:
    # Not whole utterances: their `source` has a line number, which any added record would move.
    planner.add(
        CUT,
        shard.wildcards,
        {
            "clips": planner.records(shard.clips_json),
            "transcripts": planner.records(shard.transcripts_json),
            "source_ids": planner.records([u.source_id for u in shard.utterances]),
        },
        cost=Cost(mem_mb=400, seconds=2 + shard.hours, disk_mb=3 * shard.hours),
    )


def _add_exports(planner: Planner, corpus: str) -> None:
    speech = planner.config.speech
    hours = sum(shard.hours for shard in planner.shards[corpus])
    mem_mb = 400 + len(planner.scans[corpus].utterances) / 400
    planner.add(
        TIMINGS,
        {"corpus": corpus},
        {"corpus_path": speech.corpora[corpus].path},
        cost=Cost(mem_mb=mem_mb, seconds=2 + hours, disk_mb=3 * hours),
    )
    planner.add(
        MANIFESTS,
        {"corpus": corpus},
        {"settings": speech.features, "drop_suspect": speech.align.drop_suspect},
        cost=Cost(mem_mb=mem_mb, seconds=2 + hours, disk_mb=hours),
    )


def _add_accounts(planner: Planner, corpus: str) -> None:
    scan = planner.scans[corpus]
    origins = {u.id: (u.source_id, u.source) for u in scan.utterances}
    planner.add(
        LIST,
        {"corpus": corpus},
        {"scanned": planner.records(scan.rejections), "origins": planner.records(origins)},
        cost=Cost(mem_mb=300 + len(origins) / 1000),
    )
    planner.add(
        CHECK,
        {"corpus": corpus},
        {"corpus": corpus, "max_share": planner.config.max_rejected_share},
    )

"""Planning features."""

from corpusmill.workflow.costs import PER_LISTED_UTTERANCE, Cost
from corpusmill.workflow.jobs import Stage
from corpusmill.workflow.planner import Argument, Planner
from corpusmill.workflow.shards import SpeechShard

EXTRACT = Stage("extract_features", f"{__package__}.extract:extract_features", 2, "features")
LIST = Stage(
    "list_audio_rejections",
    "corpusmill.speech.accounts:list_rejections",
    1,
    "features",
    stands_in_for="list_rejections",
)
INDEX = Stage(
    "index_features", f"{__package__}.index:index_features", 1, "features", holds_paths=True
)

FRAMES_PER_HOUR = 360_000
_FLOAT_BYTES = 4
_PER_HOUR = Cost(seconds=15)
_PER_HOUR_OF_THE_LONGEST = Cost(mem_mb=2000)  # Its samples and spectra are in memory at once.


def feature_mb_per_hour(planner: Planner) -> float:
    return FRAMES_PER_HOUR * planner.config.speech.features.num_mel_bins * _FLOAT_BYTES / 1e6


def listing_cost(planner: Planner, corpus: str) -> Cost:
    """Of a job that goes through all of a corpus's utterances."""
    return PER_LISTED_UTTERANCE * len(planner.scans[corpus].utterances)


def audio_of(planner: Planner, shard: SpeechShard) -> Argument:
    """A shard's clips, known by their content and not by where their files lie."""
    return planner.records(shard.clips_json, shard.audio_identity)


def origins_of(planner: Planner, corpus: str) -> dict[str, Argument]:
    """What the scan rejected, and where the corpus lists each of the other records."""
    scan = planner.scans[corpus]
    origins = {u.id: (u.source_id, u.source) for u in scan.utterances}
    return {"scanned": planner.records(scan.rejections), "origins": planner.records(origins)}


def add_jobs(planner: Planner) -> None:
    config = planner.config
    per_hour = _PER_HOUR + Cost(disk_mb=feature_mb_per_hour(planner))
    for corpus, shards in planner.shards.items():
        for shard in shards:
            planner.add(
                EXTRACT,
                shard.wildcards,
                {"clips": audio_of(planner, shard), "settings": config.speech.features},
                per_hour * shard.hours + _PER_HOUR_OF_THE_LONGEST * shard.longest_hours,
            )
        cost = listing_cost(planner, corpus)
        planner.add(LIST, {"corpus": corpus}, origins_of(planner, corpus), cost)
        limit = {"corpus": corpus, "max_share": config.max_rejected_share}
        planner.add(INDEX, {"corpus": corpus}, limit, cost)

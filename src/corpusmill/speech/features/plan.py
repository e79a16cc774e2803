"""Planning features."""

from corpusmill.workflow.jobs import Cost, Stage
from corpusmill.workflow.planner import Planner

EXTRACT = Stage(
    "extract_features", "corpusmill.speech.features.extract:extract_features", 1, "features"
)
INDEX = Stage("index_features", "corpusmill.speech.features.index:index_features", 1, "features")

FRAMES_PER_HOUR = 360_000


def feature_mb_per_hour(planner: Planner) -> float:
    return FRAMES_PER_HOUR * planner.config.speech.features.num_mel_bins * 4 / 1e6


def add_jobs(planner: Planner) -> None:
    for corpus, shards in planner.shards.items():
        for shard in shards:
            clips = planner.records(shard.clips_json)
            planner.add(
                EXTRACT,
                shard.wildcards,
                {"clips": clips, "settings": planner.config.speech.features},
                cost=Cost(
                    mem_mb=400 + 2000 * shard.longest_hours,
                    seconds=15 * shard.hours,
                    disk_mb=feature_mb_per_hour(planner) * shard.hours,
                ),
            )
        planner.add(INDEX, {"corpus": corpus})

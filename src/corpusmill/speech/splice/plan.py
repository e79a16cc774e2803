"""Planning spliced features."""

from corpusmill.config.egs import DEFAULT_CONTEXT
from corpusmill.config.speech import SpeechSettings
from corpusmill.errors import UserError
from corpusmill.speech.features.plan import feature_mb_per_hour
from corpusmill.speech.splice.frames import context_for
from corpusmill.workflow.jobs import Cost, Stage
from corpusmill.workflow.planner import Planner

SPLICE = Stage("splice_features", "corpusmill.speech.splice.stage:splice_features", 1, "splice")
INDEX = Stage("index_spliced", "corpusmill.speech.splice.stage:index_spliced", 1, "splice")


def add_jobs(planner: Planner) -> None:
    left, right = _contexts(planner.config.speech)
    mb_per_hour = feature_mb_per_hour(planner)
    for corpus, shards in planner.shards.items():
        for shard in shards:
            disk_mb = (left + 1 + right) * mb_per_hour * shard.hours
            cost = Cost(300 + mb_per_hour * shard.longest_hours, 1 + disk_mb / 200, disk_mb)
            planner.add(SPLICE, shard.wildcards, {"left": left, "right": right}, cost=cost)
        planner.add(
            INDEX,
            {"corpus": corpus},
            cost=Cost(mem_mb=300 + len(planner.scans[corpus].utterances) / 2000),
        )


def _contexts(speech: SpeechSettings) -> list[int]:
    settings = speech.splice
    if settings.model_dim is None:
        given = settings.left_context, settings.right_context
        return [DEFAULT_CONTEXT if context is None else context for context in given]
    try:
        return [context_for(speech.features.num_mel_bins, settings.model_dim)] * 2
    except UserError as error:
        raise UserError(f"speech.splice.model_dim: {error}") from error

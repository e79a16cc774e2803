"""Planning spliced features."""

from corpusmill.config.speech.egs import DEFAULT_CONTEXT
from corpusmill.config.speech.section import SpeechSettings
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.errors import UserError
from corpusmill.speech.features.plan import feature_mb_per_hour, listing_cost
from corpusmill.speech.splice.frames import context_for
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage

SPLICE = Stage("splice_features", f"{__package__}.stage:splice_features", 1, "splice")
INDEX = Stage("index_spliced", f"{__package__}.stage:index_spliced", 1, "splice", holds_paths=True)

_PER_MB_WRITTEN = Cost(seconds=1 / 200, disk_mb=1)


def add_jobs(planner: CorpusPlanner) -> None:
    left, right = _contexts(planner.config.speech)
    mb_per_hour = feature_mb_per_hour(planner)
    for corpus, shards in planner.shards.items():
        for shard in shards:
            written = _PER_MB_WRITTEN * ((left + 1 + right) * mb_per_hour * shard.hours)
            held = Cost(mem_mb=mb_per_hour * shard.longest_hours)
            planner.add(SPLICE, shard.wildcards, {"left": left, "right": right}, written + held)
        planner.add(INDEX, {"corpus": corpus}, cost=listing_cost(planner, corpus))


def _contexts(speech: SpeechSettings) -> list[int]:
    settings = speech.splice
    if settings.model_dim is None:
        given = settings.left_context, settings.right_context
        return [DEFAULT_CONTEXT if context is None else context for context in given]
    try:
        return [context_for(speech.features.num_mel_bins, settings.model_dim)] * 2
    except UserError as error:
        raise UserError(f"speech.splice.model_dim: {error}") from error

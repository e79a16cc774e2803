"""Planning the encoder, whose revision is fixed here, before any job runs."""

from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.speech.align.encoder.revisions import of_saved_aligner, resolve
from corpusmill.speech.models import FETCH_ENCODER, Pretrained
from corpusmill.workflow.planning.costs import TORCH, Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument

ENCODE = Stage(
    "encode_audio",
    f"{__package__}.encode:encode_shard",
    1,
    "words",
    runs_network=True,
    prepare=FETCH_ENCODER,
)

# The model's size is not known here, so these allow for one of a few hundred million weights.
_MODEL = TORCH + Cost(mem_mb=2000, seconds=10)
_PER_HOUR = Cost(seconds=400, disk_mb=280)
_PER_HOUR_OF_THE_LONGEST = Cost(mem_mb=700)


def add_jobs(planner: CorpusPlanner) -> None:
    settings = planner.config.speech.align
    if saved := planner.fixed_aligner:
        chosen = of_saved_aligner(planner.cache, saved, settings.encoder)
    else:
        chosen = resolve(planner.cache, settings.encoder) if settings.encoder else None
    if chosen is None:
        return
    encoder = Pretrained(*chosen)
    model = {"encoder": Argument(encoder), "revision": Argument(..., encoder.revision)}
    for shard in planner.all_shards:
        planner.add(
            ENCODE,
            shard.wildcards,
            {"clips": planner.audio(shard), **model},
            _MODEL + _PER_HOUR * shard.hours + _PER_HOUR_OF_THE_LONGEST * shard.longest_hours,
        )

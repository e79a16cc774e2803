"""Planning features."""

from dataclasses import replace

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.formats.features import FLOAT_BYTES
from corpusmill.records import Utterance
from corpusmill.speech.align.hmm.header import read_header
from corpusmill.workflow.planning.costs import PER_LISTED_UTTERANCE, Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument

EXTRACT = Stage("extract_features", f"{__package__}.extract:extract_features", 3, "features")
FOR_ALIGNER = replace(EXTRACT, rule="extract_aligner_features", target="words")
LIST = Stage("list_audio_rejections", "corpusmill.speech.accounts:list_rejections", 1, "features")
INDEX = Stage(
    "index_features", f"{__package__}.index:index_features", 1, "features", holds_paths=True
)

FRAMES_PER_HOUR = 360_000
_PER_HOUR = Cost(seconds=15, disk_mb=15)  # The disk holds its levels.
_PER_HOUR_OF_THE_LONGEST = Cost(mem_mb=2000)  # Its samples and spectra are in memory at once.


def feature_mb_per_hour(planner: CorpusPlanner) -> float:
    return _mb_per_hour(planner.config.speech.features)


def _mb_per_hour(settings: FeatureSettings) -> float:
    return FRAMES_PER_HOUR * settings.num_mel_bins * FLOAT_BYTES / 1e6


def extraction_cost(settings: FeatureSettings, hours: float, longest_hours: float) -> Cost:
    disk = Cost(disk_mb=_mb_per_hour(settings))
    return (_PER_HOUR + disk) * hours + _PER_HOUR_OF_THE_LONGEST * longest_hours


def aligner_features(planner: CorpusPlanner) -> FeatureSettings:
    """The aligner listens to Kaldi's filterbanks, so that no preset changes a timing."""
    stored, saved = planner.config.speech.features, planner.config.speech.align.saved_aligner
    if stored.preset == "kaldi":
        return stored
    trained = read_header(saved).get("features", {}) if saved else {}
    return FeatureSettings(**trained | {"sample_rate": stored.sample_rate})


def listing_cost(planner: CorpusPlanner, corpus: str) -> Cost:
    """Of a job that goes through all of a corpus's utterances."""
    return PER_LISTED_UTTERANCE * planner.corpora[corpus].size


def origins_of(planner: CorpusPlanner, corpus: str) -> dict[str, Argument]:
    """What the scan rejected, and where the corpus lists each of the other records."""
    scanned = planner.records(planner.corpora[corpus].rejections)
    return {"scanned": scanned, "origins": planner.corpus_records(corpus, _origins)}


def _origins(utterances: list[Utterance]) -> dict[str, tuple[str, str]]:
    return {u.id: (u.source_id, u.source) for u in utterances}


def add_jobs(planner: CorpusPlanner) -> None:
    config = planner.config
    for corpus, shards in planner.audio_shards.items():
        _add_extraction(planner, EXTRACT, shards, config.speech.features)
        cost, origins = listing_cost(planner, corpus), origins_of(planner, corpus)
        planner.add(LIST, {"corpus": corpus}, origins, cost)
        if corpus in planner.untranscribed:  # No later stage adds to its rejections.
            planner.add(replace(LIST, rule="list_rejections"), {"corpus": corpus}, origins, cost)
        limit = {"corpus": corpus, "max_share": config.max_rejected_share}
        planner.add(INDEX, {"corpus": corpus}, limit, cost)
    if (heard := aligner_features(planner)) != config.speech.features:
        _add_extraction(planner, FOR_ALIGNER, planner.all_shards, heard)


def _add_extraction(
    planner: CorpusPlanner, stage: Stage, shards: list[SpeechShard], settings: FeatureSettings
) -> None:
    for shard in shards:
        arguments = {"clips": planner.audio(shard), "settings": settings}
        cost = extraction_cost(settings, shard.hours, shard.longest_hours)
        planner.add(stage, shard.wildcards, arguments, cost)

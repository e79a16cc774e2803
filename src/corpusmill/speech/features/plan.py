"""Planning features."""

from dataclasses import replace

from corpusmill.config.features import FeatureSettings
from corpusmill.formats.features import FLOAT_BYTES
from corpusmill.speech.align.hmm.header import read_header
from corpusmill.workflow.planning.costs import PER_LISTED_UTTERANCE, Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument, Planner
from corpusmill.workflow.planning.shards import SpeechShard

EXTRACT = Stage("extract_features", f"{__package__}.extract:extract_features", 2, "features")
FOR_ALIGNER = replace(EXTRACT, rule="extract_aligner_features", target="words")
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
_PER_HOUR = Cost(seconds=15)
_PER_HOUR_OF_THE_LONGEST = Cost(mem_mb=2000)  # Its samples and spectra are in memory at once.


def feature_mb_per_hour(planner: Planner) -> float:
    return _mb_per_hour(planner.config.speech.features)


def _mb_per_hour(settings: FeatureSettings) -> float:
    return FRAMES_PER_HOUR * settings.num_mel_bins * FLOAT_BYTES / 1e6


def extraction_cost(settings: FeatureSettings, hours: float, longest_hours: float) -> Cost:
    disk = Cost(disk_mb=_mb_per_hour(settings))
    return (_PER_HOUR + disk) * hours + _PER_HOUR_OF_THE_LONGEST * longest_hours


def aligner_features(planner: Planner) -> FeatureSettings:
    """The aligner listens to Kaldi's filterbanks, so that no preset changes a timing."""
    stored, saved = planner.config.speech.features, planner.config.speech.align.saved_aligner
    if stored.preset == "kaldi":
        return stored
    trained = read_header(saved).get("features", {}) if saved else {}
    return FeatureSettings(**trained | {"sample_rate": stored.sample_rate})


def listing_cost(planner: Planner, corpus: str) -> Cost:
    """Of a job that goes through all of a corpus's utterances."""
    return PER_LISTED_UTTERANCE * len(planner.audio_scans[corpus].utterances)


def audio_of(planner: Planner, shard: SpeechShard) -> Argument:
    """A shard's clips, known by their content and not by where their files lie."""
    return planner.records(shard.clips_json, shard.audio_identity)


def origins_of(planner: Planner, corpus: str) -> dict[str, Argument]:
    """What the scan rejected, and where the corpus lists each of the other records."""
    scan = planner.audio_scans[corpus]
    origins = {u.id: (u.source_id, u.source) for u in scan.utterances}
    return {"scanned": planner.records(scan.rejections), "origins": planner.records(origins)}


def add_jobs(planner: Planner) -> None:
    config = planner.config
    for corpus, shards in planner.audio_shards.items():
        _add_extraction(planner, EXTRACT, shards, config.speech.features)
        cost, origins = listing_cost(planner, corpus), origins_of(planner, corpus)
        if corpus in planner.scans:
            planner.add(LIST, {"corpus": corpus}, origins, cost)
        else:  # With no transcripts, no later stage adds to its rejections.
            first = replace(LIST, stands_in_for=None)
            for stage in (first, replace(first, rule="list_rejections")):
                planner.add(stage, {"corpus": corpus}, origins, cost)
        limit = {"corpus": corpus, "max_share": config.max_rejected_share}
        planner.add(INDEX, {"corpus": corpus}, limit, cost)
    if (heard := aligner_features(planner)) != config.speech.features:
        _add_extraction(planner, FOR_ALIGNER, planner.all_shards, heard)


def _add_extraction(
    planner: Planner, stage: Stage, shards: list[SpeechShard], settings: FeatureSettings
) -> None:
    for shard in shards:
        arguments = {"clips": audio_of(planner, shard), "settings": settings}
        cost = extraction_cost(settings, shard.hours, shard.longest_hours)
        planner.add(stage, shard.wildcards, arguments, cost)

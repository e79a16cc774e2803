"""Planning Kaldi examples, and the statistics that normalise them."""

from dataclasses import replace

from corpusmill.config.speech.section import SpeechSettings
from corpusmill.corpora.planner import CorpusPlanner, held_out_of
from corpusmill.corpora.speech.ids import safe_id
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.errors import UserError
from corpusmill.hashing import stable_int
from corpusmill.records import Utterance
from corpusmill.speech.align.hmm.plan import language_of
from corpusmill.speech.export.plan import held_out_splits
from corpusmill.speech.features.plan import FRAMES_PER_HOUR, feature_mb_per_hour, listing_cost
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage


def _index(rule: str, module: str = "index") -> Stage:
    return Stage(rule, f"{__package__}.{module}:{rule}", 2, "egs", holds_paths=True)


CUT = Stage("cut_egs", f"{__package__}.cut:cut_egs", 1, "egs")
RELABEL = Stage("relabel_egs", f"{__package__}.relabel:relabel_egs", 1, "egs")
SHUFFLE = Stage("shuffle_egs", f"{__package__}.shuffle:shuffle_egs", 2, "egs")
SUM_CMVN = Stage("sum_cmvn", f"{__package__}.cmvn:sum_cmvn", 2, "egs")
MERGE_CMVN = Stage("merge_cmvn", f"{__package__}.cmvn:merge_cmvn", 2, "egs")
TOPOLOGY = Stage("write_topology", f"{__package__}.topology:write_topology", 1, "egs")
INDEX_CMVN = _index("index_cmvn", "cmvn")
INDEX_ALI = _index("index_alignments")
INDEX_HELD_OUT = replace(INDEX_ALI, rule="index_held_out_alignments")
INDEX = _index("index_egs")
INDEX_VALID = _index("index_valid_egs")

_TOKEN_BYTES = 140  # An example's key and tokens
_SCP_LINE_BYTES = 120
_CUTTING_PER_MB = Cost(seconds=1 / 60, disk_mb=1)
_RELABELLING_PER_MB = Cost(seconds=1 / 200, disk_mb=1)
_SHUFFLING_PER_MB = Cost(seconds=1 / 50, disk_mb=1)
_INDEXING_PER_MB = Cost(seconds=1 / 50, disk_mb=1)
_READING_PER_HOUR = Cost(seconds=0.5)
_LABELS_PER_HOUR = Cost(mem_mb=4)
_PER_MB_HELD = Cost(mem_mb=2)  # An array, and the copy that is made from it.


def add_jobs(planner: CorpusPlanner) -> None:
    has_rounds = bool(planner.jobs_of("realign"))
    saved = planner.config.speech.align.saved_aligner
    aligner = {"aligner": planner.content(saved, [saved])} if saved else {}
    for corpus, shards in planner.shards.items():
        for shard in shards:
            _add_shard(planner, shard, has_rounds)
        _add_indexes(planner, corpus)
        _add_cmvn(planner, corpus)
        planner.add(TOPOLOGY, {"corpus": corpus}, aligner | language_of(planner, corpus))


def _add_shard(planner: CorpusPlanner, shard: SpeechShard, has_rounds: bool) -> None:
    speech = planner.config.speech
    egs_mb = _egs_mb_per_hour(speech) * shard.hours
    cutter = speech.egs.model_dump(include={"left_context", "right_context", "frames_per_eg"})
    cost = _CUTTING_PER_MB * egs_mb + _holding_the_longest(planner, shard)
    planner.add(CUT, shard.wildcards, {"cutter": cutter}, cost)
    if has_rounds:
        cost = _RELABELLING_PER_MB * egs_mb + _LABELS_PER_HOUR * shard.hours
        planner.add(RELABEL, shard.wildcards, cost=cost)


def _add_indexes(planner: CorpusPlanner, corpus: str) -> None:
    speech, wildcards = planner.config.speech, {"corpus": corpus}
    hours = planner.hours(corpus)
    listing = listing_cost(planner, corpus) + _READING_PER_HOUR * hours
    selection = {"selection": speech.selection}
    for split in held_out_splits(planner.shards[corpus]):
        apart = {"selection": speech.selection | {"split": split}}
        planner.add(INDEX_HELD_OUT, wildcards | {"held_out": split}, apart, listing)
    # A corpus that is all `dev` or `test` keeps its examples, since it is there to score them.
    carved = ("dev", "test") * any("train" in shard.seconds for shard in planner.shards[corpus])
    speakers = _valid_speakers(planner, corpus, carved)
    if speakers or (carved and any("dev" in shard.seconds for shard in planner.shards[corpus])):
        valid = planner.corpus_records(corpus, _valid, speakers, carved)
        planner.add(INDEX_VALID, wildcards, selection | {"held_out": valid}, listing)
    held_out = {"held_out": planner.corpus_records(corpus, _untrained, speakers, carved)}
    planner.add(INDEX_ALI, wildcards, selection | held_out, listing)
    if speech.egs.shuffle:
        egs_mb = _egs_mb_per_hour(speech) * hours
        cost = _SHUFFLING_PER_MB * egs_mb + _PER_MB_HELD * min(speech.egs.archive_mb, egs_mb)
        order = {"seed": planner.config.seed, "archive_mb": speech.egs.archive_mb}
        planner.add(SHUFFLE, wildcards, order | selection | held_out, listing + cost)
    scp_mb = FRAMES_PER_HOUR * hours / speech.egs.frames_per_eg * _SCP_LINE_BYTES / 1e6
    planner.add(INDEX, wildcards, selection | held_out, listing + _INDEXING_PER_MB * scp_mb)


def _add_cmvn(planner: CorpusPlanner, corpus: str) -> None:
    for shard in planner.shards[corpus]:
        speakers = planner.shard_records(shard, _speaker_keys)
        held_out = planner.shard_records(shard, held_out_of)
        cost = _READING_PER_HOUR * shard.hours + _holding_the_longest(planner, shard)
        planner.add(SUM_CMVN, shard.wildcards, {"speakers": speakers, "held_out": held_out}, cost)
    for stage in (MERGE_CMVN, INDEX_CMVN):
        planner.add(stage, {"corpus": corpus}, cost=listing_cost(planner, corpus))


def _holding_the_longest(planner: CorpusPlanner, shard: SpeechShard) -> Cost:
    return _PER_MB_HELD * (feature_mb_per_hour(planner) * shard.longest_hours)


def _valid_speakers(planner: CorpusPlanner, corpus: str, carved: tuple[str, ...]) -> list[str]:
    """Those whose hashes are lowest, a choice that edits seldom move."""
    if not (count := planner.config.speech.egs.valid_speakers):
        return []
    speakers = {
        s for shard in planner.shards[corpus] for s in planner.fact(shard, _speakers, carved)
    }
    if count >= len(speakers):
        raise UserError(
            f"speech.egs.valid_speakers is {count}, and corpus {corpus!r} has {len(speakers)} "
            "in all. Leave at least one speaker to train on."
        )
    return sorted(speakers, key=lambda name: stable_int("valid", planner.config.seed, name))[:count]


def _speakers(utterances: list[Utterance], carved: tuple[str, ...]) -> list[str]:
    return sorted({u.speaker for u in utterances if u.split not in carved})


def _speaker_keys(utterances: list[Utterance]) -> dict[str, str]:
    return {utterance.id: safe_id(utterance.speaker) for utterance in utterances}


def _valid(utterances: list[Utterance], speakers: list[str], carved: tuple[str, ...]) -> list[str]:
    """With no speakers chosen, those that were carved out for `dev`."""
    if not speakers:
        return [u.id for u in utterances if u.split == "dev"]
    return [u.id for u in utterances if u.speaker in speakers and u.split not in carved]


def _untrained(
    utterances: list[Utterance], speakers: list[str], carved: tuple[str, ...]
) -> list[str]:
    return [u.id for u in utterances if u.speaker in speakers or u.split in carved]


def _egs_mb_per_hour(speech: SpeechSettings) -> float:
    egs = speech.egs
    rows = egs.left_context + egs.frames_per_eg + egs.right_context
    column_bytes = min(2 * rows, 8 + rows)
    example_bytes = (
        _TOKEN_BYTES + 4 * egs.frames_per_eg + speech.features.num_mel_bins * column_bytes
    )
    return FRAMES_PER_HOUR / egs.frames_per_eg * example_bytes / 1e6

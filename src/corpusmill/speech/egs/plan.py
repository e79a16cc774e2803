"""Planning Kaldi examples, and the statistics that normalise them."""

from functools import cache

from corpusmill.config.speech import SpeechSettings
from corpusmill.corpora.speech.ids import safe_id
from corpusmill.errors import UserError
from corpusmill.hashing import stable_int
from corpusmill.records import Split
from corpusmill.speech.features.plan import FRAMES_PER_HOUR, feature_mb_per_hour, listing_cost
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Planner
from corpusmill.workflow.planning.shards import SpeechShard


def _index(rule: str, module: str = "index") -> Stage:
    return Stage(rule, f"{__package__}.{module}:{rule}", 1, "egs", holds_paths=True)


CUT = Stage("cut_egs", f"{__package__}.cut:cut_egs", 1, "egs")
RELABEL = Stage("relabel_egs", f"{__package__}.relabel:relabel_egs", 1, "egs")
SHUFFLE = Stage("shuffle_egs", f"{__package__}.shuffle:shuffle_egs", 1, "egs")
SUM_CMVN = Stage("sum_cmvn", f"{__package__}.cmvn:sum_cmvn", 1, "egs")
MERGE_CMVN = Stage("merge_cmvn", f"{__package__}.cmvn:merge_cmvn", 1, "egs")
TOPOLOGY = Stage("write_topology", f"{__package__}.topology:write_topology", 1, "egs")
INDEX_CMVN = _index("index_cmvn", "cmvn")
INDEX_ALI = _index("index_alignments")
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


def add_jobs(planner: Planner) -> None:
    has_rounds = bool(planner.jobs_of("realign"))
    saved = planner.config.speech.align.saved_aligner
    aligner = {"aligner": planner.content(saved, [saved])} if saved else {}
    for corpus, shards in planner.shards.items():
        for shard in shards:
            _add_shard(planner, shard, has_rounds)
        _add_indexes(planner, corpus)
        _add_cmvn(planner, corpus)
        planner.add(TOPOLOGY, {"corpus": corpus}, aligner)


def _add_shard(planner: Planner, shard: SpeechShard, has_rounds: bool) -> None:
    speech = planner.config.speech
    egs_mb = _egs_mb_per_hour(speech) * shard.hours
    cutter = speech.egs.model_dump(include={"left_context", "right_context", "frames_per_eg"})
    cost = _CUTTING_PER_MB * egs_mb + _holding_the_longest(planner, shard)
    planner.add(CUT, shard.wildcards, {"cutter": cutter}, cost)
    if has_rounds:
        cost = _RELABELLING_PER_MB * egs_mb + _LABELS_PER_HOUR * shard.hours
        planner.add(RELABEL, shard.wildcards, cost=cost)


def _add_indexes(planner: Planner, corpus: str) -> None:
    speech, wildcards = planner.config.speech, {"corpus": corpus}
    hours = planner.hours(corpus)
    listing = listing_cost(planner, corpus) + _READING_PER_HOUR * hours
    dropping: dict[str, object] = {"drop_suspect": speech.align.drop_suspect}
    if speech.align.drop_suspect and (verdicts := planner.scans[corpus].verdicts):
        dropping["verdicts"] = planner.records(verdicts)
    planner.add(INDEX_ALI, wildcards, dropping, listing)

    valid = _valid(planner, corpus)
    if valid:
        planner.add(INDEX_VALID, wildcards, {"held_out": planner.records(valid)}, listing)
    held_out = {"held_out": planner.records(sorted({*valid, *_carved_out(planner, corpus)}))}
    if speech.egs.shuffle:
        egs_mb = _egs_mb_per_hour(speech) * hours
        cost = _SHUFFLING_PER_MB * egs_mb + _PER_MB_HELD * min(speech.egs.archive_mb, egs_mb)
        order = {"seed": planner.config.seed, "archive_mb": speech.egs.archive_mb}
        planner.add(SHUFFLE, wildcards, order | dropping | held_out, listing + cost)
    scp_mb = FRAMES_PER_HOUR * hours / speech.egs.frames_per_eg * _SCP_LINE_BYTES / 1e6
    planner.add(INDEX, wildcards, held_out, listing + _INDEXING_PER_MB * scp_mb)


def _add_cmvn(planner: Planner, corpus: str) -> None:
    key_of = cache(safe_id)
    for shard in planner.shards[corpus]:
        speakers = planner.records({u.id: key_of(u.speaker) for u in shard.utterances})
        cost = _READING_PER_HOUR * shard.hours + _holding_the_longest(planner, shard)
        planner.add(SUM_CMVN, shard.wildcards, {"speakers": speakers}, cost)
    for stage in (MERGE_CMVN, INDEX_CMVN):
        planner.add(stage, {"corpus": corpus}, cost=listing_cost(planner, corpus))


def _holding_the_longest(planner: Planner, shard: SpeechShard) -> Cost:
    return _PER_MB_HELD * (feature_mb_per_hour(planner) * shard.longest_hours)


def _carved_out(planner: Planner, corpus: str) -> dict[str, Split]:
    """A corpus that is all `dev` or `test` keeps its examples, since it is there to score them."""
    return {} if planner.config.speech.corpora[corpus].split else planner.held_out[corpus]


def _valid(planner: Planner, corpus: str) -> list[str]:
    """The utterances of the speakers whose hashes are lowest, a choice that edits seldom move.

    Without `valid_speakers`, those that were carved out for `dev`.
    """
    count, carved = planner.config.speech.egs.valid_speakers, _carved_out(planner, corpus)
    if not count:
        return sorted(id for id, split in carved.items() if split == "dev")
    utterances = [u for u in planner.scans[corpus].utterances if u.id not in carved]
    speakers = {utterance.speaker for utterance in utterances}
    if count >= len(speakers):
        raise UserError(
            f"speech.egs.valid_speakers is {count}, and corpus {corpus!r} has {len(speakers)} "
            "in all. Leave at least one speaker to train on."
        )
    ranked = sorted(speakers, key=lambda name: stable_int("valid", planner.config.seed, name))
    chosen = set(ranked[:count])
    return sorted(utterance.id for utterance in utterances if utterance.speaker in chosen)


def _egs_mb_per_hour(speech: SpeechSettings) -> float:
    egs = speech.egs
    rows = egs.left_context + egs.frames_per_eg + egs.right_context
    column_bytes = min(2 * rows, 8 + rows)
    example_bytes = (
        _TOKEN_BYTES + 4 * egs.frames_per_eg + speech.features.num_mel_bins * column_bytes
    )
    return FRAMES_PER_HOUR / egs.frames_per_eg * example_bytes / 1e6

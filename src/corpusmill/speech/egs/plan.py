"""Planning Kaldi examples, and the statistics that normalise them."""

from functools import cache

from corpusmill.config.speech import SpeechSettings
from corpusmill.corpora.ids import safe_id
from corpusmill.errors import UserError
from corpusmill.hashing import stable_int
from corpusmill.speech.features.plan import FRAMES_PER_HOUR, feature_mb_per_hour
from corpusmill.workflow.jobs import Cost, Stage
from corpusmill.workflow.planner import Planner
from corpusmill.workflow.shards import SpeechShard

CUT = Stage("cut_egs", "corpusmill.speech.egs.cut:cut_egs", 1, "egs")
RELABEL = Stage("relabel_egs", "corpusmill.speech.egs.relabel:relabel_egs", 1, "egs")
SHUFFLE = Stage("shuffle_egs", "corpusmill.speech.egs.shuffle:shuffle_egs", 1, "egs")
INDEX_ALI = Stage("index_alignments", "corpusmill.speech.egs.index:index_alignments", 1, "egs")
INDEX = Stage("index_egs", "corpusmill.speech.egs.index:index_egs", 1, "egs")
INDEX_VALID = Stage("index_valid_egs", "corpusmill.speech.egs.index:index_valid_egs", 1, "egs")
SUM_CMVN = Stage("sum_cmvn", "corpusmill.speech.egs.cmvn:sum_cmvn", 1, "egs")
MERGE_CMVN = Stage("merge_cmvn", "corpusmill.speech.egs.cmvn:merge_cmvn", 1, "egs")

_TOKEN_BYTES = 140  # An example's key and tokens
_SCP_LINE_BYTES = 120


def add_jobs(planner: Planner) -> None:
    for corpus, shards in planner.shards.items():
        for shard in shards:
            _add_shard(planner, shard)
        _add_indexes(planner, corpus)
        _add_cmvn(planner, corpus)


def _add_shard(planner: Planner, shard: SpeechShard) -> None:
    speech = planner.config.speech
    disk_mb = _egs_mb_per_hour(speech) * shard.hours
    mem_mb = 400 + 2 * feature_mb_per_hour(planner) * shard.longest_hours
    cutter = speech.egs.model_dump(include={"left_context", "right_context", "frames_per_eg"})
    cost = Cost(mem_mb, 1 + disk_mb / 60, disk_mb)
    planner.add(CUT, shard.wildcards, {"cutter": cutter}, cost=cost)
    if planner.rounds:
        cost = Cost(400 + 4 * shard.hours, 1 + disk_mb / 200, disk_mb)
        planner.add(RELABEL, shard.wildcards, cost=cost)


def _add_indexes(planner: Planner, corpus: str) -> None:
    speech, wildcards = planner.config.speech, {"corpus": corpus}
    hours = sum(shard.hours for shard in planner.shards[corpus])
    mem_mb = 300 + len(planner.scans[corpus].utterances) / 1000
    arguments = {"drop_suspect": speech.align.drop_suspect}
    planner.add(INDEX_ALI, wildcards, arguments, cost=Cost(mem_mb, 1 + hours / 4))

    held_out = {"held_out": planner.records(_held_out(planner, corpus))}
    if speech.egs.valid_speakers:
        planner.add(INDEX_VALID, wildcards, held_out, cost=Cost(mem_mb))
    if speech.egs.shuffle:
        egs_mb = _egs_mb_per_hour(speech) * hours
        cost = Cost(mem_mb + 2 * min(speech.egs.archive_mb, egs_mb), 1 + egs_mb / 50, egs_mb)
        order = {"seed": planner.config.seed, "archive_mb": speech.egs.archive_mb}
        planner.add(SHUFFLE, wildcards, order | held_out, cost=cost)
    scp_mb = FRAMES_PER_HOUR * hours / speech.egs.frames_per_eg * _SCP_LINE_BYTES / 1e6
    cost = Cost(mem_mb, 1 + scp_mb / 50, scp_mb)
    planner.add(INDEX, wildcards, held_out, cost=cost)


def _add_cmvn(planner: Planner, corpus: str) -> None:
    key_of = cache(safe_id)
    for shard in planner.shards[corpus]:
        speakers = planner.records({u.id: key_of(u.speaker) for u in shard.utterances})
        mem_mb = 300 + 2 * feature_mb_per_hour(planner) * shard.longest_hours
        cost = Cost(mem_mb, 1 + shard.hours / 2)
        planner.add(SUM_CMVN, shard.wildcards, {"speakers": speakers}, cost=cost)
    planner.add(
        MERGE_CMVN,
        {"corpus": corpus},
        cost=Cost(mem_mb=300 + len(planner.scans[corpus].utterances) / 1000),
    )


def _held_out(planner: Planner, corpus: str) -> list[str]:
    """The utterances of the speakers whose hashes are lowest, a choice that edits seldom move."""
    count, utterances = planner.config.speech.egs.valid_speakers, planner.scans[corpus].utterances
    if not count:
        return []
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

"""Planning the HMM's training and first alignment."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from corpusmill.corpora.planner import CorpusPlanner, samples_of
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.errors import UserError
from corpusmill.hashing import digest
from corpusmill.records import Utterance
from corpusmill.speech.align.hmm.header import check_features
from corpusmill.speech.align.hmm.languages import primary_language
from corpusmill.speech.align.hmm.training.sample import SAMPLE_S
from corpusmill.speech.features.plan import aligner_features, feature_mb_per_hour, listing_cost
from corpusmill.speech.selection.held_out import held_out_spans
from corpusmill.workflow.planning.costs import NOTHING, NUMBA, Cost
from corpusmill.workflow.planning.frozen import COPY_FROZEN
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument, as_json

GATHER = Stage("gather_sample", f"{__package__}.training.sample:gather_sample", 3, "words")
TRAIN = Stage("train_aligner", f"{__package__}.training.train:train_aligner", 13, "words")
ALIGN = Stage("align", f"{__package__}.align:align_shard", 13, "words")

_SPELLING_KEYS = ("lexicon", "graphemes")
_TRAINING = NUMBA + Cost(mem_mb=100, seconds=6, disk_mb=5)
_TRAINING_PER_HOUR = Cost(mem_mb=800, seconds=50)
_PER_HOUR = Cost(seconds=35, disk_mb=4)
_FORKS = Cost(mem_mb=450)  # Of a shard of an hour or more. A shorter one has fewer and smaller.
_PER_HOUR_OF_THE_LONGEST = Cost(mem_mb=1200)  # Its features and their deltas are in memory at once.


def add_jobs(planner: CorpusPlanner) -> None:
    settings = planner.config.speech.align
    arguments: dict[str, object] = {"refine": settings.refines}
    if fixed := planner.fixed_aligner:
        check_features(fixed, aligner_features(planner))
    if saved := settings.saved_aligner:
        arguments["aligner"] = planner.content(saved, [saved])
        planner.notes += [
            f"Warning: `{key}` is not read, because {saved} spells words as it was trained to."
            for key in _SPELLING_KEYS
            if getattr(settings, key)
        ]
    elif fixed:
        copy = {"frozen": planner.content(fixed, [fixed])}
        planner.add(replace(TRAIN, function=COPY_FROZEN), {}, copy)
    else:
        _add_training(planner)
    for shard in planner.all_shards:
        planner.add(
            ALIGN,
            shard.wildcards,
            arguments | speakers_of(planner, shard) | language_of(planner, shard.corpus),
            NUMBA
            + _PER_HOUR * shard.hours
            + _FORKS * min(1, shard.hours)
            + _PER_HOUR_OF_THE_LONGEST * shard.longest_hours,
        )


def speakers_of(planner: CorpusPlanner, shard: SpeechShard) -> dict[str, Argument]:
    """How the shard is normalised. One that is as it was at the freeze gives the frozen statistics
    by itself, so it is planned as before, and freezing aligns nothing again.
    """
    members, folder = planner.fact(shard, _members), planner.frozen.find("speakers")
    if not folder or members in planner.frozen.shards:
        return {"members": Argument(..., members)}
    file = folder / f"{shard.corpus}.jsonl"
    return {"speakers": planner.content(file, filter(Path.exists, [file]))}


def language_of(planner: CorpusPlanner, corpus: str) -> dict[str, str]:
    """The argument by which a job finds the corpus's aligner."""
    return {"language": _languages(planner)[corpus]}


def shares_aligner(planner: CorpusPlanner, corpus: str) -> bool:
    """Whether its aligner learns from other speech than its own."""
    languages = _languages(planner)
    teachers = {
        shard.corpus
        for shard in planner.all_shards
        if "train" in shard.seconds and languages[shard.corpus] == languages[corpus]
    }
    return bool(planner.config.speech.align.saved_aligner) or teachers != {corpus}


def training_hours(planner: CorpusPlanner) -> float:
    hours = defaultdict[str, float](float)
    for corpus, language in _languages(planner).items():
        hours[language] += planner.hours(corpus)
    return sum(min(SAMPLE_S / 3600, own) for own in hours.values())


def _languages(planner: CorpusPlanner) -> dict[str, str]:
    corpora = planner.config.speech.corpora
    return {corpus: primary_language(corpora[corpus].language) for corpus in planner.shards}


def _members(utterances: list[Utterance]) -> str:
    return digest(as_json([samples_of(utterances), [u.speaker for u in utterances]]))


def _add_training(planner: CorpusPlanner) -> None:
    longest = max(shard.longest_hours for shard in planner.all_shards)
    copied_mb = feature_mb_per_hour(planner) * max(longest, training_hours(planner))
    listing = sum((listing_cost(planner, corpus) for corpus in planner.shards), NOTHING)
    held_out = {corpus: planner.held_out(corpus).value for corpus in planner.shards}
    shared = planner.records({shard: [*spans] for shard, spans in held_out_spans(planner).items()})
    sampling = {"held_out": held_out, "shares_held_out": shared, "seed": planner.config.seed}
    sampling["languages"] = _languages(planner)
    planner.add(GATHER, {}, sampling, listing + Cost(copied_mb, 0, copied_mb))
    spelling = {key: _spelling_file(planner, key) for key in _SPELLING_KEYS}
    cost = _TRAINING + _TRAINING_PER_HOUR * training_hours(planner)
    arguments = {"settings": aligner_features(planner), **spelling}
    planner.add(TRAIN, {}, arguments, cost + _PER_HOUR_OF_THE_LONGEST * longest)


def _spelling_file(planner: CorpusPlanner, key: str) -> Argument | None:
    file: Path | None = getattr(planner.config.speech.align, key)
    if file and not file.is_file():
        raise UserError(f"speech.align.{key}: there is no file {file}.")
    return planner.content(file, [file]) if file else None

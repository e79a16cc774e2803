"""Planning the recogniser. It learns nothing from the shards that it transcribes but retyping."""

import math
from dataclasses import replace
from itertools import accumulate

from corpusmill.corpora.planner import CorpusPlanner, training_ids
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.errors import UserError
from corpusmill.formats.decisions import Decision
from corpusmill.hashing import stable_int
from corpusmill.records import Utterance
from corpusmill.speech.models import FETCH_ENCODER, Pretrained, find_model
from corpusmill.speech.recogniser.header import RecogniserHeader, model_files
from corpusmill.speech.recogniser.recipe import Recipe, check_amount
from corpusmill.speech.segments.pieces import Spans
from corpusmill.speech.selection.held_out import held_out_spans
from corpusmill.workflow.planning.costs import NUMBA, TORCH, Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument

_TARGET = "recogniser"
PREPARE = Stage("prepare_examples", f"{__package__}.prepare:prepare_examples", 3, _TARGET)
ENCODE = replace(PREPARE, runs_network=True, prepare=FETCH_ENCODER)
CHARACTERS = Stage("copy_characters", f"{__package__}.characters:copy_characters", 1, _TARGET)
TRAIN = Stage(
    "train_recogniser", f"{__package__}.train:train_recogniser", 3, _TARGET, runs_network=True
)
PUBLISH = Stage(
    "publish_recogniser", f"{__package__}.publish:publish_recogniser", 1, _TARGET, runs_network=True
)

_SPEEDS, _MOST_PERTURBED_HOURS = [0.9, 1.0, 1.1], 5
_ASIDE, _MOST_ASIDE_HOURS = 0.04, 0.25
_TEXT_BYTES = 4_000_000
_HEARING_PER_HOUR = Cost(seconds=20, disk_mb=90)
_ENCODER = TORCH + Cost(mem_mb=2000, seconds=10)
_ENCODING_PER_HOUR = Cost(seconds=400, disk_mb=900)
_TRAINING_PER_HOUR_HEARD = Cost(seconds=25)
_INDEX_PER_HOUR = Cost(mem_mb=2)
_LANGUAGE_MODEL = Cost(mem_mb=1500, seconds=20, disk_mb=100)


def add_jobs(planner: CorpusPlanner) -> None:
    config, frozen = planner.config, planner.frozen.find("recogniser")
    is_own = config.speech.transcribe.is_own
    if not (frozen or "char" in config.tokenizers.kinds):
        if is_own:
            raise UserError("speech.transcribe.model: `own` needs `char` among tokenizers.kinds.")
        return
    jobs = planner.jobs_of("recognise") if is_own else []
    names = {(job.wildcards["corpus"], job.wildcards["shard"]) for job in jobs}
    taught = [shard for shard in planner.all_shards if (shard.corpus, shard.name) not in names]
    hours = _hours(planner, taught, "train")
    if frozen:
        copy = {"frozen": planner.content(frozen, model_files(frozen))}
        _add_examples(planner, taught, RecogniserHeader.load(frozen).encoder, [], 0, **copy)
        rescore = replace(PUBLISH, function=f"{__package__}.publish:rescore_recogniser")
        planner.add(rescore, {}, copy, TORCH + NUMBA + _LANGUAGE_MODEL)
    elif is_own or planner.jobs_of("train_tokenizer"):
        if is_own:
            check_amount(3600 * hours)
        _add_training(planner, taught, hours)


def _add_training(planner: CorpusPlanner, taught: list[SpeechShard], hours: float) -> None:
    config, encoder = planner.config, None
    if name := config.speech.recogniser.encoder:
        encoder = find_model(planner.cache, name, "speech.recogniser.encoder")
    speeds = _SPEEDS if hours < _MOST_PERTURBED_HOURS else [1.0]
    # It halves as the corpus doubles, so that a growing corpus seldom prepares all shards again.
    halvings = math.ceil(math.log2(max(1, hours * _ASIDE / _MOST_ASIDE_HOURS)))
    aside = 0 if _hours(planner, taught, "dev") else _ASIDE / 2**halvings
    _add_examples(planner, taught, encoder, speeds, aside)
    planner.add(CHARACTERS, {})
    heard_hours = hours * Recipe.fitted(hours or 1, bool(encoder), on_gpu=False).epochs
    cost = TORCH + _TRAINING_PER_HOUR_HEARD * heard_hours + _INDEX_PER_HOUR * hours
    planner.add(TRAIN, {}, {"encoder": encoder, "seed": config.seed}, cost)
    languages = {config.speech.corpora[shard.corpus].language for shard in taught}
    arguments = {
        "text": _text(planner),
        "raw_corpora": [name for name, one in config.text.corpora.items() if one.format == "raw"],
        "languages": [] if None in languages else sorted(map(str, languages)),
    }
    planner.add(PUBLISH, {}, arguments, TORCH + NUMBA + _LANGUAGE_MODEL + _ENCODER * bool(encoder))


def _add_examples(
    planner: CorpusPlanner,
    taught: list[SpeechShard],
    encoder: Pretrained | None,
    speeds: list[float],
    aside: float,
    **frozen: Argument,
) -> None:
    selection = planner.config.speech.selection
    common = {"selection": selection, "encoder": encoder, "speeds": speeds, "aside": aside}
    shared, is_taught = held_out_spans(planner), {(s.corpus, s.name) for s in taught}
    for shard in planner.all_shards:
        arguments = common | frozen | {"clips": planner.audio(shard)}
        if (shard.corpus, shard.name) not in is_taught:
            if not (speeds and (typed := _retyped(planner, shard, shared))):
                continue
            arguments["decisions"] = planner.records(typed)
        cost = (_HEARING_PER_HOUR + _ENCODING_PER_HOUR * bool(encoder)) * (
            shard.hours * len(speeds)
        )
        planner.add(
            ENCODE if encoder else PREPARE,
            shard.wildcards,
            arguments,
            cost + _ENCODER * bool(encoder),
        )


def _retyped(
    planner: CorpusPlanner, shard: SpeechShard, shared: dict[str, dict[str, Spans]]
) -> dict[str, list[Decision]]:
    """The decisions on the recordings of `train` of which a person has typed a part."""
    decided = planner.decisions[shard.corpus].by_utterance
    ids = planner.fact(shard, training_ids) if decided else []
    return {
        id: [replace(one, line=0, time="") for one in decided[id] if one.decision != "keep"]
        for id in ids
        if any(one.decision == "retype" for one in decided.get(id, ()))
        and id not in shared.get(f"{shard.corpus}/{shard.name}", ())
    }


def _text(planner: CorpusPlanner) -> Argument:
    """A few shards of running text. Where it is sifted, the rule gives what was kept instead."""
    shards = [
        (name, shard)
        for name, own in planner.text_shards.items()
        for shard in own
        if shard.format == "raw" and not planner.config.text.is_sifted
    ]
    shards.sort(key=lambda pair: stable_int(pair[0], pair[1].name))
    sizes = accumulate((shard.size_bytes for _, shard in shards), initial=0)
    texts = [
        planner.text(*pair) for pair, size in zip(shards, sizes, strict=False) if size < _TEXT_BYTES
    ]
    return Argument([one.value for one in texts], [one.identity for one in texts])


def _hours(planner: CorpusPlanner, shards: list[SpeechShard], split: str) -> float:
    """Of the speech that has a person's text, or will find it in a book."""
    corpora = planner.config.speech.corpora
    return (
        sum(planner.fact(s, _seconds, split, bool(corpora[s.corpus].book)) for s in shards) / 3600
    )


def _seconds(utterances: list[Utterance], split: str, has_book: bool) -> float:
    own = (u for u in utterances if u.split == split)
    return sum(u.clip.expected_s for u in own if has_book or not u.lacks_text)

"""Planning training sets."""

from dataclasses import dataclass

from corpusmill.config.datasets import FilterSettings
from corpusmill.config.speech import SpeechSettings
from corpusmill.corpora.planner import CorpusPlanner, clips_of, held_out_of
from corpusmill.corpora.speech.ids import safe_id
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.errors import UserError
from corpusmill.formats.features import name_at_speed
from corpusmill.records import SPLITS, Split, Utterance
from corpusmill.speech.features.plan import EXTRACT, extraction_cost
from corpusmill.speech.segments.pieces import JOINER
from corpusmill.workflow.planning.costs import PER_LISTED_UTTERANCE, Cost
from corpusmill.workflow.planning.jobs import Stage


def _stage(rule: str, function: str, holds_paths: bool = False, version: int = 1) -> Stage:
    return Stage(rule, f"{__package__}.{function}", version, "datasets", holds_paths)


PERTURB = Stage("perturb_features", EXTRACT.function, EXTRACT.version, "datasets")
SELECT = _stage("select_examples", "selection:select_examples", version=2)
SUMMARISE = _stage("summarise_datasets", "summary:summarise_datasets")
CUTS = _stage("write_cuts", "cuts:write_cuts", holds_paths=True)
JOIN = _stage("join_cuts", "cuts:join_cuts")
LANG = _stage("write_lang", "lang:write_lang")
PARQUET = _stage("write_parquet", "huggingface:write_parquet", version=2)
CARD = _stage("write_card", "huggingface:write_card", version=2)
WAVS = _stage("write_wavs", "ljspeech:write_wavs")
GATHER = _stage("gather_wavs", "ljspeech:gather_wavs")
LIST = _stage("list_wavs", "ljspeech:list_wavs")

_LJSPEECH_RATE = 22050
_LINES_PER_HOUR = Cost(seconds=0.3, disk_mb=2)
_CLIPS_PER_HOUR = Cost(seconds=20)
_ARROW = Cost(mem_mb=300, seconds=1)
_WAV_MB_PER_HOUR_AND_HZ = 2 * 3600 / 1e6
_FLAC_SHARE = 0.6  # Of a WAV's size.


@dataclass(frozen=True)
class _Part:
    """The share of one split that lies in one shard."""

    shard: SpeechShard
    split: Split
    hours: float


def add_jobs(planner: CorpusPlanner) -> None:
    formats = planner.config.speech.export.formats
    planner.notes += _idle_settings(planner.config.speech)
    if not formats:
        return
    parts = [part for shard in planner.all_shards for part in _parts(shard)]
    splits = [split for split in SPLITS if any(part.split == split for part in parts)]
    if "lhotse" not in formats and planner.untranscribed:
        raise UserError(
            f"Corpus {planner.untranscribed[0]!r} has no transcripts, and only cuts can hold such "
            "audio. Add `lhotse` to speech.export.formats, or remove the corpus."
        )
    if "lhotse" in formats:
        _add_perturbation(planner, parts)
    _add_selection(planner)
    _add_summary(planner, splits)
    if "lhotse" in formats:
        _add_lhotse(planner, splits)
    if "huggingface" in formats and splits:
        _add_huggingface(planner, parts)
    if "ljspeech" in formats and splits:
        _add_ljspeech(planner, splits)


def _idle_settings(speech: SpeechSettings) -> list[str]:
    formats = speech.export.formats
    idle = {
        "speech.speeds has no effect unless speech.export.formats has `lhotse`": (
            speech.speeds != (1,) and "lhotse" not in formats
        ),
        "speech.filter has no effect unless speech.export.formats is set": (
            speech.filter != FilterSettings() and not formats
        ),
    }
    return [f"Warning: {warning}." for warning, applies in idle.items() if applies]


def _parts(shard: SpeechShard) -> list[_Part]:
    return [_Part(shard, s, shard.seconds[s] / 3600) for s in SPLITS if s in shard.seconds]


def _listing(planner: CorpusPlanner) -> Cost:
    return PER_LISTED_UTTERANCE * sum(corpus.size for corpus in planner.corpora.values())


def _add_perturbation(planner: CorpusPlanner, parts: list[_Part]) -> None:
    """One job makes all of a shard's speeds, because decoding costs more than the features do."""
    speech = planner.config.speech
    if not (speeds := sorted(set(speech.speeds) - {1})):
        return
    endings = tuple(name_at_speed("", speed) for speed in speeds)
    for part in (part for part in parts if part.split == "train"):
        if done := planner.fact(part.shard, _first_perturbed, endings):
            raise UserError(
                f"speech.speeds: corpus {part.shard.corpus!r} is perturbed already, as in "
                f"{done}. Remove the setting, or read the corpus from before it was perturbed."
            )
        arguments = {
            "clips": planner.audio(part.shard),
            "settings": speech.features,
            "speeds": speeds,
            "perturbed": planner.shard_records(part.shard, _training_ids),
        }
        hours = part.shard.hours + part.hours * sum(1 / speed for speed in speeds)
        cost = extraction_cost(speech.features, hours, part.shard.longest_hours * (1 + len(speeds)))
        planner.add(PERTURB, part.shard.wildcards, arguments, cost)


def _why_aligned(planner: CorpusPlanner, corpus: str) -> str | None:
    """The first thing that is asked of a corpus and needs the aligner."""
    config, speech = planner.config, planner.config.speech
    if corpus not in planner.shards:
        return None
    by_default = "huggingface" in speech.export.formats or "words" in (config.targets or ())
    longest_s = 3600 * max(shard.longest_hours for shard in planner.shards[corpus])
    needs = {
        "word times": by_default if speech.export.word_times is None else speech.export.word_times,
        "speech.filter.min_score": speech.filter.min_score,
        "speech.align.drop_suspect": speech.align.drop_suspect,
        "recordings longer than speech.segments.max_s": longest_s > speech.segments.max_s,
        "subtitles of several speakers": any(
            planner.fact(s, _has_voices) for s in planner.shards[corpus]
        ),
        "segments dropped in review": any(
            d.place and d.decision == "drop"
            for own in planner.decisions[corpus].by_utterance.values()
            for d in own
        ),
    }
    return next((need for need, is_asked in needs.items() if is_asked), None)


def _add_selection(planner: CorpusPlanner) -> None:
    speech = planner.config.speech
    for corpus, shards in planner.audio_shards.items():
        why = _why_aligned(planner, corpus)
        rules = {"filter": speech.filter, "normalize": speech.normalize, "aligned": bool(why)}
        if why:
            planner.notes.append(f"`datasets` aligns corpus {corpus}, for {why}")
            rules["drop_suspect"] = speech.align.drop_suspect
            rules["word_times"] = speech.export.word_times is not False
        if corpus not in planner.shards:
            rules["window_s"] = speech.corpora[corpus].window_s or speech.segments.max_s
        for shard in shards:
            arguments = {
                "clips": planner.audio(shard),
                "speakers": planner.shard_records(shard, _speakers),
                "held_out": planner.shard_records(shard, held_out_of),
                "prefixes": planner.shard_records(shard, _prefixes, corpus),
                "rules": rules,
            }
            planner.add(SELECT, shard.wildcards, arguments, _LINES_PER_HOUR * shard.hours)


def _first_perturbed(utterances: list[Utterance], endings: tuple[str, ...]) -> str | None:
    train = (utterance for utterance in utterances if utterance.split == "train")
    return next((u.id for u in train if u.clip.speed != 1 or u.id.endswith(endings)), None)


def _training_ids(utterances: list[Utterance]) -> list[str]:
    return [utterance.id for utterance in utterances if utterance.split == "train"]


def _has_voices(utterances: list[Utterance]) -> bool:
    return any(utterance.voices for utterance in utterances)


def _speakers(utterances: list[Utterance]) -> list[str]:
    return [utterance.speaker for utterance in utterances]


def _prefixes(utterances: list[Utterance], corpus: str) -> dict[str, str]:
    return {u.id: f"{safe_id(corpus)}{JOINER}" for u in utterances if u.is_shared}


def _add_summary(planner: CorpusPlanner, splits: list[Split]) -> None:
    corpora = {
        name: {
            "scanned": planner.records(corpus.rejections).value,
            "held_out": planner.held_out(name).value,
            "is_transcribed": name in planner.shards,
        }
        for name, corpus in planner.corpora.items()
    }
    arguments = {
        "corpora": corpora,
        "splits": splits,
        "max_rejected_share": planner.config.max_rejected_share,
    }
    planner.add(SUMMARISE, {}, arguments, _listing(planner))


def _add_lhotse(planner: CorpusPlanner, splits: list[Split]) -> None:
    speech = planner.config.speech
    perturbed = {tuple(job.wildcards.values()) for job in planner.jobs_of(PERTURB.rule)}
    for corpus, shards in planner.audio_shards.items():
        for shard in shards:
            speeds = speech.speeds if (corpus, shard.name) in perturbed else [1.0]
            arguments = {
                "corpus": corpus,
                "clips": planner.shard_records(shard, clips_of),
                "settings": speech.features,
                "speeds": speeds,
            }
            cost = _LINES_PER_HOUR * (shard.hours * len(speeds))
            planner.add(CUTS, shard.wildcards, arguments, cost)
    names = {"splits": splits, "untranscribed": planner.untranscribed}
    planner.add(JOIN, {}, {**names, "seed": planner.config.seed}, _listing(planner))
    if "train" in splits and "sentencepiece" in planner.config.tokenizers.kinds:
        planner.add(LANG, {}, cost=_listing(planner))


def _add_huggingface(planner: CorpusPlanner, parts: list[_Part]) -> None:
    speech = planner.config.speech
    rate = speech.export.sample_rate
    mb_per_hour = _FLAC_SHARE * _WAV_MB_PER_HOUR_AND_HZ * (rate or _LJSPEECH_RATE)
    for part in parts:
        planner.add(
            PARQUET,
            {**part.shard.wildcards, "split": part.split},
            {"split": part.split, "clips": planner.audio(part.shard), "sample_rate": rate},
            _ARROW + (_CLIPS_PER_HOUR + Cost(disk_mb=mb_per_hour)) * part.hours,
        )
    word_times = speech.export.word_times is not False
    planner.add(CARD, {}, {"sample_rate": rate, "word_times": word_times}, _ARROW)


def _add_ljspeech(planner: CorpusPlanner, splits: list[Split]) -> None:
    rate = planner.config.speech.export.sample_rate or _LJSPEECH_RATE
    per_hour = _CLIPS_PER_HOUR + Cost(disk_mb=_WAV_MB_PER_HOUR_AND_HZ * rate)
    for shard in planner.all_shards:
        arguments = {"clips": planner.audio(shard), "sample_rate": rate}
        planner.add(WAVS, shard.wildcards, arguments, per_hour * shard.hours)
    planner.add(GATHER, {}, cost=_listing(planner))
    planner.add(LIST, {"listing": "metadata"}, {"split": None}, _listing(planner))
    for split in splits if len(splits) > 1 else ():
        planner.add(LIST, {"listing": f"metadata_{split}"}, {"split": split}, _listing(planner))

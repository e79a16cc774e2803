"""Planning word timings, and the writers that `config.writers` lists."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from corpusmill.config.measures import MEASURES
from corpusmill.config.writers import WRITERS, Writer
from corpusmill.corpora.planner import CorpusPlanner, training_ids
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.errors import UserError
from corpusmill.formats.features import name_at_speed
from corpusmill.records import SPLITS, Split, Utterance
from corpusmill.speech.align.hmm.plan import shares_aligner
from corpusmill.speech.features.plan import EXTRACT, extraction_cost, listing_cost, origins_of
from corpusmill.speech.segments.plan import audio_root
from corpusmill.speech.selection.plan import metadata_fields
from corpusmill.workflow.planning.costs import PER_LISTED_UTTERANCE, Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument

WORDS = Stage("export_words", f"{__package__}.timings:export_words", 7, "words")
CTM = Stage("export_ctm", f"{__package__}.timings:export_ctm", 2, "words")
LIST = Stage("list_rejections", "corpusmill.speech.accounts:list_rejections", 1, "words")
CHECK = Stage("check_rejections", "corpusmill.speech.accounts:check_rejections", 3, "words")
PERTURB = replace(EXTRACT, rule="perturb_features", target="datasets")
SUMMARISE = Stage(
    "summarise_datasets", "corpusmill.speech.selection.summary:summarise_datasets", 2, "datasets"
)

_EXPORT_PER_HOUR = Cost(seconds=1, disk_mb=1)
_ENCODER, _ENCODING_PER_HOUR = Cost(mem_mb=300, seconds=1), Cost(seconds=20)
_USUAL_RATE = 22050


def add_jobs(planner: CorpusPlanner) -> None:
    speech = planner.config.speech
    roots = {corpus: audio_root(planner, corpus) for corpus in planner.audio_shards}
    for corpus in planner.shards:
        _add_timings(planner, corpus, roots[corpus])
    if speech.speeds != (1,) and "lhotse" not in speech.export.formats:
        planner.notes.append(
            "Warning: speech.speeds has no effect unless speech.export.formats has `lhotse`."
        )
    elif speech.speeds != (1,):
        _add_perturbation(planner)
    if speech.export.formats:
        _add_summary(planner)
    has_voices = any(planner.corpora[name].speakers > 1 for name in planner.shards)
    if "ljspeech" in speech.export.formats and speech.export.speakers is None and has_voices:
        planner.notes.append(
            "`ljspeech` names none of the speakers. For Piper to train a voice for each, set "
            "speech.export.speakers: true."
        )
    for writer in WRITERS:
        if writer.format in ("", *speech.export.formats) and _has_inputs(planner, writer):
            _add_writer(planner, writer, roots)


def export_cost(planner: CorpusPlanner, corpus: str) -> Cost:
    return listing_cost(planner, corpus) + _EXPORT_PER_HOUR * planner.hours(corpus)


def held_out_splits(shards: list[SpeechShard]) -> list[Split]:
    """Those that a corpus writes apart. One that is all `dev` or all `test` has none."""
    splits = [split for split in SPLITS if any(split in shard.seconds for shard in shards)]
    return [split for split in splits if split != "train" and len(splits) > 1]


def _add_timings(planner: CorpusPlanner, corpus: str, root: Path) -> None:
    wildcards, cost = {"corpus": corpus}, export_cost(planner, corpus)
    planner.add(WORDS, wildcards, {"audio_root": root}, cost)
    planner.add(CTM, wildcards, {"audio_root": Argument(root)}, cost)
    planner.add(LIST, wildcards, origins_of(planner, corpus), listing_cost(planner, corpus))
    limit = {"corpus": corpus, "max_share": planner.config.max_rejected_share}
    if decided := planner.decisions[corpus].others:
        limit["unpaired"] = planner.records(decided)
    if shares_aligner(planner, corpus):
        limit["shares_aligner"] = True
    planner.add(CHECK, wildcards, limit | {"selection": planner.config.speech.selection}, cost)


def _has_inputs(planner: CorpusPlanner, writer: Writer) -> bool:
    """Audio with no transcripts goes only into cuts, and `lang_bpe` needs subwords and `train`."""
    if "tokenizers" in writer.inputs:
        return "train" in _splits(planner) and "sentencepiece" in planner.config.tokenizers.kinds
    return bool(planner.shards) or writer.format == "lhotse"


def _add_writer(planner: CorpusPlanner, writer: Writer, roots: dict[str, Path]) -> None:
    speech, target = planner.config.speech, "datasets" if writer.format else "words"
    function = f"{__package__}.{writer.function}"
    stage = Stage(writer.rule, function, writer.version, target, writer.holds_paths)
    mb_per_hour = writer.clip_bytes * (speech.export.sample_rate or _USUAL_RATE) * 3600 / 1e6
    fields = cache(partial(metadata_fields, planner))
    for key, parts in _jobs(planner, writer).items():
        wildcards, shard = dict(key), parts[0][0]
        split = wildcards.get("split") or wildcards.get("held_out")
        if not (split or "shard" in wildcards) and any(
            split == "train" and one.corpus in planner.shards for one, split in parts
        ):
            split = "train"
        selection = speech.selection | {"split": split}
        selection["word_times"] = not writer.format or speech.export.word_times is not False
        offered = _offered(planner, shard, roots[shard.corpus])
        offered |= {"selection": selection.copy, "fields": fields}
        arguments = {name: offered[name]() for name in writer.takes.split()}
        hours = sum(shard.seconds[split] for shard, split in parts) / 3600
        cost = PER_LISTED_UTTERANCE * sum(s.size for s, _ in parts) + _EXPORT_PER_HOUR * hours
        if writer.clip_bytes:
            cost += _ENCODER + (_ENCODING_PER_HOUR + Cost(disk_mb=mb_per_hour)) * hours
        planner.add(stage, wildcards, arguments, cost)


def _jobs(
    planner: CorpusPlanner, writer: Writer
) -> dict[tuple[tuple[str, str], ...], list[tuple[SpeechShard, Split]]]:
    """The wildcards of each job, and the splits of the shards that it covers."""
    corpora = planner.audio_shards if writer.format == "lhotse" else planner.shards
    apart = {name: held_out_splits(shards) for name, shards in corpora.items()}
    jobs, names = defaultdict(list), writer.wildcards
    for shard in (shard for shards in corpora.values() for shard in shards):
        for split in (split for split in SPLITS if split in shard.seconds):
            values = shard.wildcards | {"split": split, "held_out": split}
            if "held_out" not in names or split in apart[shard.corpus]:
                jobs[tuple((name, values[name]) for name in names)].append((shard, split))
    return jobs


def _offered(
    planner: CorpusPlanner, shard: SpeechShard, root: Path
) -> dict[str, Callable[[], object]]:
    """What a writer may take. Only what it takes makes it stale."""
    speech = planner.config.speech
    is_perturbed = shard.corpus in planner.shards and "train" in shard.seconds
    return {
        "corpus": lambda: shard.corpus,
        "audio_root": lambda: root,
        "clips": lambda: planner.audio(shard),
        "settings": lambda: speech.features,
        "speeds": lambda: speech.speeds if is_perturbed else [1.0],
        "sample_rate": lambda: speech.export.sample_rate,
        "loudness_lufs": lambda: speech.export.loudness_lufs,
        "speakers": lambda: bool(speech.export.speakers),
        "word_times": lambda: speech.export.word_times is not False,
        "measures": lambda: list(MEASURES),
        "splits": lambda: _splits(planner),
        "untranscribed": lambda: planner.untranscribed,
        "seed": lambda: planner.config.seed,
    }


def _splits(planner: CorpusPlanner) -> list[Split]:
    return [split for split in SPLITS if any(split in s.seconds for s in planner.all_shards)]


def _add_summary(planner: CorpusPlanner) -> None:
    if "lhotse" not in planner.config.speech.export.formats and planner.untranscribed:
        raise UserError(
            f"Corpus {planner.untranscribed[0]!r} has no transcripts, and only cuts can hold such "
            "audio. Add `lhotse` to speech.export.formats, or remove the corpus."
        )
    corpora = {
        name: {
            "scanned": planner.records(corpus.rejections).value,
            "held_out": planner.held_out(name).value,
            "is_transcribed": name in planner.shards,
        }
        for name, corpus in planner.corpora.items()
    }
    arguments = {
        "selection": planner.config.speech.selection,
        "corpora": corpora,
        "splits": _splits(planner),
        "max_rejected_share": planner.config.max_rejected_share,
    }
    size = sum(corpus.size for corpus in planner.corpora.values())
    planner.add(SUMMARISE, {}, arguments, PER_LISTED_UTTERANCE * size)


def _add_perturbation(planner: CorpusPlanner) -> None:
    """One job makes all of a shard's speeds, because decoding costs more than the features do."""
    speech = planner.config.speech
    speeds = sorted(set(speech.speeds) - {1})
    endings = tuple(name_at_speed("", speed) for speed in speeds)
    for shard in (shard for shard in planner.all_shards if "train" in shard.seconds):
        if done := planner.fact(shard, _first_perturbed, endings):
            raise UserError(
                f"speech.speeds: corpus {shard.corpus!r} is perturbed already, as in "
                f"{done}. Remove the setting, or read the corpus from before it was perturbed."
            )
        arguments = {
            "clips": planner.audio(shard),
            "settings": speech.features,
            "speeds": speeds,
            "perturbed": planner.shard_records(shard, training_ids),
        }
        hours = shard.hours + shard.seconds["train"] / 3600 * sum(1 / speed for speed in speeds)
        cost = extraction_cost(speech.features, hours, shard.longest_hours * (1 + len(speeds)))
        planner.add(PERTURB, shard.wildcards, arguments, cost)


def _first_perturbed(utterances: list[Utterance], endings: tuple[str, ...]) -> str | None:
    train = (utterance for utterance in utterances if utterance.split == "train")
    return next((u.id for u in train if u.clip.speed != 1 or u.id.endswith(endings)), None)

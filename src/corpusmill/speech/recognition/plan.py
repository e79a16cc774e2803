"""Planning recognition. Its models are checked here, so that a wrong one stops no job halfway."""

from pathlib import Path

from corpusmill.config.speech.transcribe import OWN
from corpusmill.corpora.planner import CorpusPlanner, clips_of, samples_of
from corpusmill.errors import UserError
from corpusmill.records import Clip, Utterance
from corpusmill.runtime.extras import require
from corpusmill.speech.models import Pretrained
from corpusmill.speech.recogniser.header import RecogniserHeader
from corpusmill.speech.recognition.cublas import install_cublas
from corpusmill.speech.recognition.recogniser import KINDS, KindName, adapter_for, find_recogniser
from corpusmill.speech.recognition.whisper_files import converted, whisper_code, whisper_languages
from corpusmill.wording import first_few
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument
from corpusmill.workflow.receipts.libraries import libraries_of

RECOGNISE = Stage(
    "recognise",
    f"{__package__}.shard:recognise_shard",
    2,
    "words",
    runs_network=True,
    prepare=f"{__name__}:prepare_model",
)
_OWN: tuple[KindName, None] = "trained", None  # Its rule gives the job this model.
_PER_HOUR = Cost(disk_mb=0.2)
_PER_HOUR_OF_THE_LONGEST = Cost(mem_mb=1500)


def add_jobs(planner: CorpusPlanner) -> None:
    settings = planner.config.speech.transcribe
    for opinion, key in (("first", "model"), ("second", "second_model")):
        if name := getattr(settings, key):
            setting = f"speech.transcribe.{key}"
            require("faster_whisper", f"`{setting}`", "transcribe")
            kind, model = _OWN if name == OWN else find_recogniser(planner.cache, name, setting)
            for corpus in planner.shards:
                _add_corpus(planner, corpus, opinion, kind, model)
            if kind == "trained" and model and (doubt := _header(model).doubt):
                planner.plan.warnings.append(doubt)


def prepare_model(
    kind: KindName, language: str | None, with_gpus: bool, model: dict[str, str] | None = None
) -> None:
    """Fetch and convert it before the first job, where there is a network, and only once."""
    if not model:
        return
    pretrained = Pretrained(**model)
    if kind == "whisper":
        converted(pretrained)
        if with_gpus:
            install_cublas()
    elif kind != "trained":
        pretrained.fetch(adapter_for(pretrained, language))
    elif encoder := _header(pretrained).encoder:
        encoder.fetch()


def _header(model: Pretrained) -> RecogniserHeader:
    return RecogniserHeader.load(Path(model.name))


def _add_corpus(
    planner: CorpusPlanner, corpus: str, opinion: str, kind: KindName, model: Pretrained | None
) -> None:
    settings = planner.config.speech.corpora[corpus]
    chosen = planner.config.speech.transcribe.check, not settings.book
    seconds = {
        shard.name: planner.fact(shard, _seconds, *chosen) for shard in planner.shards[corpus]
    }
    if any(seconds.values()) and model and kind == "ctc":
        adapter_for(model, settings.language)
    elif any(seconds.values()) and model and settings.language:
        _check_language(corpus, settings.language, kind, model)
    for shard in (shard for shard in planner.shards[corpus] if seconds[shard.name]):
        clips, identity = (
            planner.shard_records(shard, f, *chosen).value for f in (_clips, _samples)
        )
        arguments = {
            "clips": Argument(clips, identity),
            "kind": kind,
            "model": Argument(model, {"revision": model.revision}) if model else Argument(...),
            "language": settings.language,
            "software": Argument(f"{RECOGNISE.version} {libraries_of(RECOGNISE)}"),
        }
        cost = KINDS[kind].loading + _PER_HOUR_OF_THE_LONGEST * shard.longest_hours
        cost += (KINDS[kind].cost_per_hour + _PER_HOUR) * (seconds[shard.name] / 3600)
        planner.add(RECOGNISE, {**shard.wildcards, "opinion": opinion}, arguments, cost)


def _check_language(corpus: str, language: str, kind: KindName, model: Pretrained) -> None:
    known = [*whisper_languages(model)] if kind == "whisper" else []
    known += map(whisper_code, _header(model).languages if kind == "trained" else ())
    if known and whisper_code(language) not in known:
        raise UserError(
            f"{model.name} cannot recognise `{language}`, the `language` of corpus {corpus!r}. It "
            f"knows {first_few(sorted(known), 120)}."
        )


def _wanted(utterances: list[Utterance], given: bool, lacking: bool) -> list[Utterance]:
    return [u for u in utterances if (lacking if u.lacks_text else given and not u.fault)]


def _seconds(utterances: list[Utterance], *chosen: bool) -> float:
    return sum(clip.expected_s for clip in _clips(utterances, *chosen))


def _clips(utterances: list[Utterance], *chosen: bool) -> list[Clip]:
    return clips_of(_wanted(utterances, *chosen))


def _samples(utterances: list[Utterance], *chosen: bool) -> list[dict[str, str]]:
    return samples_of(_wanted(utterances, *chosen))

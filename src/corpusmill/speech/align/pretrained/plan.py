"""Planning the methods that seed the HMM."""

from dataclasses import replace
from pathlib import Path

from corpusmill.config.methods import seeding_method
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.records import Utterance
from corpusmill.speech.align.pretrained.method import Method, Task
from corpusmill.speech.models import Pretrained, find_model
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument

SEED = Stage("seed_words", f"{__package__}.shard:seed_words", 4, "words")

_LOADING = Cost(seconds=20)  # Importing a model's libraries, and reading its weights.
_SEEDS_PER_HOUR = Cost(disk_mb=2)  # JSON for about 10,000 words and their tokens.


def add_jobs(planner: CorpusPlanner) -> None:
    align = planner.config.speech.align
    method: Method | None = seeding_method(align.method)
    if method is None or align.model is None:
        return
    stage, files = replace(SEED, runs_network=method.runs_network), method.model_files(align.model)
    if method.may_be_hub_name:
        found = find_model(planner.cache, align.model, "`align.model`")
        stage = replace(stage, prepare=f"{__name__}:fetch_model")
        model = Argument(str(found), found.revision)
    else:
        model = planner.content(align.model, files)
    for corpus, shards in planner.shards.items():
        stored = (planner.fact(shard, _stored_files, align.method) for shard in shards)
        method.check_corpus(corpus, [Path(file) for files in stored for file in files])
    for shard in planner.all_shards:
        tasks = _tasks_of(planner, shard)
        planner.add(
            stage,
            shard.wildcards,
            {"method": align.method, "model": model, "language": align.language, "tasks": tasks},
            _LOADING
            + method.base_cost
            + (method.cost_per_hour + _SEEDS_PER_HOUR) * shard.hours
            + method.cost_per_hour_of_the_longest * shard.longest_hours,
        )


def fetch_model(model: str, language: str | None) -> None:
    if not Path(model).is_absolute():
        Pretrained(*model.split("@")).fetch(language)


def _tasks_of(planner: CorpusPlanner, shard: SpeechShard) -> Argument:
    """Known by the content of their audio and stored alignments, wherever those lie."""
    method = planner.config.speech.align.method
    files = map(Path, planner.fact(shard, _stored_files, method))
    identity = {
        "clips": planner.audio(shard).identity,
        "given": planner.shard_records(shard, _stored_places, method).value,
        "content": [planner.cache.content_digest(file) for file in files if file.is_file()],
    }
    return Argument(planner.shard_records(shard, _tasks, method).value, identity)


def _tasks(utterances: list[Utterance], method: str) -> list[Task]:
    """The job gives them their text."""
    return [Task(u.clip, "", seeding_method(method).given(u)) for u in utterances]


def _stored_files(utterances: list[Utterance], method: str) -> list[Path]:
    return [*dict.fromkeys(task.given.file for task in _tasks(utterances, method) if task.given)]


def _stored_places(utterances: list[Utterance], method: str) -> list[object]:
    """Which array of which of the files each has."""
    files = {file: number for number, file in enumerate(_stored_files(utterances, method))}
    return [
        replace(
            one, array=one.array | {"array": one.array["array"] | {"storage_path": files[one.file]}}
        )
        for task in _tasks(utterances, method)
        if (one := task.given)
    ]

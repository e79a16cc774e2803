"""Planning the methods that seed the HMM."""

from dataclasses import replace

from corpusmill.config.methods import seeding_method
from corpusmill.speech.align.pretrained.method import Method
from corpusmill.speech.align.pretrained.tasks import Task
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument, Planner
from corpusmill.workflow.planning.shards import SpeechShard

SEED = Stage("seed_words", f"{__package__}.shard:seed_words", 3, "words")

_LOADING = Cost(seconds=20)  # Importing a model's libraries, and reading its weights.
_SEEDS_PER_HOUR = Cost(disk_mb=2)  # JSON for about 10,000 words and their tokens.


def add_jobs(planner: Planner) -> None:
    align = planner.config.speech.align
    method: Method | None = seeding_method(align.method)
    if method is None or align.model is None:
        return
    files = method.model_files(align.model)
    model = planner.content(align.model, files) if files else align.model
    for corpus, scan in planner.scans.items():
        method.check_corpus(corpus, scan.utterances)
    for shard in planner.all_shards:
        tasks = _tasks(planner, shard, method)
        planner.add(
            replace(SEED, runs_network=method.runs_network),
            shard.wildcards,
            {"method": align.method, "model": model, "language": align.language, "tasks": tasks},
            _LOADING
            + method.base_cost
            + (method.cost_per_hour + _SEEDS_PER_HOUR) * shard.hours
            + method.cost_per_hour_of_the_longest * shard.longest_hours,
        )


def _tasks(planner: Planner, shard: SpeechShard, method: Method) -> Argument:
    """Known by the content of their audio and stored alignments, wherever those lie."""
    tasks = [Task(u.clip, u.text, method.given(u)) for u in shard.utterances]
    identities = [
        {**audio, "text": task.text, "given": _stored_identity(planner, task)}
        for task, audio in zip(tasks, shard.audio_identity, strict=True)
    ]
    return planner.records(tasks, identities)


def _stored_identity(planner: Planner, task: Task) -> object:
    if (given := task.given) is None:
        return None
    content = planner.cache.content_digest(given.file) if given.file.is_file() else None
    array = given.array.get("array", {}) | {"storage_path": content}
    return replace(given, array=given.array | {"array": array})

"""Every use of Snakemake beyond its documented interface, each with its reason.

pyproject.toml pins Snakemake to the minor version that tests/workflow/test_internals.py has passed
on. Nothing here alters Snakemake's code or objects.

One file name is undocumented too: `layout.FOLDER_DATE`.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

Workflow: TypeAlias = Any
Rules: TypeAlias = Any
_DEFAULT_JOBS_PER_SECOND = 100


def folder_of_snakefile(workflow: Workflow) -> Path:
    """The demo's config lies there. `workflow.source_path` gives only a cached copy of it."""
    return Path(workflow.basedir)


def config_files(workflow: Workflow) -> list[Path]:
    """Paths in a config are relative to its file, and `config` does not say which that is."""
    return [Path(file).absolute() for file in workflow.configfiles]


def config_overrides(workflow: Workflow) -> dict[str, Any]:
    """What `--config` gave. We read the files ourselves, to keep a corpus named `no` a string."""
    return dict(workflow.config_settings.config)


def module_name(workflow: Workflow) -> str | None:
    """A module takes its settings from `config`, and not from its host's files."""
    return workflow.modifier.namespace


def is_main_process(workflow: Workflow) -> bool:
    """A cluster job reads the Snakefile again, and must not scan the corpora or plan anew."""
    return workflow.is_main_process


def offered_gpus(workflow: Workflow) -> int | None:
    """`--resources gpu=N` is how a profile says that there are GPUs to ask for."""
    return workflow.global_resources.get("gpu").value


def forced_names(workflow: Workflow) -> set[str]:
    """The rules and files of `--forcerun` and `--force`, whose followers must not be `ancient`."""
    asked = workflow.dag_settings
    if asked.forceall:
        return {rule.name for rule in workflow.rules}
    return set(map(str, [*asked.forcerun, *(asked.targets if asked.forcetargets else ())]))


def executor_kind(workflow: Workflow) -> str:
    """`dry-run` is explained, `touch` is refused, and only `local` can lack a GPU for certain."""
    if workflow.dryrun or workflow.touch:
        return "dry-run" if workflow.dryrun else "touch"
    return "local" if workflow.local_exec else "cluster"


def is_dry_run(workflow: Workflow) -> bool:
    """`executor_kind` is not known yet while the Snakefile is read."""
    return workflow.output_settings.dryrun


class DeclaredFiles(NamedTuple):
    name: str
    """The rule's, with a module's prefix."""
    inputs: dict[str, Callable[..., Any]]
    outputs: dict[str, str]
    folders: list[str]
    """The names of the outputs that are marked `directory`."""


def declared_files(rules: Rules, name: str) -> DeclaredFiles:
    """A rule's input functions and output patterns. `rules` documents them only one by one."""
    rule = getattr(rules, name)
    outputs = {key: str(path) for key, path in rule.output.items()}
    folders = [key for key, path in rule.rule.output.items() if path.is_directory]
    return DeclaredFiles(rule.rule.name, dict(rule.input.items()), outputs, folders)


def outputs_to_make(workflow: Workflow) -> Iterator[str]:
    """Snakemake deletes these as their jobs start, so they are checked for a user's work first."""
    jobs = workflow.dag.needrun_jobs(exclude_finished=False) if workflow.dag else ()
    return (str(output) for job in jobs for output in job.output)


def is_running_jobs(workflow: Workflow) -> bool:
    """A module has no `onstart`, so its build starts when Snakemake asks for a job's `params`.

    Snakemake asks again for each job just before it deletes the job's old outputs. It may also ask
    while it builds the graph, which this tells apart.
    """
    return workflow.scheduler is not None and executor_kind(workflow) in ("local", "cluster")


def is_deleting_outputs() -> bool:
    """`--delete-all-output` runs no handler and leaves no trace in the workflow's settings."""
    return any(len(word) > 9 and "--delete-all-output".startswith(word) for word in sys.argv)


def run_snakemake(arguments: list[str]) -> bool:
    """As its command does, but without the default limit on jobs a second, which no option lifts.

    Under a limit each finished job leaves a timer that renews itself, so a long build comes to
    spend a whole core on choosing jobs. Returns whether it succeeded.
    """
    from snakemake.cli import args_to_api, main, parse_args

    try:
        parser, settings = parse_args(arguments)
    except Exception:
        return bool(main(arguments))  # It fails likewise, and says why in its own way.
    limit = settings.max_jobs_per_timespan
    if limit.max_jobs >= _DEFAULT_JOBS_PER_SECOND * limit.timespan:
        settings.max_jobs_per_timespan = None
    return bool(args_to_api(settings, parser))

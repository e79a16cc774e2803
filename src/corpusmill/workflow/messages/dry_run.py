"""What a dry-run adds to Snakemake's list of jobs: why each must run, and what it will call."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from textwrap import shorten

from corpusmill.files import read_json
from corpusmill.wording import count, first_few
from corpusmill.workflow.planning.jobs import RECORDS_KEY, Job
from corpusmill.workflow.planning.plan import Plan
from corpusmill.workflow.receipts.changes import describe_setting, differences

_UNPLANNED = "Snakemake asks for it, as with --forcerun"
_LONGEST_SETTING = 200


def describe_jobs(
    plan: Plan, jobs: list[Job], reasons: dict[str, str], doubtful: set[str], with_gpus: bool
) -> str:
    """A paragraph for each rule that will run, and a line for each that may."""
    certain, possible = (
        [job for job in jobs if (job.name in doubtful) == b] for b in (False, True)
    )
    lines = [*_changed_settings(plan), f"{count(len(certain), 'job')} would run:"]
    for line, own in _by_rule(certain, reasons, with_gpus):
        calls = first_few(dict.fromkeys(map(describe_call, own)), 2, "\n      ")
        lines += [line, f"      {calls}"]
    if possible:
        lines.append(
            f"{len(possible):,} more may run, each only if what it reads comes out changed:"
        )
        lines += (line for line, _ in _by_rule(possible, reasons, with_gpus))
    return "\n".join(lines)


def _by_rule(
    jobs: list[Job], reasons: dict[str, str], with_gpus: bool
) -> Iterator[tuple[str, list[Job]]]:
    by_rule: dict[str, list[Job]] = defaultdict(list)
    for job in jobs:
        by_rule[job.stage.rule].append(job)
    for rule, own in by_rule.items():
        why = dict.fromkeys(reasons.get(job.name, _UNPLANNED) for job in own)
        gpu = ", gpu=1" if with_gpus and own[0].stage.runs_network else ""
        yield f"  {rule} ({len(own):,}{gpu}): {first_few(why, separator=' | ')}", own


def describe_call(job: Job) -> str:
    """The function and the settings that change its result. Records are too long to show."""
    settings = (
        f"{key}={_shortened(json.dumps(value, ensure_ascii=False))}"
        for key, value in job.arguments.items()
        if key in job.identity and RECORDS_KEY not in str(value)
    )
    return f"{job.stage.function}({', '.join(settings)})"


def _shortened(text: str) -> str:
    """`shorten` is slow even where it has nothing to do."""
    return text if len(text) <= _LONGEST_SETTING else shorten(text, _LONGEST_SETTING)


def _changed_settings(plan: Plan) -> Iterator[str]:
    with suppress(OSError, ValueError, KeyError):  # There has been no build yet.
        before = read_json(plan.layout.build)["config"]
        changes = differences(before, plan.config.model_dump(mode="json"))
        # A setting that the last build's version did not have yet is no change.
        if phrases := [describe_setting(*change) for change in changes if _had(before, change[0])]:
            yield f"Since the last build, {first_few(phrases, 5, '; ')}."


def _had(settings: object, key: str) -> bool:
    first, _, rest = key.partition(".")
    has_first = isinstance(settings, dict) and first in settings
    return has_first and (not rest or _had(settings[first], rest))  # type: ignore[index]

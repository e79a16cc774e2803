"""Planning the report, which describes what the build's other targets make."""

from corpusmill.config.measures import bounds
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.speech.segments.plan import audio_root
from corpusmill.stages import TARGETS
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument

WRITE = Stage("write_report", f"{__package__}.write:write_report", 6, "report")

_PAGE = Cost(mem_mb=400, seconds=5, disk_mb=3)  # Matplotlib, and the clips.
_PER_HOUR = Cost(mem_mb=0.1, seconds=0.1)


def add_jobs(planner: CorpusPlanner) -> None:
    targets, layout = _described_targets(planner), Layout(planner.config.output_dir)
    described = [job.name for job in planner.plan.jobs if job.stage.target in targets]
    receipts = planner.records([str(layout.receipt(name)) for name in described])
    speech = planner.config.speech
    limits = {reason: getattr(speech.filter, key) for key, reason in bounds().items()}
    arguments: dict[str, object] = {
        "targets": targets,
        "receipts": Argument(receipts.value),
        "audio_roots": Argument({name: audio_root(planner, name) for name in planner.shards}),
        "output_dir": Argument(layout.output_dir),
        "warnings": planner.plan.warnings,
    }
    if "datasets" in targets:
        arguments["speeds"] = speech.speeds if planner.jobs_of("perturb_features") else [1]
        arguments["bounds"] = {key: value for key, value in limits.items() if value is not None}
    planner.add(WRITE, {}, arguments, _PAGE + _PER_HOUR * sum(map(planner.hours, planner.shards)))


def _described_targets(planner: CorpusPlanner) -> list[str]:
    """The config's `targets` and those they rest on; or else all that are built by default."""
    possible = {job.stage.target for job in planner.plan.jobs}
    usual = {target for target in possible if TARGETS[target].by_default}
    chosen = possible.intersection(planner.config.targets or ()) or usual
    chosen |= {"recogniser"} if planner.config.speech.transcribe.is_own else set()
    chosen = _with_those_beneath(chosen)
    if any(
        job.stage.target in chosen and "selection" in job.arguments for job in planner.plan.jobs
    ):
        # What selects speech has run the aligner, unless its pieces are only listed.
        listed = {job.wildcards["corpus"] for job in planner.jobs_of("list_pieces")}
        chosen |= {"features", "words"} if planner.shards.keys() - listed else {"features"}
    return [target for target in TARGETS if target in chosen]


def _with_those_beneath(chosen: set[str]) -> set[str]:
    return chosen.union(*(TARGETS[target].brings + TARGETS[target].shown_with for target in chosen))

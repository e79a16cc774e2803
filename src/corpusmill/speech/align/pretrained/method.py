"""What a method that seeds the HMM says about itself.

To add a method, write its module and name it in `config.methods.METHODS`. The config and the
plan import that module, so it imports torch, Lhotse and numba only inside `seed`.
"""

import importlib.util
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpusmill.devices import Device
from corpusmill.errors import UserError
from corpusmill.formats.alignments import Seed
from corpusmill.records import Rejection, Utterance
from corpusmill.speech.align.pretrained.tasks import Task

Results = tuple[Sequence[str], Iterable[Seed | Rejection]]
"""A model's symbols, and one result for each task in any order."""

AUDIO_MB_PER_HOUR = 3000
"""An allowance for the longest utterance: its samples (230 MB), their copies, and the search."""


@dataclass(frozen=True)
class Request:
    """One shard to seed."""

    model: str
    language: str | None
    tasks: list[Task]
    device: Device
    threads: int


@dataclass(frozen=True, kw_only=True)
class Method:
    model: str
    """What `align.model` must be, as it ends the sentence "it needs ..."."""
    model_files: Callable[[str], list[Path]]
    """The files that the result depends on. It raises `UserError` if the model is unusable."""
    seed: Callable[[Request], Results]
    runs_network: bool
    """Whether its jobs can use a GPU."""
    base_mb: float
    mb_per_longest_hour: float
    seconds_per_hour: float
    """On one CPU thread, for an hour of audio."""
    may_be_hub_name: bool = False
    """Whether a model that is no path may be a name on the Hugging Face hub."""
    refines: bool = False
    """Whether the HMM moves its boundaries, if `align.refine` is unset."""
    check_corpus: Callable[[str, list[Utterance]], None] = lambda name, utterances: None
    """Raises `UserError` if a corpus lacks what the method needs."""
    task: Callable[[Utterance], Task] = lambda utterance: Task(utterance.clip, utterance.text)
    task_files: Callable[[list[Task]], list[Path]] = lambda tasks: []
    """The files that it reads for these tasks, besides their audio."""


def require(module: str, extra: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise UserError(
            f"`align.method: {extra}` needs {module}, which is not installed. "
            f"Run: pip install 'corpusmill[{extra}]'"
        )

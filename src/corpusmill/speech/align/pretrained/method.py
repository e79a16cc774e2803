"""What a method that seeds the HMM says about itself.

To add a method, write its module and name it in `config.methods.METHODS`. The config and the
plan import that module, so it imports torch, Lhotse and numba only inside `seed`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpusmill.formats.alignments import Seed
from corpusmill.normalize import written_words
from corpusmill.records import Clip, GivenAlignment, Rejection, Utterance
from corpusmill.runtime.devices import Device
from corpusmill.workflow.planning.costs import NOTHING, Cost

Results = tuple[Sequence[str], Iterable[Seed | Rejection]]
"""A model's symbols, and one result for each task in any order."""

AUDIO_PER_HOUR = Cost(mem_mb=3000)
"""An allowance for the longest utterance: its samples (230 MB), their copies, and the search."""


@dataclass(frozen=True, slots=True)
class Task:
    """An utterance to align."""

    clip: Clip
    text: str
    given: GivenAlignment | None = None

    @property
    def words(self) -> list[str]:
        return written_words(self.text)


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
    """What `align.model` must be, for the message when it is missing."""
    model_files: Callable[[str], list[Path]]
    """The files that the result depends on. It raises `UserError` if the model is unusable.
    A Hugging Face model gives none, since it is known by its revision."""
    seed: Callable[[Request], Results]
    runs_network: bool
    """Whether its jobs can use a GPU."""
    base_cost: Cost
    cost_per_hour: Cost
    """Of a shard's audio, on one CPU thread."""
    cost_per_hour_of_the_longest: Cost = NOTHING
    may_be_hub_name: bool = False
    """Whether a model that is no path may be a name on the Hugging Face hub."""
    refines: bool = False
    """Whether the HMM moves its boundaries, if `align.refine` is unset."""
    check_corpus: Callable[[str, list[Path]], None] = lambda name, files: None
    """Raises `UserError` unless the files of a corpus's stored alignments are what it needs."""
    given: Callable[[Utterance], GivenAlignment | None] = lambda utterance: None
    """The stored alignment that it reads for an utterance."""

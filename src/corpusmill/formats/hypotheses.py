"""The text that a job found for a shard's recordings: a `Hypothesis` on each line."""

from dataclasses import dataclass
from pathlib import Path

from corpusmill.files import read_records
from corpusmill.records import Heard


@dataclass(frozen=True, slots=True)
class Hypothesis:
    id: str
    text: str = ""
    confidences: tuple[float, ...] | None = None
    """From 0 to 1, for each of its `written_words`. None if a person wrote it, as in a book."""
    language: str | None = None
    fault: tuple[str, str] | None = None
    """The reason and the detail of its rejection, if there is no text."""
    passed_over: tuple[tuple[float, float, str, str], ...] = ()
    """The start, end, reason and text of each window whose text was not believed."""
    heard: Heard = ()
    paragraphs: tuple[int, ...] = ()
    """As in an `Utterance`."""
    ends_s: tuple[float, ...] = ()
    """Roughly where in the clip each of its words ends."""
    is_suggestion: bool = False
    """Its model makes too many errors for its text to be trained on."""
    source: str = ""
    """A digest of the audio and the settings, by which a later run can take it as it is."""


def read_hypotheses(path: Path | None) -> dict[str, Hypothesis]:
    return {one.id: one for one in read_records(path, Hypothesis)} if path else {}

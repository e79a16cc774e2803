"""What a document says about its recording."""

from collections.abc import Sequence
from typing import NamedTuple

from corpusmill.formats.annotations.elan.media import Link
from corpusmill.records import UNIDENTIFIED, Cues, Voices


class Turn(NamedTuple):
    """An utterance, on its document's clock."""

    speaker: str
    """Empty if the document names none, or several."""
    start_s: float
    end_s: float | None
    """None: it runs to the end of the recording."""
    text: str
    margin_s: float = 0.0
    """How far outside those times its words may lie."""
    voices: Voices = ()
    cues: Cues = ()


class Reading(NamedTuple):
    digest: str
    turns: list[Turn]
    links: list[Link]
    tiers: list[str]
    """All that have text, apart from an earlier alignment's."""
    chosen: list[str]
    has_word_times: bool = False
    """In tiers that the output replaces."""
    spans: Sequence[tuple[float, float]] = ()
    """Of its cues, or of all that a person transcribed on any tier."""
    unconfirmed: Sequence[str] = ()
    """The chosen tiers that may yet be no transcription."""


def only_speaker(turns: list[Turn]) -> str:
    """Empty if none is named."""
    speakers = {turn.speaker for turn in turns} or {""}
    return speakers.pop() if len(speakers) == 1 else UNIDENTIFIED

"""The table of what is measured of each utterance or segment.

A line here gives a key of `measures` in words.jsonl, bounds under `speech.filter`, a chart in the
report and a column in Parquet.
"""

from typing import NamedTuple


class Measure(NamedTuple):
    function: str
    """`module:function`, of a `Piece` and its `PieceAudio`. It returns a number, or None."""
    title: str
    unit: str
    below: str = ""
    """The reason for leaving out what is under `min_NAME`. Without one there is no such setting."""
    above: str = ""
    """Likewise for `max_NAME`."""
    extent: tuple[float | None, float | None] = (None, None)
    """The least and the greatest value that it can have."""
    judges_transcript: bool = False
    """It needs the aligner, and a person who listens and keeps the piece overrules it."""
    default_min: float | None = None


_OWN = "corpusmill.speech.segments.measuring"
MEASURES = {
    "duration_s": Measure(
        f"{_OWN}:duration_s", "duration", "seconds", "too_short", "too_long", (0, None)
    ),
    "score": Measure(
        f"{_OWN}:score",
        "score",
        "fit of transcript to audio",
        below="low_score",
        extent=(0, 1),
        judges_transcript=True,
    ),
    "confidence": Measure(
        f"{_OWN}:confidence",
        "confidence",
        "the recogniser's, in its own text",
        below="low_confidence",
        extent=(0, 1),
        judges_transcript=True,
        default_min=0.8,
    ),
    "agreement": Measure(
        f"{_OWN}:agreement",
        "agreement",
        "a recogniser's, with the worst word of a person's text",
        below="low_agreement",
        extent=(0, 1),
        judges_transcript=True,
    ),
}


def bounds() -> dict[str, str]:
    """Each setting of `speech.filter`, and the reason for which it leaves a piece out."""
    return {
        f"{side}_{name}": reason
        for name, measure in MEASURES.items()
        for side, reason in (("min", measure.below), ("max", measure.above))
        if reason
    }

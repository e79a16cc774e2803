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
    needs_words: bool = False
    """A bound on it runs the aligner."""
    outliers: dict[str, float] | None = None
    """For `min` or `max`: how far from the median a bound that the report suggests must lie."""


_OWN = "corpusmill.speech.segments.measures.words"
_SOUND = "corpusmill.speech.segments.measures.sound"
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
    "snr_db": Measure(
        f"{_SOUND}:snr_db",
        "signal-to-noise ratio",
        "dB",
        below="low_snr",
        above="high_snr",
        outliers={"min": 10},
    ),
    "clipped_share": Measure(
        f"{_SOUND}:clipped_share",
        "clipping",
        "share of samples",
        above="clipped",
        extent=(0, 1),
        outliers={"max": 0.002},
    ),
    "bandwidth_hz": Measure(
        f"{_SOUND}:bandwidth_hz",
        "bandwidth",
        "Hz",
        below="narrow_band",
        above="wide_band",
        extent=(0, None),
        outliers={"min": 2000},
    ),
    "loudness_lufs": Measure(
        f"{_SOUND}:loudness_lufs",
        "loudness",
        "LUFS, as recorded",
        below="too_quiet",
        above="too_loud",
        outliers={"min": 8, "max": 8},
    ),
    "speaking_rate": Measure(
        f"{_OWN}:speaking_rate",
        "speaking rate",
        "letters a second",
        below="too_slow",
        above="too_fast",
        extent=(0, None),
        needs_words=True,
        outliers={"min": 3, "max": 3},
    ),
    **{
        f"pause_{side}_s": Measure(
            f"{_OWN}:pause_{side}_s",
            f"pause {side} the words",
            "seconds",
            below=f"short_pause_{side}",
            above=f"long_pause_{side}",
            extent=(0, None),
            needs_words=True,
            outliers={"max": 0.7},
        )
        for side in ("before", "after")
    },
}


def bounds() -> dict[str, str]:
    """Each setting of `speech.filter`, and the reason for which it leaves a piece out."""
    return {
        f"{side}_{name}": reason
        for name, measure in MEASURES.items()
        for side, reason in (("min", measure.below), ("max", measure.above))
        if reason
    }

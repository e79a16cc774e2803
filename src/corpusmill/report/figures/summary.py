"""All of a build's figures: what summary.json holds, and what the page is drawn from."""

from dataclasses import dataclass, field
from typing import Any

from corpusmill.report.figures.rejections import AudioFigures
from corpusmill.report.figures.resources import Usage
from corpusmill.report.figures.speech import SpeechFigures
from corpusmill.report.figures.text import TextFigures
from corpusmill.report.figures.training import Training

VERSION = 1


@dataclass(frozen=True)
class Figures:
    """A part is empty or None unless one of `targets` makes it."""

    targets: list[str]
    speech: dict[str, SpeechFigures]
    training: Training | None
    tokenizers: dict[str, dict[str, Any]]
    text: dict[str, TextFigures]
    vocab: dict[str, Any] | None
    mlm: dict[str, Any] | None
    probe: dict[str, Any] | None
    resources: list[Usage]
    audio: dict[str, AudioFigures] = field(default_factory=dict)
    """Of the corpora that were read, but not aligned."""
    datasets: dict[str, Any] | None = None
    sifted: dict[str, Any] | None = None
    """Of the text corpora in which something was repaired or dropped."""
    recogniser: dict[str, Any] | None = None
    written: str = ""
    """When, in ISO 8601."""

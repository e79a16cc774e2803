"""What a person decided about an utterance. `decision_file.py` reads and writes them.

A decision names what was read and heard, and not a segment's id, since the next build may cut the
recording elsewhere.
"""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from corpusmill.hashing import digest
from corpusmill.records import Clip
from corpusmill.wording import count, first_few

FILE = "corrections/decisions.tsv"
KINDS = ("keep", "drop", "retype")

_PLACE = re.compile(r"(\d+) of (\d+)")
_SECONDS = re.compile(r"(\d+(?:\.\d+)?) to (\d+(?:\.\d+)?)")


@dataclass(frozen=True, slots=True)
class Decision:
    """The fields are the file's columns. An empty `text` or `audio` matches any."""

    corpus: str
    id: str
    """As the corpus gave it."""
    decision: str
    new_text: str = ""
    text: str = ""
    """The words that were read."""
    place: str = ""
    """For a segment, which occurrence of `text` in the transcript it is, as in `2 of 3`."""
    seconds: str = ""
    """Where it was in the audio file, as in `1.250 to 3.100`."""
    transcript: str = ""
    """For a segment, the `text_mark` of the whole transcript."""
    audio: str = ""
    """The `audio_mark` of the utterance."""
    time: str = ""
    recording: str = ""
    """For untranscribed audio, the `recording_mark`. It outlasts the utterance's id and edges."""
    line: int = field(default=0, compare=False)
    continues: bool = field(default=False, compare=False)
    """It is a further part of a line that annotations have divided, and is not counted again."""

    @property
    def drops_by_id(self) -> bool:
        """Only such a line can be about a record whose audio is unusable."""
        return self.decision == "drop" and not (self.audio or self.place)

    @property
    def in_recording(self) -> str:
        """The `audio` of a whole file is the mark of its recording too."""
        return self.recording or self.audio

    @property
    def span(self) -> tuple[float, float] | None:
        """In seconds of the audio file, if it says."""
        found = _SECONDS.fullmatch(self.seconds)
        return found and (float(found[1]), float(found[2]))

    def span_in(self, clip: Clip) -> tuple[float, float] | None:
        """In seconds of its utterance's clip, if it says."""
        if not self.place:
            return 0, clip.expected_s
        span = self.span
        return span and (span[0] - clip.offset_s, span[1] - clip.offset_s)

    @property
    def occurrence(self) -> tuple[int, int]:
        number, total = self.place.split(" of ")
        return int(number), int(total)


@dataclass(frozen=True)
class Decided:
    """What came of some decisions."""

    applied: Counter[str] = field(default_factory=Counter)
    """The lines of each kind."""
    not_applied: list[str] = field(default_factory=list)
    """Each other line, with the cause."""

    def __bool__(self) -> bool:
        return bool(self.applied or self.not_applied)

    def refuse(self, decision: Decision, cause: str) -> None:
        self.not_applied.append(f"line {decision.line}, {decision.id}: {cause}")

    def add(self, other: "Decided") -> None:
        self.applied.update(other.applied)
        self.not_applied.extend(other.not_applied)
        self.not_applied.sort(key=lambda line: int(line.split()[1].rstrip(",")))

    @property
    def tally(self) -> str:
        parts = [f"{number:,} to {kind}" for kind, number in sorted(self.applied.items())]
        parts += [f"{len(self.not_applied):,} not applied"] * bool(self.not_applied)
        total = self.applied.total() + len(self.not_applied)
        return f"{count(total, 'decision')} ({', '.join(parts)})"

    @property
    def warning(self) -> str:
        return f"Not applied, in {FILE}: {first_few(self.not_applied, separator='; ')}."


def audio_mark(clip: Clip) -> str:
    """Changes with the samples, and not with their path. The letter keeps it from a number."""
    offset_s, duration_s = clip.as_listed or (clip.offset_s, clip.duration_s)
    facts = f"{clip.digest} {float(offset_s)} {duration_s} {clip.channel} {clip.speed:g}"
    return f"a{digest(facts.encode())[:11]}"


def recording_mark(clip: Clip) -> str:
    """The `audio_mark` of its whole file."""
    return audio_mark(replace(clip, offset_s=0, duration_s=None, as_listed=None))


def is_same_place(one: tuple[float, float], other: tuple[float, float]) -> bool:
    """Of two decisions' spans. Neighbours may overlap a little, as edges move between builds."""
    return any(a[0] < (b[0] + b[1]) / 2 < a[1] for a, b in ((one, other), (other, one)))


def letters_of(text: str) -> str:
    return text.replace(" ", "")


def text_mark(text: str) -> str:
    return f"t{digest(letters_of(text).encode())[:11]}"


def occurrences(phrase: str, text: str) -> list[int]:
    """Each place among the letters of `text` at which those of `phrase` start."""
    found, phrase, text, at = [], letters_of(phrase), letters_of(text), -1
    while (at := text.find(phrase, at + 1)) >= 0:
        found.append(at)
    return found


def problem_with(decision: Decision) -> str | None:
    if decision.decision not in KINDS:
        return f"the decision is {decision.decision!r}, and not keep, drop or retype"
    if decision.decision == "retype" and not (decision.new_text or decision.place):
        return "a retyped utterance needs some `new_text`; one without words can be dropped"
    if decision.decision != "retype" and decision.new_text:
        return f"it has `new_text`, but the decision is {decision.decision}, and not retype"
    place = _PLACE.fullmatch(decision.place)
    if decision.place and not (place and decision.text and 1 <= int(place[1]) <= int(place[2])):
        return "a segment needs its `text`, and a `place` such as `1 of 1`"
    return None

"""speakers.jsonl: the statistics by which the aligner normalised each speaker in a shard.

They change with every recording that the speaker gains, and so would the times of all the others.
`corpusmill freeze` keeps them for that reason, with a line for each speaker in each shard.
"""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import to_json

from corpusmill.records import Transcript

FILE = "speakers.jsonl"
Moments = list[list[float]]
"""For each feature, the weight of the frames, their sum and the sum of their squares."""


@dataclass(frozen=True)
class SpeakerStatistics:
    speaker: str
    audio: list[str]
    """The `Transcript.audio` of each of their utterances."""
    wideband: Moments | None
    narrowband: Moments | None
    encoder_mean: list[float] | None


class FrozenSpeakers:
    """Those of a frozen file that these transcripts have. With no file, there are none."""

    def __init__(self, path: Path, transcripts: Iterable[Transcript]) -> None:
        openings = {b'{"speaker":%b' % to_json(t.speaker) for t in transcripts}
        self._found: dict[tuple[str, str | None], SpeakerStatistics] = {}
        with path.open("rb") if path.exists() else nullcontext(()) as lines:
            wanted = (line for line in lines if line[: line.find(b',"audio":[')] in openings)
            for one in map(TypeAdapter(SpeakerStatistics).validate_json, wanted):
                for audio in (*one.audio, None):
                    self._found.setdefault((one.speaker, audio), one)

    def of(self, transcript: Transcript) -> SpeakerStatistics | None:
        """Those that it was normalised with or, if it is new, the first of its speaker's."""
        known = self._found.get((transcript.speaker, transcript.audio))
        return known or self._found.get((transcript.speaker, None))

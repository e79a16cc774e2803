"""An utterance to align."""

from dataclasses import dataclass

from corpusmill.normalize import written_words
from corpusmill.records import Clip, GivenAlignment


@dataclass(frozen=True, slots=True)
class Task:
    clip: Clip
    text: str
    given: GivenAlignment | None = None

    @property
    def words(self) -> list[str]:
        return written_words(self.text)

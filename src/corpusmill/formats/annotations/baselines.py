"""What the aligner wrote into a TextGrid or an ELAN file, against which a person's changes show.

Each export lists them in speech/NAME/baselines/, with a line for each file: its name in JSON, a tab
and its `Baseline`. Times are milliseconds from the start of the audio file.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from corpusmill.formats.annotations.tiers import Interval
from corpusmill.hashing import digest

VERSION = 1
_MAX_STEM_BYTES = 235  # Leaves room for a digest and the extension in a name of 255 bytes.
Mark = tuple[int, int, str]


@dataclass(frozen=True)
class Baseline:
    """The default is that of a file which no build wrote, so that all its times are a person's."""

    audio: str = ""
    """The digest of the recording."""
    texts: tuple[str, ...] = ()
    """The `text_digest` of each utterance."""
    source: str = ""
    """The digest of the user's own file of this format, to which the tiers were added."""
    words: tuple[Mark, ...] = ()
    """These and the phones leave out those whose times were already a person's."""
    phones: tuple[Mark, ...] = ()
    word_count: int = 0
    """Of all its words."""
    own_words: tuple[Mark, ...] = ()
    """These and the phones are the ones left out."""
    own_phones: tuple[Mark, ...] = ()
    utterances: tuple[str, ...] = ()
    """The `text_digest` of each interval on the tiers of utterances that we made."""
    version: int = VERSION


_BASELINE = TypeAdapter(Baseline)


def output_stem(stem: str) -> str:
    """What the name of a recording's TextGrid or ELAN file keeps of its own."""
    return stem.encode(errors="ignore")[:_MAX_STEM_BYTES].decode(errors="ignore")


def whole_ms(time_s: float) -> int:
    """By way of microseconds, which the outputs keep, so that a time and its copy round alike."""
    return round(round(time_s * 1e6) / 1000)


def mark_of(interval: Interval) -> Mark:
    return whole_ms(interval.start_s), whole_ms(interval.end_s), interval.text


def text_digest(words: Iterable[str]) -> str:
    return digest("".join(words).encode())[:8]


def baseline_line(name: str, baseline: Baseline) -> bytes:
    return b"%s\t%s\n" % (to_json(name), _BASELINE.dump_json(baseline))


def read_baselines(path: Path, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Baseline]]:
    """Those of the files with wanted names. A lost list, or a damaged line, gives none."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            quoted, _, baseline = line.partition(b"\t")
            with suppress(ValueError, ValidationError):
                if is_wanted(name := json.loads(quoted)):
                    yield name, _BASELINE.validate_json(baseline)

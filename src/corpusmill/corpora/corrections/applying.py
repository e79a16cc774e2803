"""Applying a recording's corrected files to its transcripts."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from corpusmill.corpora.corrections import fitting
from corpusmill.corpora.corrections.changes import find_changes
from corpusmill.corpora.corrections.reading import read_timings
from corpusmill.corpora.decisions.applying import apply_decisions
from corpusmill.errors import ChangedInputError
from corpusmill.formats.annotations.baselines import Baseline, Mark, whole_ms
from corpusmill.formats.decisions import Decision
from corpusmill.formats.transcripts import Resolution
from corpusmill.records import Correction, Document, Utterance
from corpusmill.wording import count
from corpusmill.workflow.planning.cache import ScanCache


@dataclass(frozen=True)
class CorrectionSource:
    name: str
    """For messages."""
    document: Document
    baseline: Baseline


@dataclass
class CorrectedRecording:
    path: str
    """Of its audio."""
    utterances: list[Utterance]
    """All of them, whichever shards they lie in, with their clips as the corpus lists them."""
    decisions: dict[str, list[Decision]]
    files: list[CorrectionSource] = field(default_factory=list)
    """From the earliest to the latest."""

    def corrections(self, cache: ScanCache) -> tuple[dict[str, list[Correction]], list[str]]:
        """By utterance, in seconds of the audio file; and what to tell the user."""
        resolved = [
            apply_decisions(u, self.decisions.get(u.id, ()), Resolution()) for u in self.utterances
        ]
        found, earlier, remarks = dict[str, list[Correction]](), set[Mark](), list[str]()
        for file in self.files:
            path, digest, encoding = file.document
            timings = read_timings([path], cache, encoding)[path]
            if isinstance(timings, str) or timings.digest != digest:
                raise ChangedInputError(path)
            changes = find_changes(timings.in_audio(self.path), file.baseline, resolved, earlier)
            earlier |= timings.marks(self.path)
            said = [*_merge(changes.corrections, file.baseline, found), *changes.remarks]
            remarks += (f"{file.name}: {remark}." for remark in said)
        return found, remarks


def span_ms(start_s: float, end_s: float) -> tuple[int, int]:
    return whole_ms(start_s), whole_ms(end_s)


def _merge(
    new: dict[str, list[Correction]], baseline: Baseline, found: dict[str, list[Correction]]
) -> Iterator[str]:
    """Add a later file's corrections, and say if they overrule any that it had not seen."""
    seen, overruled = {mark[:2] for mark in baseline.own_words}, 0
    for id, corrections in new.items():
        old = {one.word: span_ms(one.start_s, one.end_s) for one in found.get(id, [])}
        for one in (one for one in corrections if one.word in old):
            overruled += old[one.word] not in seen and old[one.word] != span_ms(
                one.start_s, one.end_s
            )
        found[id] = fitting.merged([*corrections, *found.get(id, [])])
    if overruled:
        yield f"it was saved later, so it overrules another file on {count(overruled, 'word')}"

"""Applying a recording's corrected files to its transcripts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from corpusmill.corpora.corrections import fitting
from corpusmill.corpora.corrections.changes import find_changes
from corpusmill.corpora.corrections.reading import timings_of
from corpusmill.corpora.decisions.applying import apply_decisions
from corpusmill.corpora.decisions.revision import Anchors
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
    baseline: Baseline = field(default_factory=Baseline)


@dataclass
class CorrectedRecording:
    path: str
    """Of its audio."""
    utterances: list[Utterance]
    """All of them, whichever shards they lie in, with their clips as the corpus lists them."""
    decisions: dict[str, list[Decision]]
    files: list[CorrectionSource] = field(default_factory=list)
    """From the earliest to the latest."""

    def corrections(
        self, cache: ScanCache, unsaved: Mapping[str, str] = {}, anchors: Mapping[str, Anchors] = {}
    ) -> tuple[dict[str, list[Correction]], list[str]]:
        """By utterance, in seconds of the audio file; and what to tell the user.

        `unsaved` gives the edited output for each file that is not yet under corrections/.
        """
        resolved = [
            apply_decisions(u, self.decisions.get(u.id, ()), Resolution(), anchors.get(u.id))[0]
            for u in self.utterances
        ]
        found, earlier, remarks = dict[str, list[Correction]](), set[Mark](), list[str]()
        for file in self.files:
            path = unsaved.get(file.document.path, file.document.path)
            timings = timings_of(file.document._replace(path=path), cache)
            if not timings or timings.digest != file.document.digest:
                raise ChangedInputError(path)
            new, said = find_changes(timings.in_audio(self.path), file.baseline, resolved, earlier)
            earlier |= timings.marks(self.path)
            said[:0] = _merge(new, file.baseline, found)
            remarks += (f"{file.name}: {remark}." for remark in said)
        return found, remarks


def _span_ms(word: Correction) -> tuple[int, int]:
    return whole_ms(word.start_s), whole_ms(word.end_s)


def _merge(
    new: dict[str, list[Correction]], baseline: Baseline, found: dict[str, list[Correction]]
) -> Iterator[str]:
    """Add a later file's corrections, and say if they overrule any that it had not seen."""
    seen, overruled = {mark[:2] for mark in baseline.own_words}, 0
    for id, corrections in new.items():
        old = {one.word: _span_ms(one) for one in found.get(id, [])}
        for one in (one for one in corrections if one.word in old):
            overruled += old[one.word] not in seen and old[one.word] != _span_ms(one)
        found[id] = fitting.merged([*corrections, *found.get(id, [])])
    if overruled:
        yield f"it was saved later, so it overrules another file on {count(overruled, 'word')}"

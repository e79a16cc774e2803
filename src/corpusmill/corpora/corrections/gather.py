"""Applying every correction to the scanned corpora, and what the rest of the build must know."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from corpusmill.config.root import Config
from corpusmill.corpora.cache import ScanCache
from corpusmill.corpora.corrections import fitting
from corpusmill.corpora.corrections.changes import find_changes
from corpusmill.corpora.corrections.files import (
    CorrectedFile,
    CorrectedFiles,
    find_files,
    sidecar_bytes,
    sidecar_path,
)
from corpusmill.corpora.corrections.reading import Timings, read_timings
from corpusmill.corpora.corrections.recordings import Recording, Recordings
from corpusmill.corpora.documents.reading import TIER_SUFFIXES
from corpusmill.corpora.documents.turns import Document
from corpusmill.corpora.speech.scan import SpeechScan
from corpusmill.formats.annotations.baselines import Baseline, Mark, text_digest, whole_ms
from corpusmill.records import Correction
from corpusmill.wording import count, first_few


@dataclass(frozen=True)
class Kept:
    """What a recording's exports take from its corrections."""

    bases: dict[str, Document] = field(default_factory=dict)
    """By extension, the correction that has all the tiers which the output should have."""
    phones: list[tuple[int, int]] = field(default_factory=list)
    """The start and end, in milliseconds, of each phone that a person timed."""


@dataclass
class Corrections:
    kept: dict[str, dict[str, Kept]] = field(default_factory=dict)
    """By corpus and audio file."""
    saved: dict[Path, str] = field(default_factory=dict)
    """The digest of each edited output that may be replaced, once `copies` are made."""
    copies: dict[Path, Path] = field(default_factory=dict)
    """The place under corrections/ for each edited output that is not there yet."""
    sidecars: dict[Path, bytes] = field(default_factory=dict)
    """Those that are new or have changed."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def gather_corrections(
    config: Config, scans: Mapping[str, SpeechScan], edited: list[Path], cache: ScanCache
) -> Corrections:
    """Set the utterances' `corrections`, from files under corrections/ and `edited` outputs."""
    kept = find_files(config.output_dir) if scans else []
    with_times = [name for name in scans if config.speech.corpora[name].keep_times]
    if not (kept or edited or with_times):
        return Corrections()
    recordings = Recordings(scans)
    gathering = _Gathering(config.output_dir, scans, cache)
    for corpus in with_times:
        gathering.add_transcripts(corpus, recordings)
    found = CorrectedFiles(config.output_dir, recordings, cache)
    found.read(kept, edited)
    for path, fault in sorted(found.faults.items()):
        gathering.warn(path, f"it is kept, but not applied, as {fault}")
    for file in found.files:
        gathering.add_file(file)
    result = gathering.finish()
    result.saved = found.saved
    result.copies = {file.edited: file.path for file in found.files if file.edited}
    result.sidecars = {sidecar_path(p): sidecar_bytes(s) for p, s in found.new_sidecars.items()}
    return result


def _span(correction: Correction) -> tuple[int, int]:
    return whole_ms(correction.start_s), whole_ms(correction.end_s)


class _Gathering:
    """Takes the files from the earliest to the latest."""

    def __init__(self, output_dir: Path, scans: Mapping[str, SpeechScan], cache: ScanCache) -> None:
        self._output_dir, self._scans, self._cache = output_dir, scans, cache
        self._result = Corrections()
        self._found: dict[Recording, dict[str, list[Correction]]] = defaultdict(dict)
        self._marks: dict[Recording, set[Mark]] = defaultdict(set)
        self._latest: dict[tuple[Recording, str], CorrectedFile] = {}

    def warn(self, path: Path, remark: str) -> None:
        shown = path.relative_to(self._output_dir) if self._output_dir in path.parents else path
        self._result.warnings.append(f"{shown}: {remark}.")

    def add_transcripts(self, corpus: str, recordings: Recordings) -> None:
        for audio, document in self._scans[corpus].documents.items():
            recording = recordings.by_audio.get((corpus, audio))
            if recording and (timings := self._timings_of(document)):
                self._add(Path(document.path), timings, Baseline(), recording)

    def add_file(self, file: CorrectedFile) -> None:
        if not file.recording:
            return
        self._latest[file.recording, file.suffix] = file
        if file.timings.words:
            self._add(file.path, file.timings, file.sidecar.baseline, file.recording)
        else:
            self.warn(file.path, "it has no tier named `words`, so it corrects no times")

    def finish(self) -> Corrections:
        for recording, found in self._found.items():
            self._apply(recording, found)
        for (recording, suffix), file in self._latest.items():
            self._check_utterances(file)
            if self._is_base(file, recording):
                self._kept(recording).bases[suffix] = Document(str(file.path), file.timings.digest)
        totals = [sum(len(u.corrections) for u in r.utterances) for r in self._found]
        if self._found and not any(totals):
            self._result.notes.append("Corrections: none changes the time of a word")
        elif self._found:
            self._result.notes.append(
                f"Corrections: your times for {count(sum(totals), 'word')} in "
                f"{count(sum(map(bool, totals)), 'recording')} are kept"
            )
        return self._result

    def _add(self, path: Path, timings: Timings, baseline: Baseline, recording: Recording) -> None:
        words, earlier = timings.in_audio(recording.audio), self._marks[recording]
        changes = find_changes(words, baseline, recording.utterances, earlier)
        earlier |= timings.marks(recording.audio)
        found = self._found[recording]
        seen, overruled = {mark[:2] for mark in baseline.own_words}, 0
        for id, corrections in changes.corrections.items():
            unseen = {one.word: _span(one) for one in found.get(id, []) if _span(one) not in seen}
            overruled += sum(unseen.get(one.word, _span(one)) != _span(one) for one in corrections)
            found[id] = fitting.merged([*corrections, *found.get(id, [])])
        if overruled:
            remark = (
                f"it was saved later, so it overrules another file on {count(overruled, 'word')}"
            )
            self.warn(path, remark)
        for remark in changes.remarks:
            self.warn(path, remark)

    def _apply(self, recording: Recording, found: dict[str, list[Correction]]) -> None:
        widened = []
        for utterance in recording.utterances:
            if corrections := found.get(utterance.id):
                if fitting.apply(utterance, corrections, self._cache):
                    widened.append(utterance.id)
                if lost := len(corrections) - len(utterance.corrections):
                    remark = f"its clip does not reach {count(lost, 'corrected word')}"
                    self._result.warnings.append(f"{utterance.id}: {remark}.")
                phones = (phone for correction in corrections for phone in correction.phones)
                self._kept(recording).phones.extend(
                    (whole_ms(a), whole_ms(b)) for _, a, b in phones
                )
        if widened:
            self._result.notes.append(f"Widened to hold corrected words: {first_few(widened)}")

    def _check_utterances(self, file: CorrectedFile) -> None:
        written = set(file.sidecar.baseline.utterances)
        retyped = [
            repr(t) for t in file.timings.utterances if text_digest(t.split()) not in written
        ]
        if written and retyped:
            self.warn(
                file.path, f"it has {first_few(retyped, 1)}, but the transcript gives the text"
            )

    def _is_base(self, file: CorrectedFile, recording: Recording) -> bool:
        """A correction stands in for the transcript only if it is a whole, current copy of it."""
        source = self._scans[recording.corpus].documents.get(recording.audio)
        if not source or source.suffix != file.suffix:
            return True
        own, timings = file.timings.other_tiers, self._timings_of(source)
        theirs, name = timings.other_tiers if timings else {}, Path(source.path).name
        is_copy = file.sidecar.baseline.source == source.digest and own.keys() >= theirs.keys()
        if is_copy and (edited := [repr(tier) for tier in theirs if own[tier] != theirs[tier]]):
            self.warn(file.path, f"it changes {first_few(edited)}, but {name} is what is aligned")
        if not is_copy and (added := [repr(tier) for tier in own if tier not in theirs]):
            remark = f"it is no copy of the present {name}, so the output lacks {first_few(added)}"
            self.warn(file.path, remark)
        return is_copy

    def _timings_of(self, document: Document) -> Timings | None:
        if document.suffix not in TIER_SUFFIXES:
            return None
        timings = read_timings([document.path], self._cache, document.encoding)[document.path]
        return None if isinstance(timings, str) else timings

    def _kept(self, recording: Recording) -> Kept:
        return self._result.kept.setdefault(recording.corpus, {}).setdefault(
            recording.audio, Kept()
        )

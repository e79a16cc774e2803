"""The corrected files, in place and under corrections/, each with its recording and its baseline.

Outputs change from build to build, so a correction's baseline is saved beside it, as a sidecar.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from pydantic import TypeAdapter

from corpusmill.corpora.corrections.outputs import OUTPUT_FOLDERS, edited_outputs
from corpusmill.corpora.corrections.reading import TimedTiers, read_timings
from corpusmill.corpora.corrections.recordings import CorpusRecording, RecordingIndex, endings
from corpusmill.corpora.documents.reading import TEXTGRID, TIER_SUFFIXES
from corpusmill.errors import UserError
from corpusmill.files import files_under, fitted, read_versioned
from corpusmill.formats.annotations.baselines import VERSION, Baseline, read_baselines
from corpusmill.hashing import file_digest
from corpusmill.workflow.planning.cache import ScanCache
from corpusmill.workflow.planning.plan import Plan

_SIDECAR_SUFFIX = ".baseline.json"


@dataclass(frozen=True)
class Sidecar:
    digest: str
    """Of the correction, when it was last seen."""
    order: int
    """Of that sighting among all. A later correction outranks an earlier one."""
    baseline: Baseline
    version: int = VERSION


_SIDECAR = TypeAdapter(Sidecar)
_UNSEEN = Sidecar("", 0, Baseline())


@dataclass
class CorrectedFile:
    path: Path
    """Its place under corrections/, where it may not be yet."""
    timings: TimedTiers
    sidecar: Sidecar
    edited: Path | None = None
    """The output that is to be copied there."""
    recording: CorpusRecording | None = None

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


def sidecar_path(correction: Path) -> Path:
    return correction.with_name(fitted(correction.name + _SIDECAR_SUFFIX))


def read_corrected_files(
    plan: Plan, corpora: list[str], recordings: RecordingIndex, cache: ScanCache
) -> list[CorrectedFile]:
    """Those that can be applied, in order. The plan takes the warnings, and what is to be saved."""
    kept = [p for p in files_under(plan.layout.corrections) if p.suffix.lower() in TIER_SUFFIXES]
    built = {*corpora, *(path.name for path in plan.config.output_dir.glob("speech/*/"))}
    paths = kept + edited_outputs(plan.layout, built, cache) if corpora else []
    found = _CorrectedFiles(plan, recordings)
    found.read(read_timings(map(str, paths), cache))
    return [file for file in found.files if file.recording]


class _CorrectedFiles:
    def __init__(self, plan: Plan, recordings: RecordingIndex) -> None:
        self._plan, self._output_dir, self._recordings = plan, plan.config.output_dir, recordings
        self.files: list[CorrectedFile] = []

    def read(self, timings: dict[str, TimedTiers | str]) -> None:
        for path in sorted(map(Path, timings)):
            if self._is_of_another_corpus(path):
                continue
            if isinstance(read := timings[str(path)], str):
                self._refuse(path, f"it cannot be read: {read}")
            elif path.is_relative_to(self._plan.layout.corrections):
                self.files.append(CorrectedFile(path, read, _read_sidecar(path)))
            else:
                self._add_edited(path, read)
        self._settle_new([f for f in self.files if f.sidecar.digest != f.timings.digest])
        for file in self.files:
            self._pair(file)
        self.files.sort(key=lambda file: (file.sidecar.order, file.path))

    def _is_of_another_corpus(self, path: Path) -> bool:
        """An output under a name that the config lacks counts if its recording is still here."""
        top, *rest = path.relative_to(self._output_dir).with_suffix("").parts
        if top != "speech" or rest[0] in self._plan.config.speech.corpora:
            return False
        with suppress(UserError):
            return not self._recordings.find("/".join(rest[2:]))
        return True

    def _refuse(self, path: Path, why: object) -> None:
        name = path.relative_to(self._output_dir)
        self._plan.warnings.append(f"{name}: it is kept, but not applied, as {why}.")

    def _add_edited(self, path: Path, timings: TimedTiers) -> None:
        self._plan.adopted[path] = timings.digest
        _, corpus, _, *name = path.relative_to(self._output_dir).parts
        folder = self._plan.layout.corrections / corpus
        latest = None
        for place in (folder.joinpath(f"edit {n}" * (n > 1), *name) for n in count(1)):
            if not os.path.lexists(place):
                break
            latest = place
        if not (latest and latest.is_file() and file_digest(latest) == timings.digest):
            self.files.append(CorrectedFile(place, timings, _UNSEEN, edited=path))
            self._plan.copies[path] = place

    def _settle_new(self, new: list[CorrectedFile]) -> None:
        """Give each new or changed file a sidecar, in the order in which they were saved."""
        current = dict(self._current_baselines(new))
        last = max((file.sidecar.order for file in self.files), default=0)
        earlier: dict[tuple[str, str | None], list[Baseline]] = defaultdict(list)
        for file in self.files:
            earlier[file.path.name, file.sidecar.baseline.audio].append(file.sidecar.baseline)
        new.sort(key=lambda file: (file.edited or file.path).stat().st_mtime_ns)
        for order, file in enumerate(new, last + 1):
            own = current.get(file.path)
            audio = own.audio if own else file.recording.digest if file.recording else None
            baseline = _nearest(file, own, earlier[file.path.name, audio])
            self._save(file, Sidecar(file.timings.digest, order, baseline))

    def _save(self, file: CorrectedFile, sidecar: Sidecar) -> None:
        file.sidecar = sidecar
        self._plan.files[sidecar_path(file.path)] = _SIDECAR.dump_json(sidecar) + b"\n"

    def _current_baselines(self, files: list[CorrectedFile]) -> Iterator[tuple[Path, Baseline]]:
        """Those of the outputs as they now stand: the TextGrid's, then that of its own format."""
        wanted = defaultdict(list)
        for file in files:
            if output := self._output_of(file):
                for folder in {OUTPUT_FOLDERS[TEXTGRID], OUTPUT_FOLDERS[file.suffix]}:
                    for ending in endings(output[1])[0 if file.recording else -1 :]:
                        wanted[folder, output[0], ending].append(file.path)
        names = {ending for *_, ending in wanted}
        for folder, corpus in sorted({key[:2] for key in wanted}, reverse=True):
            path = self._output_dir / "speech" / corpus / "baselines" / folder
            for name, baseline in read_baselines(path, lambda name: endings(name)[-1] in names):
                yield from ((one, baseline) for one in wanted[folder, corpus, endings(name)[-1]])

    def _output_of(self, file: CorrectedFile) -> tuple[str, str] | None:
        """Its corpus, and a name that ends as its output's does."""
        if file.edited:
            _, corpus, _, *name = file.edited.with_suffix("").relative_to(self._output_dir).parts
            return corpus, "/".join(name)
        with suppress(UserError):
            file.recording = self._find(file)
            return file.recording.corpus, file.recording.name
        return None

    def _pair(self, file: CorrectedFile) -> None:
        try:
            file.recording = self._find(file)
            if not file.sidecar.baseline.audio:  # It was made from no output.
                baseline = replace(file.sidecar.baseline, audio=file.recording.digest)
                self._save(file, replace(file.sidecar, baseline=baseline))
            if file.sidecar.baseline.audio != file.recording.digest:
                raise UserError(
                    f"the audio of {file.recording.name} has changed since, or it is for another "
                    f"recording. If its times hold here, delete {sidecar_path(file.path).name}"
                )
        except UserError as error:
            file.recording = None
            self._refuse(file.path, error)

    def _find(self, file: CorrectedFile) -> CorpusRecording:
        name = file.path.relative_to(self._plan.layout.corrections).with_suffix("")
        linked = [Path(link.name).stem for link in file.timings.links]
        return self._recordings.find(str(name), file.sidecar.baseline.audio, linked)


def _nearest(file: CorrectedFile, current: Baseline | None, earlier: list[Baseline]) -> Baseline:
    """That of the output from which the file was made, since it shares the most times with it.

    A correction may be edited again or replaced, and Praat may save a window that was opened
    before the last build.
    """
    own = [file.sidecar.baseline, current]
    choices = [*filter(None, own if file.sidecar.digest else own[::-1])]
    choices += earlier
    # A time that is a person's in one output may be in a file made from any of them.
    persons = {mark for one in choices for mark in one.own_words + one.own_phones}
    marks = file.timings.marks(file.path.name) - persons
    return max(choices, key=lambda one: len(marks.intersection(one.words + one.phones)))


def _read_sidecar(correction: Path) -> Sidecar:
    path = sidecar_path(correction)
    if not path.exists():
        return _UNSEEN
    try:
        return _SIDECAR.validate_python(read_versioned(path, "a correction's baseline", VERSION))
    except ValueError as error:
        cause = error if isinstance(error, UserError) else f"{path} is damaged"
        raise UserError(
            f"{cause}\nRestore {path.name}, or delete it to compare {correction.name} with the "
            "present outputs."
        ) from None

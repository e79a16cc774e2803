"""Planning corrections: which file is for which recording, and which clips must grow for them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from corpusmill.corpora.corrections import fitting
from corpusmill.corpora.corrections.applying import CorrectedRecording, CorrectionSource
from corpusmill.corpora.corrections.files import (
    CorrectedFile,
    CorrectedFiles,
    find_files,
    sidecar_bytes,
    sidecar_path,
)
from corpusmill.corpora.corrections.outputs import edited_outputs
from corpusmill.corpora.corrections.reading import TimedTiers, read_timings
from corpusmill.corpora.corrections.recordings import CorpusRecording, RecordingIndex
from corpusmill.corpora.decisions.pairing import Paired
from corpusmill.corpora.documents.reading import TIER_SUFFIXES
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.formats.annotations.baselines import Baseline, text_digest
from corpusmill.records import Clip, Document
from corpusmill.wording import first_few
from corpusmill.workflow.planning.cache import ScanCache, key_of
from corpusmill.workflow.planning.plan import Plan

_CLIPS = TypeAdapter(list[Clip])


@dataclass
class Corrected:
    by_shard: dict[tuple[str, str], list[CorrectedRecording]] = field(default_factory=dict)
    """By the names of a corpus and a shard."""
    bases: dict[tuple[str, str, str], Document] = field(default_factory=dict)
    """By corpus, audio file and extension, the correction whose tiers the output should have."""


def gather_corrections(
    plan: Plan, shards: dict[str, list[SpeechShard]], paired: Mapping[str, Paired], cache: ScanCache
) -> Corrected:
    """From the files under corrections/, edited outputs, and corpora that keep their times.

    A shard in which a clip must grow is replaced in `shards`.
    """
    output_dir, result = plan.config.output_dir, Corrected()
    index, timed = RecordingIndex(shards, cache), dict[CorpusRecording, list[CorrectionSource]]()
    for corpus in (name for name in shards if plan.config.speech.corpora[name].keep_times):
        for recording in index.all_of(corpus):
            if (document := recording.document) and _timings_of(document, cache):
                timed[recording] = [
                    CorrectionSource(Path(document.path).name, document, Baseline())
                ]
    found = CorrectedFiles(output_dir, index, cache)
    found.read(find_files(output_dir) if shards else [], edited_outputs(plan.layout, shards, cache))
    plan.adopted.update(found.saved)
    plan.copies.update({file.edited: file.path for file in found.files if file.edited})
    plan.files.update({sidecar_path(p): sidecar_bytes(s) for p, s in found.new_sidecars.items()})
    remarks = [
        (p, f"it is kept, but not applied, as {why}") for p, why in sorted(found.faults.items())
    ]
    for file in (file for file in found.files if file.recording):
        assert file.recording
        if file.timings.words:
            document = Document(str(file.path), file.timings.digest)
            name = str(file.path.relative_to(output_dir))
            timed.setdefault(file.recording, []).append(
                CorrectionSource(name, document, file.sidecar.baseline)
            )
        else:
            remarks.append((file.path, "it has no tier named `words`, so it corrects no times"))
    for file in {(f.recording, f.suffix): f for f in found.files if f.recording}.values():
        remarks += ((file.path, remark) for remark in _take_as_base(file, result, cache))
    plan.warnings.extend(f"{path.relative_to(output_dir)}: {remark}." for path, remark in remarks)
    unsaved = {str(copy): str(output) for output, copy in plan.copies.items()}
    widened: dict[tuple[str, str], dict[str, Clip]] = {}
    for recording, files in timed.items():
        decided = paired[recording.corpus].by_utterance
        own = {u.id: decided[u.id] for u in recording.utterances if u.id in decided}
        corrected = CorrectedRecording(recording.audio, recording.utterances, own, files)
        clips = {clip.id: clip for clip in _widened(corrected, unsaved, cache)}
        for shard in recording.shards:
            result.by_shard.setdefault((recording.corpus, shard), []).append(corrected)
            widened.setdefault((recording.corpus, shard), {}).update(clips)
    for corpus, own_shards in shards.items():
        own_shards[:] = [s.with_clips(widened.get((corpus, s.name), {})) for s in own_shards]
    if ids := dict.fromkeys(id for clips in widened.values() for id in clips):
        plan.notes.append(f"Widened to hold corrected words: {first_few(ids)}")
    return result


def _widened(
    recording: CorrectedRecording, unsaved: dict[str, str], cache: ScanCache
) -> list[Clip]:
    """Clips are in the plan, so this cannot wait for the job that applies the corrections."""

    def widen() -> Any:
        files = [
            replace(file, document=file.document._replace(path=unsaved.get(path, path)))
            for file in recording.files
            if (path := file.document.path)
        ]
        found, _ = replace(recording, files=files).corrections(cache)
        clips = [
            (u, fitting.widened(u, found[u.id], cache))
            for u in recording.utterances
            if found.get(u.id)
        ]
        return to_json([clip for utterance, clip in clips if clip != utterance.clip]).decode()

    if not any(u.clip.offset_s or u.clip.duration_s for u in recording.utterances):
        return []
    return _CLIPS.validate_json(cache.remember(key_of(recording), widen))


def _take_as_base(file: CorrectedFile, result: Corrected, cache: ScanCache) -> Iterator[str]:
    """A correction stands in for the transcript only if it is a whole, current copy of it."""
    assert file.recording
    written = set(file.sidecar.baseline.utterances)
    retyped = [repr(t) for t in file.timings.utterances if text_digest(t.split()) not in written]
    if written and retyped:
        yield f"it has {first_few(retyped, 1)}, but the transcript gives the text"
    if (source := file.recording.document) and source.suffix == file.suffix:
        own, timings = file.timings.other_tiers, _timings_of(source, cache)
        theirs, name = timings.other_tiers if timings else {}, Path(source.path).name
        if file.sidecar.baseline.source != source.digest or not own.keys() >= theirs.keys():
            if added := [repr(tier) for tier in own if tier not in theirs]:
                yield f"it is no copy of the present {name}, so the output lacks {first_few(added)}"
            return
        if edited := [repr(tier) for tier in theirs if own[tier] != theirs[tier]]:
            yield f"it changes {first_few(edited)}, but {name} is what is aligned"
    key = file.recording.corpus, file.recording.audio, file.suffix
    result.bases[key] = Document(str(file.path), file.timings.digest)


def _timings_of(document: Document, cache: ScanCache) -> TimedTiers | None:
    if document.suffix not in TIER_SUFFIXES:
        return None
    timings = read_timings([document.path], cache, document.encoding)[document.path]
    return None if isinstance(timings, str) else timings

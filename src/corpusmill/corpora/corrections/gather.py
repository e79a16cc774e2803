"""Planning corrections: which file is for which recording, and which clips must grow for them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from corpusmill.corpora.corrections import fitting
from corpusmill.corpora.corrections.applying import CorrectedRecording, CorrectionSource
from corpusmill.corpora.corrections.files import CorrectedFile, read_corrected_files
from corpusmill.corpora.corrections.reading import timings_of
from corpusmill.corpora.corrections.recordings import CorpusRecording, RecordingIndex
from corpusmill.corpora.corrections.suggestions import as_decisions, retyped_suggestions
from corpusmill.corpora.decisions.pairing import Paired
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.formats.annotations.baselines import text_digest
from corpusmill.formats.annotations.suggestions import Retyped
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
    retyped: dict[tuple[str, str], list[Retyped]] = field(default_factory=dict)
    """By corpus and audio file, the suggestions that a person changed in an output."""


def gather_corrections(
    plan: Plan, shards: dict[str, list[SpeechShard]], paired: Mapping[str, Paired], cache: ScanCache
) -> Corrected:
    """From the files under corrections/, edited outputs, and corpora that keep their times.

    A shard in which a clip must grow is replaced in `shards`, and `paired` gains the suggestions
    that were retyped.
    """
    result, index = Corrected(), RecordingIndex(shards, cache)
    timed: dict[CorpusRecording, list[CorrectionSource]] = defaultdict(list)
    for corpus in (name for name in shards if plan.config.speech.corpora[name].keep_times):
        for recording in index.all_of(corpus):
            if (document := recording.document) and timings_of(document, cache):
                timed[recording].append(CorrectionSource(Path(document.path).name, document))
    files = read_corrected_files(plan, [*shards], index, cache)
    latest = {(file.recording, file.suffix): file for file in files}
    for file in files:
        assert file.recording
        name, remarks = str(file.path.relative_to(plan.config.output_dir)), list[str]()
        document = Document(str(file.path), file.timings.digest)
        if file.timings.words:
            timed[file.recording].append(CorrectionSource(name, document, file.sidecar.baseline))
        elif not file.timings.stored_retyped:
            remarks.append("it has no tier named `words`, so it corrects no times")
        if latest[file.recording, file.suffix] is file and _is_base(file, remarks, cache):
            result.bases[file.recording.corpus, file.recording.audio, file.suffix] = document
        plan.warnings.extend(f"{name}: {remark}." for remark in remarks)
    for recording, retyped in retyped_suggestions(files).items():
        result.retyped[recording.corpus, recording.audio] = retyped
        for id, decisions in as_decisions(recording, retyped).items():
            paired[recording.corpus].by_utterance.setdefault(id, [])[:0] = decisions
    unsaved = {str(copy): str(output) for output, copy in plan.copies.items()}
    widened: dict[tuple[str, str], dict[str, Clip]] = {}
    for recording, sources in timed.items():
        decided = paired[recording.corpus].by_utterance
        own = {u.id: decided[u.id] for u in recording.utterances if u.id in decided}
        corrected = CorrectedRecording(recording.audio, recording.utterances, own, sources)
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

    def widen() -> str:
        found, _ = recording.corrections(cache, unsaved)
        own = (u for u in recording.utterances if found.get(u.id))
        clips = [c for u in own if (c := fitting.widened(u, found[u.id], cache)) != u.clip]
        return _CLIPS.dump_json(clips).decode()

    if not any(u.clip.offset_s or u.clip.duration_s for u in recording.utterances):
        return []
    return _CLIPS.validate_json(cache.remember(key_of(recording), widen))


def _is_base(file: CorrectedFile, remarks: list[str], cache: ScanCache) -> bool:
    """A correction stands in for the transcript only if it is a whole, current copy of it."""
    written = set(file.sidecar.baseline.utterances)
    retyped = [repr(t) for t in file.timings.utterances if text_digest(t.split()) not in written]
    if written and retyped:
        remarks.append(f"it has {first_few(retyped, 1)}, but the transcript gives the text")
    if (source := file.recording and file.recording.document) and source.suffix == file.suffix:
        own, timings = file.timings.other_tiers, timings_of(source, cache)
        theirs, name = timings.other_tiers if timings else {}, Path(source.path).name
        if file.sidecar.baseline.source != source.digest or not own.keys() >= theirs.keys():
            if added := first_few(repr(tier) for tier in own if tier not in theirs):
                remarks.append(f"it is no copy of the present {name}, so the output lacks {added}")
            return False
        if edited := first_few(repr(tier) for tier in theirs if own[tier] != theirs[tier]):
            remarks.append(f"it changes {edited}, but {name} is what is aligned")
    return True

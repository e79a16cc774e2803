"""Resolving one shard's transcripts: the corpus's text, with decisions and corrections applied."""

import logging
from dataclasses import replace
from pathlib import Path

from corpusmill.corpora.corrections import fitting
from corpusmill.corpora.corrections.applying import CorrectedRecording
from corpusmill.corpora.decisions.applying import apply_decisions
from corpusmill.files import write_records
from corpusmill.formats.annotations.baselines import whole_ms
from corpusmill.formats.decisions import Decision, audio_mark
from corpusmill.formats.transcripts import GivenUtterance, Resolution
from corpusmill.records import Correction, Transcript, Utterance
from corpusmill.wording import count
from corpusmill.workflow.planning.cache import ScanCache

log = logging.getLogger(__name__)


def resolve_transcripts(
    utterances: list[Utterance],
    transcripts_out: Path,
    resolution_out: Path,
    utterances_out: Path,
    decisions: dict[str, list[Decision]] | None = None,
    corrected: list[CorrectedRecording] | None = None,
) -> None:
    """Write the files that `formats.transcripts` describes."""
    resolution, corrections, cache = Resolution(), dict[str, list[Correction]](), ScanCache()
    for recording in corrected or ():
        found, remarks = recording.corrections(cache)
        corrections |= found
        for remark in remarks:
            log.warning("%s", remark)
    given, transcripts = [], []
    for u in utterances:
        own, on_one_line = (decisions or {}).get(u.id, ()), u.text.replace("\n", " ")
        given.append(GivenUtterance((u.id, *u.names), replace(u, text=on_one_line), own))
        decided = apply_decisions(u, own, resolution)
        transcripts.append(_transcript(decided, corrections.get(u.id, []), resolution))
    write_records(utterances_out, given)
    write_records(transcripts_out, transcripts)
    write_records(resolution_out, [resolution])
    if resolution.decided.not_applied:
        log.warning("%s", resolution.decided.warning)


def _transcript(u: Utterance, corrections: list[Correction], resolution: Resolution) -> Transcript:
    inside = fitting.in_clip(corrections, u.clip)
    resolution.corrected_words += len(inside)
    if lost := len(corrections) - len(inside):
        log.warning("%s: its clip does not reach %s.", u.id, count(lost, "corrected word"))
    if phones := [(whole_ms(a), whole_ms(b)) for one in corrections for _, a, b in one.phones]:
        resolution.corrected_phones[u.id] = phones
    # Lines matter only to a speaker's label, which opens one and has a colon.
    text = u.text if ":" in u.text or "：" in u.text else u.text.replace("\n", " ")
    dropped = tuple(one for one in resolution.verdicts.get(u.id, ()) if not one.keep)
    return Transcript(u.id, u.speaker, text, inside, u.voices, audio_mark(u.clip), dropped)

"""Resolving one shard's transcripts: given or recognised text, with decisions and corrections."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from corpusmill.corpora.corrections import fitting
from corpusmill.corpora.corrections.applying import CorrectedRecording
from corpusmill.corpora.decisions.applying import apply_decisions
from corpusmill.corpora.decisions.revision import Anchors, Edit, followed
from corpusmill.files import write_records
from corpusmill.formats.annotations.baselines import whole_ms
from corpusmill.formats.decisions import Decision, audio_mark, recording_mark
from corpusmill.formats.hypotheses import Hypothesis, read_hypotheses
from corpusmill.formats.transcripts import GivenUtterance, Resolution
from corpusmill.records import Correction, Heard, Transcript, Utterance
from corpusmill.speech.transcripts.normalization import choices_in
from corpusmill.speech.transcripts.numbers import number_speller
from corpusmill.speech.transcripts.origins import origins_of
from corpusmill.speech.transcripts.restoring import restored
from corpusmill.wording import count
from corpusmill.workflow.planning.cache import ScanCache

log = logging.getLogger(__name__)

_MAY_HAVE_LABELS = re.compile(r"(?i)[:：]|[(\[](speaker|spk)")


def resolve_transcripts(
    utterances: list[Utterance],
    transcripts_out: Path,
    resolution_out: Path,
    utterances_out: Path,
    origins_out: Path,
    first: Path | None = None,
    second: Path | None = None,
    passages: Path | None = None,
    decisions: dict[str, list[Decision]] | None = None,
    corrected: list[CorrectedRecording] | None = None,
    replacements: tuple[tuple[str, str], ...] = (),
    spells_numbers: bool = False,
    language: str | None = None,
) -> None:
    """Write the files that `formats.transcripts` describes."""
    opinions, decisions = (read_hypotheses(first), read_hypotheses(second)), decisions or {}
    offered = read_hypotheses(passages) or opinions[0]
    found = {u.id: offered[u.id] for u in utterances if u.lacks_text and u.id in offered}
    if passages:
        decisions = {
            id: _as_for_a_book(own) if id in found else own for id, own in decisions.items()
        }
    anchors = {} if passages else _restore(found, decisions, utterances)
    resolution, corrections = Resolution(), _corrections(corrected or [], found, anchors)
    given, transcripts, origins = [], [], []
    for scanned in utterances:
        u, hypothesis = _with_text(scanned, found), found.get(scanned.id)
        own, placed = decisions.get(u.id, ()), anchors.get(u.id, {})
        given.append(_given(u, scanned.lacks_text, own, placed))
        decided, edits = apply_decisions(u, own, resolution, placed)
        if u.paragraphs:
            resolution.paragraphs[u.id] = [followed((n, n + 1), edits)[0][0] for n in u.paragraphs]
        transcript = _transcript(decided, corrections.get(u.id, []), resolution)
        if replacements or spells_numbers:
            spoken = language or (hypothesis.language if hypothesis else None)
            speller = number_speller(spoken) if spells_numbers else None
            transcript.choices = choices_in(transcript.text, replacements, speller)
        transcripts.append(replace(transcript, heard=_heard(hypothesis, own, edits)))
        origins.append(origins_of(u, edits, hypothesis, *(one.get(u.id) for one in opinions)))
    write_records(origins_out, filter(None, origins))
    write_records(utterances_out, given)
    write_records(transcripts_out, transcripts)
    write_records(resolution_out, [resolution])
    if resolution.decided.not_applied:
        log.warning("%s", resolution.decided.warning)


def _as_for_a_book(decisions: list[Decision]) -> list[Decision]:
    """What a person typed for a whole recording holds, whatever passage is found now."""
    return [replace(one, text="") if _replaces_all(one) else one for one in decisions]


def _restore(
    found: dict[str, Hypothesis], decisions: dict[str, list[Decision]], utterances: list[Utterance]
) -> dict[str, Anchors]:
    """Put the words that were decided on back into `found`."""
    anchors = {}
    for u in (u for u in utterances if u.id in found and u.id in decisions):
        found[u.id], anchors[u.id] = restored(found[u.id], decisions[u.id], u.clip)
    return anchors


def _given(
    u: Utterance, lacked_text: bool, decisions: Sequence[Decision], anchors: Anchors
) -> GivenUtterance:
    mark, on_one_line = recording_mark(u.clip), replace(u, text=u.text.replace("\n", " "))
    return GivenUtterance(
        (u.id, *u.names, mark), on_one_line, decisions, anchors, mark * lacked_text
    )


def _with_text(u: Utterance, found: dict[str, Hypothesis]) -> Utterance:
    if not (one := found.get(u.id)) or (one.fault and u.is_gap):
        return u
    return replace(u, text=one.text, fault=one.fault, paragraphs=one.paragraphs)


def _heard(found: Hypothesis | None, decisions: Sequence[Decision], edits: list[Edit]) -> Heard:
    """Followed through the retyping. A person who typed it all may have heard more."""
    if not found or any(map(_replaces_all, decisions)):
        return ()
    return tuple((a, b, said and followed((0, said), edits)[0][1]) for a, b, said in found.heard)


def _replaces_all(decision: Decision) -> bool:
    return decision.decision == "retype" and not decision.place


def _corrections(
    recordings: list[CorrectedRecording], found: dict[str, Hypothesis], anchors: dict[str, Anchors]
) -> dict[str, list[Correction]]:
    corrections, cache = dict[str, list[Correction]](), ScanCache()
    for recording in recordings:
        utterances = [_with_text(u, found) for u in recording.utterances]
        own, remarks = replace(recording, utterances=utterances).corrections(cache, anchors=anchors)
        corrections |= own
        for remark in remarks:
            log.warning("%s", remark)
    return corrections


def _transcript(u: Utterance, corrections: list[Correction], resolution: Resolution) -> Transcript:
    inside = fitting.in_clip(corrections, u.clip)
    resolution.corrected_words += len(inside)
    if lost := len(corrections) - len(inside):
        log.warning("%s: its clip does not reach %s.", u.id, count(lost, "corrected word"))
    if phones := [(whole_ms(a), whole_ms(b)) for one in corrections for _, a, b in one.phones]:
        resolution.corrected_phones[u.id] = phones
    # Lines matter only to a speaker's label, which opens one, and to cues.
    text = u.text if u.cues or _MAY_HAVE_LABELS.search(u.text) else u.text.replace("\n", " ")
    dropped = tuple(one for one in resolution.verdicts.get(u.id, ()) if not one.keep)
    return Transcript(
        u.id, u.speaker, text, inside, u.voices, audio_mark(u.clip), dropped, cues=u.cues
    )

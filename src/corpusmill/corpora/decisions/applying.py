"""Applying a person's decisions to an utterance's text."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from corpusmill.corpora.decisions.revision import Anchors, Edit, Revision
from corpusmill.corpora.matching import voices_after_edit
from corpusmill.corpora.speech.utterances import length_fault
from corpusmill.formats.decisions import Decision
from corpusmill.formats.rejections import DROPPED
from corpusmill.formats.transcripts import Resolution
from corpusmill.records import Rejection, Utterance


class Revised(NamedTuple):
    utterance: Utterance
    """With its text as retyped, or with none if it is left out."""
    edits: list[Edit]


def apply_decisions(
    utterance: Utterance,
    decisions: Sequence[Decision],
    resolution: Resolution,
    anchors: Anchors | None = None,
) -> Revised:
    """`resolution` takes what else comes of them."""
    fault, edits = utterance.fault, []
    if decisions:
        revision = Revision(utterance.text, decisions, anchors)
        edits, counted = revision.edits, (one for one, *_ in revision.applied if not one.continues)
        resolution.decided.applied.update(decision.decision for decision in counted)
        for decision in revision.refused:
            resolution.decided.refuse(decision, "the transcript has changed")
        if revision.text != revision.versions[0]:
            voices = voices_after_edit(utterance.voices, utterance.text, revision.text)
            unnamed = tuple((word, "") for word in utterance.cues)
            cues = tuple(n for n, _ in voices_after_edit(unnamed, utterance.text, revision.text))
            utterance = replace(utterance, text=revision.text_in_lines, voices=voices, cues=cues)
            fault = length_fault(revision.text)
        if revision.is_dropped:
            fault = DROPPED, revision.text
        elif not fault and (verdicts := revision.verdicts):
            resolution.verdicts[utterance.id] = verdicts
    if not fault:
        return Revised(utterance, edits)
    resolution.rejections.append(Rejection(utterance.id, "", *fault))
    return Revised(replace(utterance, text="", voices=(), cues=()), edits)

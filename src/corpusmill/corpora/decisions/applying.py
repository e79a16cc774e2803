"""Applying a person's decisions to an utterance's text."""

from collections.abc import Sequence
from dataclasses import replace

from corpusmill.corpora.decisions.revision import Revision
from corpusmill.corpora.matching import voices_after_edit
from corpusmill.formats.decisions import Decision
from corpusmill.formats.rejections import DROPPED
from corpusmill.formats.transcripts import Resolution
from corpusmill.records import Rejection, Utterance


def apply_decisions(
    utterance: Utterance, decisions: Sequence[Decision], resolution: Resolution
) -> Utterance:
    """With its text as retyped, or with none if it is left out. `resolution` takes the rest."""
    fault = utterance.fault
    if decisions:
        revision = Revision(utterance.text)
        for decision in decisions:
            if revision.apply(decision):
                resolution.decided.applied[decision.decision] += 1
            else:
                resolution.decided.refuse(decision, "the transcript has changed")
        if revision.is_retyped:
            voices = voices_after_edit(utterance.voices, utterance.text, revision.text)
            utterance = replace(utterance, text=revision.text_in_lines, voices=voices)
            fault = None if revision.text else ("empty_transcript", "the transcript has no words")
        if revision.dropped_as is not None:
            fault = DROPPED, revision.text
        elif not fault and (verdicts := revision.verdicts):
            resolution.verdicts[utterance.id] = verdicts
    if not fault:
        return utterance
    resolution.rejections.append(Rejection(utterance.id, "", *fault))
    return replace(utterance, text="", voices=())

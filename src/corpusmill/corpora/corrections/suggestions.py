"""Suggestions that a person changed in an output. They count as decisions in review do."""

from bisect import bisect_right
from collections.abc import Iterator

from corpusmill.corpora.corrections.files import CorrectedFile
from corpusmill.corpora.corrections.recordings import CorpusRecording
from corpusmill.formats.annotations.suggestions import Retyped, overlaid
from corpusmill.formats.decisions import Decision


def retyped_suggestions(files: list[CorrectedFile]) -> dict[CorpusRecording, list[Retyped]]:
    """A later file's outrank an earlier one's. Those that are now transcribed are left out."""
    found: dict[CorpusRecording, list[Retyped]] = {}
    for file in files:
        if (recording := file.recording) and (new := file.timings.retyped(recording.audio)):
            placed = (one for _, one in _placed(recording, new))
            found[recording] = overlaid(found.get(recording, ()), placed)
    return found


def as_decisions(recording: CorpusRecording, retyped: list[Retyped]) -> dict[str, list[Decision]]:
    """By utterance. They have no `corpus` and no `line`, as they are not in decisions.tsv."""
    decisions: dict[str, list[Decision]] = {}
    for id, (start_s, end_s, text, heard) in _placed(recording, retyped):
        seconds = f"{start_s:.3f} to {end_s:.3f}"
        if read := heard or text:
            decision = Decision("", id, "retype" if text else "drop", text, read, "1 of 1", seconds)
            decisions.setdefault(id, []).append(decision)
    return decisions


def _placed(recording: CorpusRecording, retyped: list[Retyped]) -> Iterator[tuple[str, Retyped]]:
    """Each with the id of the untranscribed utterance that holds its middle."""
    untranscribed = [u.clip for u in recording.utterances if u.lacks_text]
    for one in retyped:
        middle_s = (one.start_s + one.end_s) / 2
        before = bisect_right(untranscribed, middle_s, key=lambda clip: clip.offset_s)
        if before and middle_s < (clip := untranscribed[before - 1]).offset_s + clip.expected_s:
            yield clip.id, one

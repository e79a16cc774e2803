"""What a person changed in one file, as against what the aligner wrote there."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from corpusmill.corpora.corrections.entries import as_one, runs_of_entries
from corpusmill.corpora.corrections.matching import Matcher, Place
from corpusmill.corpora.documents.timings import TierWord
from corpusmill.corpora.matching import spelling
from corpusmill.formats.annotations.baselines import Baseline, Mark, mark_of, text_digest, whole_ms
from corpusmill.formats.annotations.tiers import Interval
from corpusmill.normalize import written_words
from corpusmill.records import Correction, Utterance
from corpusmill.wording import clock, count, first_few


def find_changes(
    words: dict[str, list[TierWord]],
    baseline: Baseline,
    utterances: list[Utterance],
    earlier: set[Mark],
) -> tuple[dict[str, list[Correction]], list[str]]:
    """Each utterance's corrections, in seconds of the audio file, and remarks for the user.

    A time taken over from the `earlier` files is no change, or it would undo a newer one.
    """
    transcripts = [written_words(utterance.text) for utterance in utterances]
    texts = set(map(text_digest, transcripts))
    is_same_text = bool(baseline.texts) and texts.issuperset(baseline.texts)
    before, with_copies = _AlignerTimes(baseline), _AlignerTimes(_with_copies(baseline, earlier))
    written = {word for transcript in transcripts for word in transcript}
    entries: dict[str, list[TierWord]] = {}
    changed: dict[Place, TierWord] = {}
    for speaker, own in words.items():
        runs = runs_of_entries(own, written)
        entries[speaker] = [*map(as_one, runs)]
        for number, run in enumerate(runs):
            edits = [with_copies.corrected(part) and before.corrected(part) for part in run]
            if any(edits):
                changed[speaker, number] = as_one(run, edits)
    matches = Matcher(entries, utterances).match(any_label=is_same_text)
    corrections = {
        id: [_correction(n, changed[place]) for n, place in found.items() if place in changed]
        for id, found in matches.items()
    }
    used = {place for found in matches.values() for place in found.values()}
    remarks = list(_unmatched([changed[place].word for place in changed if place not in used]))
    if is_same_text:
        remarks += _relabelled(utterances, matches, changed)
        if (lost := baseline.word_count - sum(map(len, words.values()))) > 0:
            remarks.append(f"it lacks {count(lost, 'word')} of the transcript, and times the rest")
    elif baseline.texts and changed:
        remarks.append("the transcript has changed since; the words that remain keep their times")
    return {id: found for id, found in corrections.items() if found}, remarks


def _with_copies(baseline: Baseline, earlier: set[Mark]) -> Baseline:
    spans = {mark[:2] for mark in earlier}
    return replace(
        baseline,
        words=(*baseline.words, *(mark for mark in baseline.own_words if mark[:2] in spans)),
        phones=(*baseline.phones, *(mark for mark in baseline.own_phones if mark[:2] in spans)),
    )


class _AlignerTimes:
    def __init__(self, baseline: Baseline) -> None:
        self._words, self._phones = set(baseline.words), set(baseline.phones)
        self._word_edges = _edges(baseline.words + baseline.own_words)
        self._phone_edges = _edges(baseline.phones + baseline.own_phones)
        self._phone_starts = sorted(start for start, *_ in baseline.phones)

    def corrected(self, timed: TierWord) -> TierWord | None:
        """None if it is as it was. It has phones only if the person changed any."""
        word, phones = timed
        is_same = mark_of(word) in self._words
        has_new_phones = not self._phones.issuperset(map(mark_of, phones))
        if not has_new_phones and not (is_same and self._has_lost_phones(word, phones)):
            return None if is_same else TierWord(word, [])
        start_s, first_s = self._agreed(word.start_s, phones[0].start_s)
        end_s, last_s = self._agreed(word.end_s, phones[-1].end_s)
        phones = [phones[0]._replace(start_s=first_s), *phones[1:]]
        phones[-1] = phones[-1]._replace(end_s=last_s)
        return TierWord(Interval(start_s, end_s, word.text), phones)

    def _has_lost_phones(self, word: Interval, phones: list[Interval]) -> bool:
        """Whether a phone started where there is now a gap."""
        edges = [word.start_s, *(time for phone in phones for time in phone[:2]), word.end_s]
        gaps = zip(map(whole_ms, edges[::2]), map(whole_ms, edges[1::2]), strict=True)
        starts = self._phone_starts
        return bool(phones) and any(
            start < end and starts[bisect_left(starts, start) :][:1] == [start]
            for start, end in gaps
        )

    def _agreed(self, word_s: float, phone_s: float) -> tuple[float, float]:
        """A word and its outer phone share an edge. If only one was moved, the other follows."""
        word_stays = whole_ms(word_s) in self._word_edges
        phone_stays = whole_ms(phone_s) in self._phone_edges
        if word_stays == phone_stays:
            return word_s, phone_s
        return (phone_s, phone_s) if word_stays else (word_s, word_s)


def _edges(marks: tuple[Mark, ...]) -> set[int]:
    return {time for mark in marks for time in mark[:2]}


def _correction(number: int, timed: TierWord) -> Correction:
    phones = tuple((phone.text, phone.start_s, phone.end_s) for phone in timed.phones)
    return Correction(number, timed.word.start_s, timed.word.end_s, phones)


def _unmatched(intervals: list[Interval]) -> Iterator[str]:
    if intervals:
        named = first_few(f"{one.text!r} at {clock(one.start_s)}" for one in intervals)
        yield f"the transcript has no word for {named}; to add words, edit the transcript"


def _relabelled(
    utterances: list[Utterance],
    matches: dict[str, dict[int, Place]],
    changed: dict[Place, TierWord],
) -> Iterator[str]:
    edits = []
    for utterance in utterances:
        written = written_words(utterance.text)
        for number, place in matches[utterance.id].items():
            label = changed[place].word.text if place in changed else written[number]
            if spelling(label) != spelling(written[number]):
                edits.append(f"{label!r} for {written[number]!r}")
    if edits:
        yield f"it has {first_few(edits)}; the times count, but the transcript gives the spelling"

"""Aligning one recording: its words, phones, tokens, segments and pdfs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpusmill.formats.alignments import (
    SUSPECT_BELOW,
    Alignment,
    Event,
    Phone,
    Seed,
    Segment,
    Tokens,
    Word,
)
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.speech.align.hmm.acoustics.inventory import SILENCE, SPEECH
from corpusmill.speech.align.hmm.acoustics.model import AcousticModel, Frames
from corpusmill.speech.align.hmm.arrays import Floats, Ints
from corpusmill.speech.align.hmm.decoding.decode import Placement, place_words
from corpusmill.speech.align.hmm.decoding.stretches import Stretch
from corpusmill.speech.align.hmm.model import AlignerModel
from corpusmill.speech.align.hmm.spelling.script import Term
from corpusmill.speech.align.hmm.spelling.speller import UNKNOWN, is_sounded
from corpusmill.speech.align.hmm.timings.between import find_events, fit_unspoken, moved
from corpusmill.speech.align.hmm.timings.confidence import Confidence
from corpusmill.speech.align.hmm.timings.uncertainty import uncertainties_ms
from corpusmill.speech.align.hmm.utterance import PreparedUtterance, Scorer

_MAX_SUSPECT_SHARE = 0.5  # Of a long recording's words.
_FRAMES_PER_S = round(1 / FRAME_SHIFT_S)
_SEED_SLACK_FRAMES = 20  # How far the HMM may move the boundaries of a seeding method.
_FAIR_SCORE, _CLEAR_SCORE = 0.65, 0.9


class _Mark(NamedTuple):
    """A unit, and its frames in the recording."""

    symbol: str
    label: str
    start: int
    end: int
    word: int
    """Counted within the stretch."""


class UtteranceAligner:
    """Aligns a recording stretch by stretch. With `previous`, its cuts and its scores are kept."""

    def __init__(
        self,
        aligner: AlignerModel,
        utterance: PreparedUtterance,
        refine: bool,
        scorer: Scorer | None = None,
        previous: Alignment | None = None,
    ) -> None:
        self.aligner = aligner
        self.utterance = utterance
        self.refine = refine
        self.scorer = scorer
        self.previous = previous
        self.pdfs = np.where(utterance.voiced(aligner.acoustic_model), SPEECH, SILENCE)
        self.in_words = np.zeros(utterance.frames, bool)
        self.times_s = (np.arange(utterance.frames + 1) / _FRAMES_PER_S).tolist()
        """Of a boundary at the start of each frame."""
        self.marks: list[_Mark] = []
        self.words: list[Word] = []

    def align(self) -> tuple[Alignment, Ints]:
        """The alignment, whose `offset` is still to be set, and the pdf of each frame."""
        utterance = self.utterance
        segments = [self._add_stretch(stretch) for stretch in self._stretches()]
        if utterance.is_long and not utterance.seed:
            segments = self._without_chance_matches(segments)
        sizes = [segment.end_word - segment.first_word for segment in segments]
        score = round(float(np.average([s.score for s in segments], weights=sizes)), 3)
        suspect = np.average([s.suspect for s in segments], weights=sizes) > _MAX_SUSPECT_SHARE
        events = self._events()
        words = [w for s in segments for w in fit_unspoken(self.words, s, events)]
        if utterance.seed and not self.refine:
            words = _as_seeded(words, utterance.seed)
        if utterance.pins:
            words = utterance.pins.applied(words)
        segments = [_around(segment, words) for segment in segments]
        words = _with_speakers(words, utterance.script.names)
        cuts = tuple(segments) if utterance.is_long else ()
        found = Alignment(
            utterance.id, 0, score, bool(suspect), words, self._tokens(), cuts, events
        )
        return _with_scores_of(self.previous, found) if self.previous else found, self.pdfs

    def _without_chance_matches(self, segments: list[Segment]) -> list[Segment]:
        """A search through minutes of audio finds passable matches even for a wrong transcript.

        So where most of what was found fits poorly, all but the clearest segments are suspect.
        """
        found = [s.score for s in segments if s.score for _ in range(s.first_word, s.end_word)]
        if not found or np.median(found) >= _FAIR_SCORE:
            return segments

        def doubted(segment: Segment) -> Segment:
            score = round(segment.score * SUSPECT_BELOW, 3)
            part = slice(segment.first_word, segment.end_word)
            self.words[part] = [replace(w, score=min(w.score, score)) for w in self.words[part]]
            return replace(segment, score=score, suspect=True)

        return [s if s.suspect or s.score >= _CLEAR_SCORE else doubted(s) for s in segments]

    def _events(self) -> tuple[Event, ...]:
        audio, unwritten = self.utterance.audio, self.pdfs == SPEECH
        talk, noise = unwritten & audio.voiced, unwritten | audio.noisy(self.in_words)
        return find_events(talk, noise, self.in_words, self._seconds)

    def _stretches(self) -> list[Stretch]:
        if self.previous and not self.utterance.seed:
            return [_stretch(segment) for segment in self.previous.segments] or [
                self.utterance.whole
            ]
        return self.utterance.stretches(self.aligner.acoustic_model)

    def _add_stretch(self, stretch: Stretch) -> Segment:
        score = (
            self._add_found(stretch) if self.utterance.fits(stretch) else self._add_missing(stretch)
        )
        times_s = self._seconds(stretch.start), self._seconds(stretch.end)
        return Segment(*times_s, stretch.first_word, stretch.end_word, score, score < SUSPECT_BELOW)

    def _add_missing(self, stretch: Stretch) -> float:
        terms = self.utterance.script.part(stretch.words).presumed().terms
        edges = np.linspace(
            self._seconds(stretch.start), self._seconds(stretch.end), len(terms) + 1
        )
        times_s = edges.round(6).tolist()
        for term, (start_s, end_s) in zip(terms, pairwise(times_s), strict=True):
            labels = [unit.label for unit in term.variants[0] if unit.label]
            inner_s = pairwise(np.linspace(start_s, end_s, len(labels) + 1).round(6).tolist())
            phones = [Phone(label, *span) for label, span in zip(labels, inner_s, strict=True)]
            self.words.append(_word(term, start_s, end_s, True, phones))
        return 0.0

    def _add_found(self, stretch: Stretch) -> float:
        utterance, frames = self.utterance, self.utterance.audio.frames(stretch.frames)
        model = self.aligner.acoustic_model
        scores = self._scores(model, stretch, frames)
        confidence_model = self.aligner.confidence_models[utterance.fold(stretch)]
        # The full model would only confirm the readings that it was trained with.
        terms = utterance.terms_heard(confidence_model.model, stretch)
        words = [term.variants for term in terms]
        slack = utterance.slack(_SEED_SLACK_FRAMES) if self.refine or not utterance.seed else None
        offsets, anchors = self.aligner.boundary_offsets, utterance.anchors(stretch, words)
        placed = place_words(model, words, frames, scores, offsets, anchors, slack)
        self.pdfs[stretch.frames] = placed.graph.pdfs[placed.states]
        self.in_words[stretch.frames] = placed.graph.blocks[placed.states] % 2 == 1
        confidence = Confidence(1.0, [1.0] * len(words), [0.0] * len(words))
        if not self.previous:
            placements = [placed]
            if anchors:  # A person's times are no evidence against the transcript.
                placements.append(place_words(model, words, frames, scores, offsets, None, slack))
            confidence = max(
                confidence_model.confidence(words, frames, p, not utterance.is_long)
                for p in placements
            )
        self._add_words(stretch, terms, placed, confidence)
        return confidence.score

    def _scores(self, model: AcousticModel, stretch: Stretch, frames: Frames) -> Floats:
        if not self.scorer:
            return model.score(frames)
        scores = self.scorer(self.utterance.audio.normalized.fbank, stretch.start, stretch.end)
        return model.weigh_network(frames, scores)

    def _add_words(
        self,
        stretch: Stretch,
        terms: list[Term],
        placed: Placement,
        confidence: Confidence,
    ) -> None:
        graph, states, marks = placed.graph, placed.states, _marks(placed, stretch.start)
        self.marks += marks
        times_s = (np.arange(stretch.start, stretch.end + 1) + placed.shifts) / _FRAMES_PER_S
        self.times_s[stretch.start : stretch.end + 1] = times_s.round(3).tolist()
        phones: list[list[Phone]] = [[] for _ in terms]
        for mark in marks:
            own, start_s, end_s = (
                phones[mark.word],
                self._seconds(mark.start),
                self._seconds(mark.end),
            )
            own.append(
                Phone(mark.label, start_s, end_s) if mark.label else replace(own.pop(), end_s=end_s)
            )
        unknown = set(graph.blocks[states[graph.pdfs[states] == SPEECH]].tolist())
        spans = (graph.spans(states) + stretch.start).tolist()
        doubts = uncertainties_ms(placed, confidence.losses)
        for i, (term, span) in enumerate(zip(terms, spans, strict=True)):
            start_s, end_s = map(self._seconds, span)
            guessed = 2 * i + 1 in unknown or not is_sounded(term.variants)
            word = _word(term, start_s, end_s, guessed, phones[i])
            score, loss = confidence.word_scores[i], confidence.losses[i]
            self.words.append(replace(word, score=score, loss=loss, uncertainty_ms=doubts[i]))

    def _tokens(self) -> Tokens:
        ids = self.aligner.symbol_ids
        symbols = [ids.get(mark.symbol, ids[UNKNOWN.symbol]) for mark in self.marks]
        return Tokens(FRAME_SHIFT_S, len(self.pdfs), [mark.start for mark in self.marks], symbols)

    def _seconds(self, frame: int) -> float:
        return min(self.times_s[frame], self.utterance.duration_s)


def _word(term: Term, start_s: float, end_s: float, guessed: bool, phones: list[Phone]) -> Word:
    timed = term.written, start_s, end_s, 0.0, guessed, tuple(phones)
    said = None if term.said == term.written else term.said
    return Word(*timed, term.role, continues=term.continues, said=said, spelled=term.spelled)


def _with_speakers(words: Sequence[Word], names: dict[int, str]) -> list[Word]:
    """A label names the speaker up to the next one, unless it turned out to be speech."""
    named, speaker = [], None
    for number, word in enumerate(words):
        if word.role == "label":
            speaker = names.get(number, speaker)
        named.append(replace(word, speaker=speaker) if speaker else word)
    return named


def _marks(placed: Placement, offset: int) -> list[_Mark]:
    graph, units = placed.graph, placed.graph.units[placed.states]
    starts = np.flatnonzero(np.diff(units, prepend=-2))
    edges = pairwise([*(starts + offset).tolist(), len(units) + offset])
    words = graph.blocks[placed.states[starts]] // 2
    return [
        _Mark(graph.contexts[unit].symbol, graph.labels[unit], start, end, word)
        for unit, (start, end), word in zip(
            units[starts].tolist(), edges, words.tolist(), strict=True
        )
        if unit >= 0
    ]


def _stretch(segment: Segment) -> Stretch:
    start, end = round(segment.start_s / FRAME_SHIFT_S), round(segment.end_s / FRAME_SHIFT_S)
    return Stretch(
        start, max(end, start + 1), segment.first_word, segment.end_word, segment.score > 0
    )


def _as_seeded(words: Sequence[Word], seed: Seed) -> list[Word]:
    """The seed's own times. Without ends, a word stops where the HMM finds a pause."""
    kept = []
    for word, given in zip(words, seed.words, strict=True):
        start_s, end_s = given.start_s, given.end_s
        if not seed.has_ends and word.end_s > start_s and end_s - word.end_s > FRAME_SHIFT_S:
            end_s = word.end_s
        kept.append(replace(moved(word, start_s, end_s), guessed=word.guessed or given.guessed))
    return kept


def _around(segment: Segment, words: Sequence[Word]) -> Segment:
    """A seed's or a person's times need not lie on the frames at which the segment was cut."""
    start_s = min(segment.start_s, words[segment.first_word].start_s)
    return replace(
        segment, start_s=start_s, end_s=max(segment.end_s, words[segment.end_word - 1].end_s)
    )


def _with_scores_of(previous: Alignment, found: Alignment) -> Alignment:
    """Keep the earlier scores, since a round's network was trained on these very transcripts."""
    words = [
        replace(w, score=old.score, loss=old.loss, uncertainty_ms=old.uncertainty_ms)
        for w, old in zip(found.words, previous.words, strict=True)
    ]
    segments = tuple(
        replace(segment, score=old.score, suspect=old.suspect)
        for segment, old in zip(found.segments, previous.segments, strict=True)
    )
    return replace(
        previous, words=words, tokens=found.tokens, segments=segments, events=found.events
    )

"""Aligning one recording: its words, phones, tokens, segments and pdfs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corpusmill.formats.alignments import Alignment, Phone, Seed, Segment, Tokens, Word
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.speech.align.hmm.confidence import SUSPECT_BELOW, measure_misfit
from corpusmill.speech.align.hmm.decode import Placement, place_words
from corpusmill.speech.align.hmm.frontend import Floats
from corpusmill.speech.align.hmm.inventory import SILENCE, SPEECH
from corpusmill.speech.align.hmm.model import Aligner
from corpusmill.speech.align.hmm.recording import Recording, Scorer
from corpusmill.speech.align.hmm.search import Ints
from corpusmill.speech.align.hmm.spelling import UNKNOWN
from corpusmill.speech.align.hmm.stretches import Stretch

_MAX_SUSPECT_SHARE = 0.5  # Of a long recording's words.


@dataclass(frozen=True)
class _Mark:
    """A letter or a phone, and its frames in the recording."""

    symbol: str
    start: int
    end: int
    word: int
    """Counted within the stretch."""


class Timer:
    """Aligns a recording stretch by stretch. With `previous`, its cuts and its scores are kept."""

    def __init__(
        self,
        aligner: Aligner,
        recording: Recording,
        refine: bool,
        scorer: Scorer | None = None,
        previous: Alignment | None = None,
    ) -> None:
        self.aligner = aligner
        self.recording = recording
        self.refine = refine
        self.previous = previous
        self.evidence = recording.evidence(aligner.acoustics, scorer)
        self.pdfs = np.where(recording.heard.speech, SPEECH, SILENCE)
        self.marks: list[_Mark] = []
        self.words: list[Word] = []

    def align(self) -> tuple[Alignment, Ints]:
        """The alignment, whose `offset` is still to be set, and the pdf of each frame."""
        recording = self.recording
        segments = [self._add_stretch(stretch) for stretch in self._stretches()]
        sizes = [segment.end_word - segment.first_word for segment in segments]
        score = round(float(np.average([s.score for s in segments], weights=sizes)), 3)
        suspect = np.average([s.suspect for s in segments], weights=sizes) > _MAX_SUSPECT_SHARE
        words = self.words
        if recording.seed and not self.refine:
            words = _as_seeded(words, recording.seed)
            segments = [_around(segment, words) for segment in segments]
        cuts = tuple(segments) if recording.is_long else ()
        found = Alignment(recording.id, 0, score, bool(suspect), words, self._tokens(), cuts)
        return _with_scores_of(self.previous, found) if self.previous else found, self.pdfs

    def _stretches(self) -> list[Stretch]:
        if self.previous and not self.recording.seed:
            return [_stretch(segment) for segment in self.previous.segments] or [
                self.recording.whole
            ]
        return self.recording.stretches(self.aligner.acoustics)

    def _add_stretch(self, stretch: Stretch) -> Segment:
        score = (
            self._add_heard(stretch) if self.recording.fits(stretch) else self._add_unheard(stretch)
        )
        times_s = self._seconds(stretch.start), self._seconds(stretch.end)
        return Segment(*times_s, stretch.first_word, stretch.end_word, score, score < SUSPECT_BELOW)

    def _add_unheard(self, stretch: Stretch) -> float:
        written = self.recording.written[stretch.words]
        edges = np.linspace(
            self._seconds(stretch.start), self._seconds(stretch.end), len(written) + 1
        )
        times_s = edges.round(6).tolist()
        self.words += [
            Word(word, times_s[i], times_s[i + 1], 0.0, True) for i, word in enumerate(written)
        ]
        return 0.0

    def _add_heard(self, stretch: Stretch) -> float:
        recording, scores = self.recording, self.evidence(stretch.start, stretch.end)
        words, anchors = recording.words[stretch.words], recording.anchors(stretch)
        placed = place_words(self.aligner.acoustics, words, scores, anchors, self.refine)
        graph, states = placed.graph, placed.states
        self.pdfs[stretch.frames] = graph.pdfs[states]
        marks = _marks(placed, stretch.start)
        self.marks += marks
        score, word_scores = self._judge(stretch, scores)
        unknown = set(graph.blocks[states[self.pdfs[stretch.frames] == SPEECH]].tolist())
        for i, span in enumerate(graph.spans(states) + stretch.start):
            written, guessed = recording.written[stretch.first_word + i], 2 * i + 1 in unknown
            own = [mark for mark in marks if mark.word == i] if self.aligner.lexicon else []
            phones = tuple(
                Phone(m.symbol, self._seconds(m.start), self._seconds(m.end)) for m in own
            )
            start_s, end_s = map(self._seconds, span)
            guessed |= not any(words[i])
            self.words.append(Word(written, start_s, end_s, word_scores[i], guessed, phones))
        return score

    def _judge(self, stretch: Stretch, scores: Floats) -> tuple[float, Sequence[float]]:
        words = self.recording.words[stretch.words]
        if self.previous:
            return 1.0, [1.0] * len(words)
        speech = self.recording.heard.speech[stretch.frames]
        misfit = measure_misfit(self.aligner.acoustics, words, scores, speech)
        typical = self.aligner.typical_misfit
        return misfit.score(typical), misfit.word_scores(typical)

    def _tokens(self) -> Tokens:
        ids = self.aligner.symbol_ids
        symbols = [ids.get(mark.symbol, ids[UNKNOWN.symbol]) for mark in self.marks]
        return Tokens(FRAME_SHIFT_S, len(self.pdfs), [mark.start for mark in self.marks], symbols)

    def _seconds(self, frame: int) -> float:
        return min(round(int(frame) * FRAME_SHIFT_S, 6), self.recording.duration_s)


def _marks(placed: Placement, offset: int) -> list[_Mark]:
    graph, units = placed.graph, placed.graph.units[placed.states]
    starts = np.flatnonzero(np.diff(units, prepend=-2)).tolist()
    return [
        _Mark(
            graph.contexts[units[start]].symbol,
            offset + start,
            offset + end,
            int(graph.blocks[placed.states[start]]) // 2,
        )
        for start, end in zip(starts, [*starts[1:], len(units)], strict=True)
        if units[start] >= 0
    ]


def _stretch(segment: Segment) -> Stretch:
    start, end = round(segment.start_s / FRAME_SHIFT_S), round(segment.end_s / FRAME_SHIFT_S)
    return Stretch(
        start, max(end, start + 1), segment.first_word, segment.end_word, segment.score > 0
    )


def _as_seeded(words: Sequence[Word], seed: Seed) -> list[Word]:
    """The seed's own times. Without ends, a word stops where the HMM hears a pause."""
    kept = []
    for word, given in zip(words, seed.words, strict=True):
        start_s, end_s = given.start_s, given.end_s
        if not seed.has_ends and word.end_s > start_s and end_s - word.end_s > FRAME_SHIFT_S:
            end_s = word.end_s
        phones = _stretched(word, start_s, end_s)
        guessed = word.guessed or given.guessed
        kept.append(replace(word, start_s=start_s, end_s=end_s, guessed=guessed, phones=phones))
    return kept


def _stretched(word: Word, start_s: float, end_s: float) -> tuple[Phone, ...]:
    def moved(time_s: float) -> float:
        return round(float(np.interp(time_s, [word.start_s, word.end_s], [start_s, end_s])), 6)

    return tuple(Phone(p.phone, moved(p.start_s), moved(p.end_s)) for p in word.phones)


def _around(segment: Segment, words: Sequence[Word]) -> Segment:
    """A seed's times need not lie on the frames at which the segment was cut."""
    start_s = min(segment.start_s, words[segment.first_word].start_s)
    return replace(
        segment, start_s=start_s, end_s=max(segment.end_s, words[segment.end_word - 1].end_s)
    )


def _with_scores_of(previous: Alignment, found: Alignment) -> Alignment:
    """A network has been trained on these very transcripts, so it cannot judge them."""
    words = [
        replace(w, score=old.score) for w, old in zip(found.words, previous.words, strict=True)
    ]
    segments = tuple(
        replace(segment, score=old.score, suspect=old.suspect)
        for segment, old in zip(found.segments, previous.segments, strict=True)
    )
    return replace(previous, words=words, tokens=found.tokens, segments=segments)

"""One audio file's timings as tiers, and the baseline by which a person's changes to them show."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise
from operator import attrgetter

from corpusmill.formats.annotations.baselines import Baseline, Mark, mark_of, text_digest, whole_ms
from corpusmill.formats.annotations.suggestions import Retyped, Timeline, suggestion_tiers
from corpusmill.formats.annotations.tiers import SUGGESTIONS, Interval, Tier, TierName
from corpusmill.formats.transcripts import Resolution
from corpusmill.speech.export.documents.files import Original
from corpusmill.speech.export.documents.subtitles import PAUSE_S, SENTENCE_END
from corpusmill.speech.segments.pieces import Piece

_MARGIN_S = 0.2


def alignment_tiers(
    pieces: list[Piece],
    kinds: Iterable[str],
    retyped: list[Retyped],
    rounded: Callable[[float], float] = float,
) -> list[Tier]:
    """A tier of each kind for each speaker, one of events, and a model's suggestions.

    A tier's `type` is its kind.
    """

    def tier(name: TierName, intervals: Iterable[Interval], speaker: str = "") -> Tier:
        timed = [Interval(rounded(start), rounded(end), text) for start, end, text in intervals]
        return Tier(str(name), _without_instants(timed), speaker, type=name.kind)

    speakers = sorted({piece.speaker for piece in pieces})
    typed = Timeline(one.interval for one in retyped)
    tiers = [
        tier(
            TierName(kind, speaker * (len(speakers) > 1), number),
            _intervals(lane, kind, typed),
            speaker,
        )
        for speaker in speakers
        for number, lane in enumerate(_lanes(p for p in pieces if p.speaker == speaker), 1)
        for kind in kinds
    ]
    events = (Interval(e.start, e.end, e.kind) for piece in pieces for e in piece.events)
    recognised = [one for piece in pieces for one in _sentences(piece)]
    further = {"events": [*events], **suggestion_tiers(recognised, retyped)}
    tiers += (tier(TierName(kind), _apart(intervals)) for kind, intervals in further.items())
    needed = ("words", "phones", *[SUGGESTIONS] * bool(retyped))
    return [one for one in tiers if one.intervals or one.type in needed]


def baseline_of(
    pieces: list[Piece], tiers: list[Tier], original: Original, resolution: Resolution
) -> Baseline:
    def marks(kind: str) -> list[Mark]:
        return [mark_of(one) for tier in tiers if tier.type == kind for one in tier.intervals]

    own = {(whole_ms(w.start), whole_ms(w.end)) for p in pieces for w in p.words if w.corrected}
    own_phones = {span for p in pieces for span in resolution.corrected_phones.get(p.utterance, ())}
    words, phones = marks("words"), marks("phones")
    utterances = groupby(sorted(pieces, key=attrgetter("utterance")), attrgetter("utterance"))
    return Baseline(
        audio=pieces[0].audio_digest,
        texts=tuple(text_digest(w.word for p in parts for w in p.words) for _, parts in utterances),
        source=original.source,
        words=tuple(mark for mark in words if mark[:2] not in own),
        phones=tuple(mark for mark in phones if mark[:2] not in own_phones),
        word_count=len(words),
        own_words=tuple(mark for mark in words if mark[:2] in own),
        own_phones=tuple(mark for mark in phones if mark[:2] in own_phones),
        utterances=tuple(text_digest(text.split()) for *_, text in marks("utterances")),
    )


def _intervals(lane: list[Piece], kind: str, typed: Timeline) -> Iterator[Interval]:
    """The utterances leave out what stands among the suggestions."""
    words = (word for piece in lane for word in piece.words)
    if kind == "utterances":
        given = (piece for piece in lane if piece.origin != "recognised")
        said = (Interval(p.words[0].start, p.words[-1].end, p.text) for p in given)
        return (one for one in said if not typed.covers(one.start_s, one.end_s))
    if kind == "words":
        return (Interval(word.start, word.end, word.word) for word in words)
    return (Interval(p.start, p.end, p.phone) for word in words for p in word.phones)


def _sentences(piece: Piece) -> Iterator[Interval]:
    """Of a recognised piece. Each has a margin, so that it can serve as an utterance."""
    words = piece.words if piece.origin == "recognised" else []
    starts = [
        number
        for number, (before, word) in enumerate(pairwise(words), 1)
        if word.start - before.end > PAUSE_S or SENTENCE_END.search(before.word)
    ]
    middles_s = [(words[number - 1].end + words[number].start) / 2 for number in starts]
    edges = zip([0, *starts, len(words)], [piece.start_s, *middles_s, piece.end_s], strict=True)
    for (first, start_s), (end, end_s) in pairwise(edges) if words else ():
        yield Interval(
            round(max(start_s, words[first].start - _MARGIN_S), 6),
            round(min(end_s, words[end - 1].end + _MARGIN_S), 6),
            " ".join(word.word for word in words[first:end]),
        )


def _apart(intervals: Iterable[Interval]) -> list[Interval]:
    """Where utterances overlap, so may these, and the earlier one is kept whole."""
    kept: list[Interval] = []
    for start_s, end_s, text in sorted(intervals, key=attrgetter("start_s")):
        start_s = max(start_s, kept[-1].end_s) if kept else start_s
        if start_s < end_s:
            kept.append(Interval(start_s, end_s, text))
    return kept


def _lanes(pieces: Iterable[Piece]) -> list[list[Piece]]:
    """Intervals on a tier cannot overlap, so pieces whose words do go on further tiers."""
    lanes: list[list[Piece]] = []
    for piece in sorted((p for p in pieces if p.words), key=lambda p: p.words[0].start):
        free = (lane for lane in lanes if lane[-1].words[-1].end <= piece.words[0].start)
        if lane := next(free, None):
            lane.append(piece)
        else:
            lanes.append([piece])
    return lanes


def _without_instants(intervals: list[Interval]) -> list[Interval]:
    """Praat and ELAN have no intervals of zero length, so such a label joins its neighbour's."""
    kept: list[Interval] = []
    waiting: list[str] = []
    for start, end, label in intervals:
        if end > start:
            kept.append(Interval(start, end, " ".join([*waiting, label])))
            waiting = []
        elif kept and kept[-1].end_s == start:
            kept[-1] = _extended(kept[-1], [label])
        else:
            waiting.append(label)
    if kept:
        kept[-1] = _extended(kept[-1], waiting)
    return kept


def _extended(interval: Interval, labels: list[str]) -> Interval:
    return Interval(interval.start_s, interval.end_s, " ".join([interval.text, *labels]))

"""Cutting an aligned recording into segments that are fit to train on.

The aligner's own stretches only say what was found, and how well. Cuts are chosen here from the
word times, so that other bounds need no new alignment.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from corpusmill.config.speech.segments import SegmentSettings
from corpusmill.corpora.text.sentences import is_abbreviation, split_sentences
from corpusmill.formats.alignments import Alignment, Segment, Word
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.normalize import normalize

_MARGIN_S, _LEAST_MARGIN_S = 0.3, 0.1
_MAX_PAUSE_S, _MAX_TALK_S = 2.0, 0.5  # More than this between two words stays out of segments.
_PUNCTUATION = regex.compile(r"\p{P}*")
_CLAUSE_END = regex.compile(r"[\p{Terminal_Punctuation}\p{Pd}…]\p{P}*$")
# The costs of a cut. Any cut costs something, so that segments are as long as they may be.
_AT_SENTENCE, _AT_ITEM, _AT_CLAUSE, _AT_WORD, _IN_WORD = 1, 6, 20, 30, 60
_AT_PARAGRAPH, _AT_HEADING = 0, -5  # Nothing in a segment's text would show where a heading ends.
# Without a pause the speech runs on, and a cut there costs more than a segment that is too short.
_PAUSES_S, _PAUSE_COSTS = (0, 0.05, 0.1, 0.3, 1), (200, 150, 13, 3, 0)
_TOO_SHORT, _SHORTEST_S, _SHORTEST_RECOGNISED_S = 50, 1.0, 2.0
_GOOD_PAUSE_S, _GOOD_BARE_PAUSE_S = 0.25, 0.4  # With punctuation, and without.


def cut_segments(
    alignment: Alignment,
    duration_s: float,
    bounds: SegmentSettings,
    cuts: Collection[int] = (),
    paragraphs: Collection[int] = (),
    is_recognised: bool = False,
) -> list[Segment]:
    """In order, and holding every word. There are none if the utterance may stay whole.

    One starts at each of the words in `cuts`, and one may well start at each in `paragraphs`.
    Recognised text is cut at every good pause, so that a doubtful word takes little speech with it.
    """
    words = alignment.words
    if not (alignment.segments or cuts) and duration_s <= bounds.max_s:
        return []
    stretches = alignment.segments or (alignment.whole(duration_s),)
    owners = [stretch for stretch in stretches for _ in range(stretch.first_word, stretch.end_word)]
    edges_s = _edges_s(words)
    rooms_s = _rooms(alignment, owners, edges_s, duration_s)
    by_text, pauses_s = _cut_costs(words, paragraphs), _pauses_s(words, edges_s)
    costs = by_text + np.interp(pauses_s, _PAUSES_S, _PAUSE_COSTS)
    shortest_s = _SHORTEST_RECOGNISED_S if is_recognised else _SHORTEST_S
    shortest_s = bounds.min_s or min(shortest_s, bounds.max_s / 4)
    if is_recognised:
        is_good = pauses_s >= np.where(by_text < _AT_WORD, _GOOD_PAUSE_S, _GOOD_BARE_PAUSE_S)
        costs = np.where(is_good & (by_text <= _AT_WORD), -1 / (1 + costs.clip(0)) - 1, costs)
    segments = []
    for start, stop in pairwise(sorted({*_breaks(alignment, owners, edges_s), *cuts})):
        for first, end in _best_cuts(edges_s, costs, start, stop, shortest_s, bounds.max_s):
            speech_s = edges_s[first, 0], edges_s[end - 1, 1]
            extent_s = _with_margins(speech_s, (rooms_s[first, 0], rooms_s[end - 1, 1]), bounds)
            score = min(stretch.score for stretch in owners[first:end])
            segments.append(Segment(*extent_s, first, end, score, owners[first].suspect))
    return segments


def _edges_s(words: Sequence[Word]) -> NDArray[np.float64]:
    """Where the aligner's words touch, that is on a frame, or two segments would share one."""
    edges_s = np.array([(word.start_s, word.end_s) for word in words])
    is_free = np.array([bool(word.uncertainty_ms) and not word.corrected for word in words])
    (touching,) = np.nonzero((edges_s[:-1, 1] == edges_s[1:, 0]) & is_free[:-1] & is_free[1:])
    frames = np.rint(edges_s[touching, 1] / FRAME_SHIFT_S)
    edges_s[touching, 1] = edges_s[touching + 1, 0] = (frames * FRAME_SHIFT_S).round(6)
    return edges_s


def _breaks(alignment: Alignment, owners: list[Segment], edges_s: NDArray[np.float64]) -> list[int]:
    """The words at which a segment must start, and the end."""
    words = alignment.words
    talk_s = np.zeros(len(words) + 1)
    for event in alignment.events:
        after = np.searchsorted(edges_s[:, 0], (event.start_s + event.end_s) / 2)
        is_noted = after and edges_s[after - 1, 1] > (event.start_s + event.end_s) / 2
        talk_s[after] += (event.end_s - event.start_s) * (event.kind == "speech" and not is_noted)

    def must_cut(n: int) -> bool:
        return (
            (owners[n] is not owners[n - 1] and (owners[n].suspect or owners[n - 1].suspect))
            or words[n].speaker != words[n - 1].speaker
            or words[n].start_s - words[n - 1].end_s >= _MAX_PAUSE_S
            or talk_s[n] > _MAX_TALK_S
        )

    return [0, *filter(must_cut, range(1, len(words))), len(words)]


def _cut_costs(words: Sequence[Word], paragraphs: Collection[int]) -> NDArray[np.float64]:
    """Of a cut before each word, by the text."""
    texts = [normalize(word.word) for word in words]
    paragraph = "".join(t if w.continues else f" {t}" for w, t in zip(words, texts, strict=True))
    sentences = split_sentences(" ".join(paragraph.split()))
    sentence_ends = set(accumulate(len(sentence.replace(" ", "")) for sentence in sentences))
    costs = [0.0]
    for (before, text), word, place in zip(
        pairwise(texts), words[1:], accumulate(len(t.replace(" ", "")) for t in texts), strict=False
    ):
        cost = _AT_SENTENCE if place in sentence_ends else _cost_in_sentence(before, text)
        if len(costs) in paragraphs:
            cost = _AT_PARAGRAPH if _CLAUSE_END.search(before) else _AT_HEADING
        costs.append(cost + _IN_WORD * word.continues)
    return np.array(costs)


def _pauses_s(words: Sequence[Word], edges_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """Before each word. A pause runs on through a dash or a note that stands in it."""
    is_said = np.array([not w.role and not _PUNCTUATION.fullmatch(w.word) for w in words])
    ended_s = np.maximum.accumulate(np.where(is_said, edges_s[:, 1], 0))
    starts_s = np.minimum.accumulate(np.where(is_said, edges_s[:, 0], np.inf)[::-1])[::-1]
    return np.append(0, starts_s[1:] - ended_s[:-1])


def _cost_in_sentence(before: str, after: str) -> int:
    if _PUNCTUATION.fullmatch(after):
        return _IN_WORD  # Lone punctuation stays with the word before it.
    if not _CLAUSE_END.search(before):
        return _AT_WORD
    stem = regex.sub(r"^\p{P}+", "", before).removesuffix(".")
    if before.endswith(".") and (is_abbreviation(stem) or (stem.istitle() and not after.istitle())):
        return _IN_WORD  # As in "St. Giles" and "Feb. 3".
    # A capital after a comma opens a line of verse, or an item of a list.
    return _AT_ITEM if after.istitle() and len(after) > 1 else _AT_CLAUSE


def _best_cuts(
    edges_s: NDArray[np.float64],
    costs: NDArray[np.float64],
    start: int,
    stop: int,
    shortest_s: float,
    max_s: float,
) -> Iterator[tuple[int, int]]:
    """The cheapest way to cut the words `start` up to `stop`. Only one word alone is too long."""
    starts_s, ends_s = edges_s[start:stop].T
    earliest = np.searchsorted(starts_s, ends_s - max_s + 2 * _LEAST_MARGIN_S)
    totals, firsts = np.zeros(len(starts_s) + 1), []
    for last, end_s in enumerate(ends_s):
        tried = np.arange(min(earliest[last], last), last + 1)
        lengths_s = end_s - starts_s[tried]
        short = _TOO_SHORT * (lengths_s < shortest_s) * (2 - lengths_s / shortest_s)
        # The square makes even lengths a little cheaper.
        found = totals[tried] + costs[start + tried] + short + (lengths_s / max_s) ** 2
        totals[last + 1] = found.min()
        firsts.append(int(tried[found.argmin()]))
    cuts = [len(starts_s)]
    while cuts[-1]:
        cuts.append(firsts[cuts[-1] - 1])
    return pairwise(start + cut for cut in reversed(cuts))


def _rooms(
    alignment: Alignment, owners: list[Segment], edges_s: NDArray[np.float64], duration_s: float
) -> NDArray[np.float64]:
    """How far a segment may reach before each word and after it: halfway to the next voice."""
    middles_s = (edges_s[:-1, 1] + edges_s[1:, 0]) / 2
    rooms_s = np.c_[np.append(0, middles_s), np.append(middles_s, duration_s)]
    for event in (event for event in alignment.events if event.kind == "speech"):
        after = int(np.searchsorted(edges_s[:, 0], (event.start_s + event.end_s) / 2))
        rooms_s[after : after + 1, 0] = rooms_s[after : after + 1, 0].clip(event.end_s)
        before = slice(max(0, after - 1), after)
        rooms_s[before, 1] = rooms_s[before, 1].clip(max=event.start_s)
    # Words that were not found take no silence from their neighbours.
    unheard = np.array([owner.score == 0 for owner in owners])
    rooms_s[unheard] = edges_s[unheard]
    return np.c_[np.minimum(rooms_s[:, 0], edges_s[:, 0]), np.maximum(rooms_s[:, 1], edges_s[:, 1])]


def _with_margins(
    speech_s: tuple[float, float], room_s: tuple[float, float], bounds: SegmentSettings
) -> tuple[float, float]:
    """On whole frames."""
    first, end = _frames(speech_s[0], math.floor), _frames(speech_s[1], math.ceil)
    spare = max(0, _frames(bounds.max_s, math.floor) - (end - first))
    margin = min(_frames(_MARGIN_S, math.floor), spare // 2)
    first = min(first, max(first - margin, _frames(room_s[0], math.ceil)))
    end = max(end, min(end + margin, _frames(room_s[1], math.floor)))
    return round(first * FRAME_SHIFT_S, 6), round(end * FRAME_SHIFT_S, 6)


def _frames(time_s: float, rounding: Callable[[float], int]) -> int:
    return rounding(round(time_s / FRAME_SHIFT_S, 4))

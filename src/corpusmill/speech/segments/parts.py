"""An alignment as users see it: whole or in segments, with its written words and their scores."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import pairwise

from corpusmill.config.speech.segments import SegmentSettings
from corpusmill.formats.alignments import SUSPECT_BELOW, Alignment, Word
from corpusmill.speech.segments.boundaries import cut_segments

_WORST_WORDS = 3
_FORGIVEN_NATS, _FLAW_NATS = 2, 20  # A wrong word loses about 12, and a mumbled one 4.


@dataclass(frozen=True, slots=True)
class ScoredSegment:
    number: int
    """From 1, or 0 for an utterance that is whole."""
    start_s: float
    end_s: float
    score: float
    suspect: bool
    words: list[Word]


def parts_of(
    alignment: Alignment,
    duration_s: float,
    bounds: SegmentSettings,
    cuts: Collection[int] = (),
    paragraphs: Collection[int] = (),
    is_recognised: bool = False,
) -> Iterator[ScoredSegment]:
    segments = cut_segments(alignment, duration_s, bounds, cuts, paragraphs, is_recognised)
    for number, segment in enumerate(segments or [alignment.whole(duration_s)], bool(segments)):
        words = alignment.words[segment.first_word : segment.end_word]
        yield ScoredSegment(
            int(number),
            segment.start_s,
            min(segment.end_s, duration_s),
            round(min(segment.score, _score_of_worst(words)), 3),
            segment.suspect,
            _joined(words),
        )


def _score_of_worst(words: Sequence[Word]) -> float:
    """A few wrong words hardly show in the fit of the whole, but spoil a clip for training."""
    loss = sum(nlargest(_WORST_WORDS, (word.loss for word in words)))
    trust = math.exp(-max(0, loss - _FORGIVEN_NATS) / _FLAW_NATS)
    return SUSPECT_BELOW + (1 - SUSPECT_BELOW) * trust


def _joined(words: Sequence[Word]) -> list[Word]:
    """The parts of unspaced text become one entry again."""
    firsts = [number for number, word in enumerate(words) if not (number and word.continues)]
    return [_one(words[first:end]) for first, end in pairwise([*firsts, len(words)])]


def _one(parts: Sequence[Word]) -> Word:
    if len(parts) == 1:
        return parts[0]
    spoken = [part for part in parts if not part.role] or parts
    written = "".join(part.word for part in parts)
    said = "".join(part.word if part.said is None else part.said for part in parts)
    first, last = spoken[0].uncertainty_ms, spoken[-1].uncertainty_ms
    return replace(
        spoken[0],
        uncertainty_ms=first and last and (first[0], last[1]),
        word=written,
        said=None if said == written else said,
        spelled=tuple(pair for part in parts for pair in part.spelled),
        continues=parts[0].continues,
        end_s=spoken[-1].end_s,
        score=sum(part.score for part in spoken) / len(spoken),
        guessed=any(part.guessed for part in spoken),
        phones=tuple(phone for part in parts for phone in part.phones),
        corrected=any(part.corrected for part in parts),
    )

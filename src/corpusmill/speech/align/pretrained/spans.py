"""From the frames of tokens to a span for every written word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from corpusmill.formats.alignments import Word
from corpusmill.formats.rejections import RecordError
from corpusmill.speech.align.pretrained.spelling import NO_WORD, TargetTokens

MIN_WORD_S = 0.01
_DIGITS = 6  # Enough for any frame shift; it only hides the noise of floating point.


@dataclass(slots=True)
class ScoredSpan:
    start_s: float
    end_s: float
    score: float = 0.0


def check_frames(tokens: int, needed: int, frames: int, duration_s: float) -> None:
    if needed > frames:
        raise RecordError(
            "transcript_too_long",
            f"its {tokens} tokens need at least {needed} frames, but its {duration_s:.2f} s of "
            f"audio give {frames}",
        )


def token_spans(target: TargetTokens, tokens: Iterable[ScoredSpan]) -> list[ScoredSpan | None]:
    """Each word's span, from its first token to its last; None if it has no tokens."""
    by_word: list[list[ScoredSpan]] = [[] for _ in target.words]
    for owner, token in zip(target.owners, tokens, strict=True):
        if owner != NO_WORD:
            by_word[owner].append(token)
    return [
        ScoredSpan(own[0].start_s, own[-1].end_s, fmean(token.score for token in own))
        if own
        else None
        for own in by_word
    ]


def words_from_starts(
    target: TargetTokens, tokens: Iterable[ScoredSpan], duration_s: float
) -> list[Word]:
    """Words that each run up to the next. One without tokens lies just before the next word."""
    spans, next_start_s = [], duration_s
    for span in reversed(token_spans(target, tokens)):
        start_s, score = (span.start_s, span.score) if span else (next_start_s, 0.0)
        spans.append(ScoredSpan(start_s, next_start_s, score))
        next_start_s = start_s
    return settled_words(target, spans[::-1], duration_s)


def settled_words(
    target: TargetTokens, spans: Sequence[ScoredSpan], duration_s: float
) -> list[Word]:
    """The words, ordered, apart, inside the audio and never empty.

    Room is taken from the word before if it can be, so that found starts stay where they are.
    """
    if len(spans) * MIN_WORD_S > duration_s + 1e-9:
        detail = f"its {len(spans)} words do not fit in {duration_s:.2f} s of audio"
        raise RecordError("transcript_too_long", detail)
    limit_s = duration_s
    for span in reversed(spans):
        span.end_s = min(span.end_s, limit_s)
        span.start_s = limit_s = min(span.start_s, span.end_s - MIN_WORD_S)
    words, end_s = [], 0.0
    for word, guessed, span in zip(target.words, target.guessed, spans, strict=True):
        start_s = max(end_s, round(span.start_s, _DIGITS))
        end_s = min(round(max(span.end_s, start_s + MIN_WORD_S), _DIGITS), duration_s)
        words.append(Word(word, start_s, end_s, round(span.score, 4), guessed))
    return words

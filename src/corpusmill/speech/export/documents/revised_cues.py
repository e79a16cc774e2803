"""A user's own cues, with the words that they retyped or dropped in review."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from corpusmill.corpora.documents.cues import spoken_cues
from corpusmill.corpora.matching import compare_words
from corpusmill.formats.annotations.subtitles import Cue, escaped
from corpusmill.normalize import written_words
from corpusmill.speech.align.hmm.spelling.writing import is_unspaced
from corpusmill.speech.segments.pieces import Piece, Spans, TimedWord

_TAG = re.compile(r"<[^<>]*>")
_WORD = re.compile(rf"(?:{_TAG.pattern}|\S)+")


class _Written(NamedTuple):
    text: str
    voice: str
    cue: int
    position: int
    is_open: bool
    """A decision is about its utterance. Any other word that no piece has was rejected."""


def revised_cues(cues: list[Cue], pieces: list[Piece], decided: Spans) -> list[Cue]:
    """Those within `decided` get the words of the pieces, and go if none is left."""
    spoken = spoken_cues(cues)
    written = [
        _Written(text, word.voice, number, word.position, _is_within(cue, decided))
        for number, (cue, words) in enumerate(spoken)
        for word in words
        for text in written_words(word.text)
    ]
    now: list[dict[int, list[str]]] = [{} for _ in spoken]
    for ours, theirs in _by_voice(written, pieces):
        for word, texts in zip(ours, _replacements(ours, theirs), strict=True):
            now[word.cue].setdefault(word.position, []).extend(texts)
    for number, (cue, new) in enumerate(spoken):
        if repeated := [*cue.words()][: -len(new) or None]:  # Rolling captions repeat a line.
            before = [*spoken[number - 1][0].words()][-len(repeated) :]
            for echo, first in zip(repeated, before, strict=True):
                now[number][echo.position] = now[number - 1].get(first.position, [echo.text])
    pairs = ((cue, _rewritten(cue, texts)) for (cue, _), texts in zip(spoken, now, strict=True))
    return [new for old, new in pairs if new == old or any(new.words())]


def _is_within(cue: Cue, spans: Spans) -> bool:
    return any(start <= cue.start_s and (end is None or cue.start_s < end) for start, end in spans)


def _by_voice(
    written: list[_Written], pieces: list[Piece]
) -> Iterator[tuple[list[_Written], list[TimedWord]]]:
    """Voices that overlap have no one order, so each is compared alone if the pieces name it."""
    voices = dict.fromkeys(word.voice for word in written)
    for voice in voices if all(piece.speaker in voices for piece in pieces) else [None]:
        said = [word for piece in pieces if voice in (None, piece.speaker) for word in piece.words]
        yield [word for word in written if voice in (None, word.voice)], said


def _replacements(ours: list[_Written], theirs: list[TimedWord]) -> list[list[str]]:
    """What stands in the place of each of our words."""
    pairs, differences = compare_words((w.text for w in ours), (w.word for w in theirs))
    texts = [[theirs[pairs[n]].word if n in pairs else w.text] for n, w in enumerate(ours)]
    for old, new in differences:
        typed = _rejoined([theirs[n].word for n in new], " ".join(ours[n].text for n in old))
        places = [n for n in old if ours[n].is_open]
        for n in places:
            texts[n] = []
        if places:
            for number, text in enumerate(typed):
                texts[places[number * len(places) // len(typed)]].append(text)
        elif not old and (old.start == len(ours) or not _leans_forwards(theirs, new)):
            texts[old.start - 1] += typed
        elif not old:
            texts[old.start][:0] = typed
    return [own if word.is_open else [word.text] for word, own in zip(ours, texts, strict=True)]


def _rejoined(words: list[str], written: str) -> list[str]:
    """In a script without spaces, a segment may end inside a written word."""
    whole = words[:1]
    for word in words[1:]:
        if is_unspaced(word) and whole[-1] + word in written:
            whole[-1] += word
        else:
            whole.append(word)
    return whole


def _leans_forwards(words: list[TimedWord], run: range) -> bool:
    """Whether the run is spoken nearer to the word after it than to the one before."""
    if not run.start or run.stop == len(words):
        return not run.start
    before_s, after_s = (words[n].start - words[n - 1].end for n in (run.start, run.stop))
    return after_s < before_s


def _rewritten(cue: Cue, texts: dict[int, list[str]]) -> Cue:
    """With new words at these positions. The tags stay."""
    payload = cue.payload
    for word in reversed([*cue.words()]):
        new = texts.get(word.position, [word.text])
        if new != written_words(word.text) and (old := _WORD.match(payload, word.position)):
            tags = "".join(_TAG.findall(old[0]))
            payload = (
                f"{payload[: old.start()]}{escaped(' '.join(new))}{tags}{payload[old.end() :]}"
            )
    if payload == cue.payload:
        return cue
    lines = (" ".join(line.split()) for line in payload.splitlines())
    return replace(cue, payload="\n".join(line for line in lines if line.strip("-–—")))

"""WebVTT with a time before each word: the user's own cues, or new ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import regex

from corpusmill.corpora.documents.cues import spoken_cues
from corpusmill.corpora.matching import compare_words
from corpusmill.formats.annotations.baselines import whole_ms
from corpusmill.formats.annotations.subtitles import (
    Cue,
    Subtitles,
    escaped,
    read_subtitles,
    timestamp,
)
from corpusmill.normalize import UNSPACED, written_words
from corpusmill.speech.export.documents.files import Originals, new_file, recordings_to_write
from corpusmill.speech.export.documents.revised_cues import revised_cues
from corpusmill.speech.segments.pieces import Piece, Spans, TimedWord

_MAX_CUE_CHARACTERS = 84  # Two lines of the usual 42.
_MAX_CUE_S = 7.0
PAUSE_S = 0.7
SENTENCE_END = regex.compile(r"[.?!。？！؟।]\W*$")
_UNSPACED = regex.compile(UNSPACED)

_Placed = list[tuple[int, TimedWord]]
"""Words, each with its position in a cue's payload."""


def export_subtitles(
    audio_root: Path,
    corpus_path: Path,
    originals: Originals,
    for_all: bool,
    pieces: list[Path],
    output: Path,
    decided: Mapping[str, Spans] = {},
) -> None:
    """`decided` has, by audio file, the utterances of which something was retyped or dropped."""
    recordings = recordings_to_write(audio_root, corpus_path, pieces, originals, for_all)
    output.mkdir()
    for name, parts, original in recordings:
        if base := original.checked_base():
            subtitles = read_subtitles(base.path, base.encoding)
            if spans := decided.get(parts[0].source.path):
                subtitles = replace(subtitles, cues=revised_cues(subtitles.cues, parts, spans))
            subtitles = _retimed(subtitles, parts)
        else:
            has_voices = len({piece.speaker for piece in parts}) > 1
            subtitles = Subtitles([cue for piece in parts for cue in _new_cues(piece, has_voices)])
        subtitles = replace(subtitles, head=(*subtitles.head, *_origin_note(parts)))
        subtitles.save(new_file(output, f"{name}.vtt"))


def _origin_note(pieces: list[Piece]) -> Iterator[str]:
    """A comment, which players do not show. It has times only if a person wrote the rest."""
    heard = [piece for piece in pieces if piece.origin == "recognised" and piece.words]
    spans = (f"{timestamp(p.words[0].start)} to {timestamp(p.words[-1].end)}" for p in heard)
    if heard:
        yield "\n".join(["NOTE origin: recognised", *(spans if len(heard) < len(pieces) else ())])


def _retimed(subtitles: Subtitles, pieces: list[Piece]) -> Subtitles:
    """A cue in which no spoken word was found keeps its times."""
    spoken = spoken_cues(subtitles.cues)
    written: dict[str, list[tuple[str, int, int]]] = defaultdict(list)
    for number, (_, words) in enumerate(spoken):
        for word in words:
            written[word.voice] += [
                (text, number, word.position) for text in written_words(word.text)
            ]
    placed: list[_Placed] = [[] for _ in spoken]
    for voice, places in written.items():
        own = [p for p in pieces if (p.speaker if p.speaker in written else "") == voice]
        timed = [word for piece in own if piece.score for word in piece.words]
        pairs, _ = compare_words((text for text, *_ in places), (word.word for word in timed))
        for ours, theirs in pairs.items():
            _, number, position = places[ours]
            placed[number] += _by_sign(timed[theirs], spoken[number][0].payload, position)
    cues: list[Cue] = []
    for (cue, new), found in zip(spoken, placed, strict=True):
        if _has_speech(found):
            cues.append(_timed(cue, sorted(found, key=lambda pair: pair[0])))
        elif cues and not new and any(cue.words()):  # It only repeats a line, as captions roll.
            start_s = cues[-1].end_s
            cues.append(replace(cue, start_s=start_s, end_s=start_s + cue.end_s - cue.start_s))
        else:
            cues.append(cue)
    return replace(subtitles, cues=cues)


def _by_sign(word: TimedWord, text: str, position: int) -> _Placed:
    """The word that stands there in the text, or its signs if its script has no spaces."""
    starts, reached = {position: word.start}, position
    for phone in word.phones:
        if _UNSPACED.match(phone.phone) and (at := text.find(phone.phone, reached)) >= 0:
            if phone is not word.phones[0]:
                starts[at] = phone.start
            reached = at + len(phone.phone)
    end_before = {later.start: phone.end for phone, later in pairwise(word.phones)}
    return [
        (at, replace(word, word=text[at:end], start=start, end=end_before.get(later, word.end)))
        for (at, start), (end, later) in pairwise([*starts.items(), (len(text), word.end)])
    ]


def _has_speech(words: _Placed) -> bool:
    return any(not word.role and any(map(str.isalnum, word.word)) for _, word in words)


def _new_cues(piece: Piece, has_voices: bool) -> Iterator[Cue]:
    signs = [sign for word in piece.words for _, sign in _by_sign(word, f"{word.word} ", 0)]
    for words in _phrases(signs):
        payload = f"<v {escaped(' '.join(piece.speaker.split()))}>" if has_voices else ""
        placed = []
        for word in words:
            placed.append((len(payload), word))
            payload += escaped(word.word)
        yield _timed(Cue(0, 0, payload.rstrip()), placed)


def _phrases(words: list[TimedWord]) -> Iterator[list[TimedWord]]:
    phrase: list[TimedWord] = []
    for word in words:
        if (
            phrase
            and phrase[-1].role != "label"
            and (
                word.role == "label"
                or word.start - phrase[-1].end > PAUSE_S
                or word.end - phrase[0].start > _MAX_CUE_S
                or len("".join(one.word for one in (*phrase, word)).rstrip()) > _MAX_CUE_CHARACTERS
                or (len(phrase) > 1 and SENTENCE_END.search(phrase[-1].word))
            )
        ):
            yield phrase
            phrase = []
        phrase.append(word)
    if phrase:
        yield phrase


def _timed(cue: Cue, words: _Placed) -> Cue:
    """WebVTT's word times must rise, and lie inside the cue. The first word's is the cue's own."""
    start = reached = min(whole_ms(word.start) for _, word in words)
    end = max(start + 1, *(whole_ms(word.end) for _, word in words))
    payload, copied = "", 0
    for position, word in words:
        if position > copied and reached < whole_ms(word.start) < end:
            reached = whole_ms(word.start)
            payload += f"{cue.payload[copied:position]}<{timestamp(reached / 1000)}>"
            copied = position
    return replace(
        cue, start_s=start / 1000, end_s=end / 1000, payload=payload + cue.payload[copied:]
    )

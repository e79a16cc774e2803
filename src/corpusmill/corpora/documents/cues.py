"""Utterances from subtitles.

A cue is timed for reading, and its words may be spoken a second before or after it. So cues that
lie close together are aligned as one utterance, and only the long pauses between them are trusted.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, groupby, pairwise

from corpusmill.corpora.documents.turns import Turn
from corpusmill.formats.annotations.subtitles import Cue, CueWord
from corpusmill.normalize import written_words
from corpusmill.records import Cues

MARGIN_S = 1.5
_TOUCH_S = 0.1
_STYLE = re.compile(r"</?[ibuc](?:\.[^<>]*)?>")
_MIN_BILINGUAL_SHARE = 0.7  # Of cues that have several lines. A name or a cry is not translated.

Spoken = tuple[Cue, list[CueWord]]


def spoken_cues(cues: list[Cue]) -> list[Spoken]:
    """In order of time, each with its words.

    Automatic captions roll: a cue repeats the last line of the one before, which is spoken once.
    """
    # A stream's chunks each repeat the cue that crosses their edge.
    once = {(cue.start_s, cue.end_s, cue.payload): cue for cue in cues}.values()
    spoken = [(cue, list(cue.words())) for cue in sorted(once, key=lambda cue: cue.start_s)]
    spoken = _without_growth([*_without_karaoke(spoken)])
    repeats = [_repeated(before, now) for (_, before), (_, now) in pairwise(spoken)]
    if 2 * sum(map(bool, repeats)) <= len(repeats) or all(len(_lines(w)) < 2 for _, w in spoken):
        return spoken
    return [(cue, words[n:]) for (cue, words), n in zip(spoken, [0, *repeats], strict=True)]


def _without_karaoke(spoken: list[Spoken]) -> Iterator[Spoken]:
    """A sentence is shown again for each word that is highlighted, and said once for each pass."""
    for _, same in groupby(spoken, _texts):
        run = [*same]
        if len({cue.highlight for cue, _ in run if cue.highlight}) < 2:
            yield from run
            continue
        passes, reached = [[run[0][0]]], run[0][0].highlight
        for cue, _ in run[1:]:
            passes += [[]] * (0 < cue.highlight < reached)
            passes[-1].append(cue)
            reached = cue.highlight or reached
        for first, *rest in passes:
            end_s, payload = [first, *rest][-1].end_s, _STYLE.sub("", first.payload)
            yield (whole := replace(first, end_s=end_s, payload=payload)), [*whole.words()]


def _without_growth(spoken: list[Spoken]) -> list[Spoken]:
    """Live captions grow: most cues are the one before with a further word or two."""
    grown: list[Spoken] = []
    for cue, words in spoken:
        before = _texts(grown[-1]) if grown and cue.start_s - grown[-1][0].end_s < _TOUCH_S else []
        is_longer = 0 < len(before) < len(words) and len(_lines(words)) == 1
        if is_longer and before == _texts((cue, words))[: len(before)]:
            cue = replace(cue, start_s=grown.pop()[0].start_s)
        grown.append((cue, words))
    return grown if 2 * len(grown) < len(spoken) else spoken


def _texts(spoken: Spoken) -> list[str]:
    return [word.text for word in spoken[1]]


def turn_of_all(cues: list[Cue]) -> Turn:
    """For cues whose times are not used."""
    spoken = [(cue, words) for cue, words in spoken_cues(cues) if words]
    turn = _turn(spoken) if spoken else Turn("", 0.0, None, "")
    return turn._replace(start_s=0.0, end_s=None, margin_s=0.0)


def turns_of_cues(cues: list[Cue]) -> Iterator[Turn]:
    run: list[Spoken] = []
    end_s = 0.0
    for cue, words in spoken_cues(cues):
        if not words:
            continue
        if run and _talks_over((cue, words), run[-1]):
            yield _turn([(cue, words)])
            continue
        if run and cue.start_s - end_s > 2 * MARGIN_S:
            yield _turn(run)
            run = []
        run.append((cue, words))
        end_s = max(end_s, cue.end_s)
    if run:
        yield _turn(run)


def _talks_over(spoken: Spoken, before: Spoken) -> bool:
    """Whether two voices speak at once, for longer than careless timing explains."""
    (cue, words), (earlier, earlier_words) = spoken, before
    overlap_s = min(cue.end_s, earlier.end_s) - cue.start_s
    return words[0].voice != earlier_words[-1].voice and overlap_s > MARGIN_S


def _turn(run: list[Spoken]) -> Turn:
    voices, number = [], 0
    for voice, said in groupby((w for _, words in run for w in words), lambda word: word.voice):
        voices.append((number, voice))
        number += len(written_words(" ".join(word.text for word in said)))
    text = "\n".join(" ".join(line) for _, words in run for line in _lines(words))
    extent = run[0][0].start_s, max(cue.end_s for cue, _ in run)
    if len(voices) == 1:
        return Turn(voices[0][1], *extent, text, MARGIN_S, cues=_if_bilingual(run))
    return Turn("", *extent, text, MARGIN_S, tuple(voices), _if_bilingual(run))


def _if_bilingual(run: list[Spoken]) -> Cues:
    if sum(len(_lines(words)) > 1 for _, words in run) < _MIN_BILINGUAL_SHARE * len(run):
        return ()
    return 0, *accumulate(len(written_words(" ".join(w.text for w in own))) for _, own in run[:-1])


def _lines(words: list[CueWord]) -> list[list[str]]:
    return [[word.text for word in line] for _, line in groupby(words, lambda word: word.line)]


def _repeated(before: list[CueWord], words: list[CueWord]) -> int:
    """How many of its first words are the last line of the cue before."""
    first = _lines(words)[:1]
    return len(first[0]) if first and first == _lines(before)[-1:] else 0

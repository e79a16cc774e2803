"""Whether the audio tells spoken words in brackets from notes, and a translation from speech."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.alignment_cases import Said, read_said
from benchmarks.alignment_corpora import RATE, TIMIT, read_labels, recordings, samples, save
from benchmarks.alignment_runs import align, is_set_aside
from benchmarks.support import DATA, figure

# None of these is among the usual notes that the aligner knows, so the audio alone decides.
_NOTES = ("risas", "bruit", "Musik", "barks", "long sigh", "door slams", "lacht", "sneezes", "1")
_GAPS = ("unverständlich", "ininteligible", "name", "foreign", "redacted", "both talk")
_BRACKETS = ("[]", "<>", "{}", "()", "（）", "【】")
_SOUNDS = ("baby-cry", "dog-bark", "person-sneeze", "rooster")


def run(work: Path, quick: bool) -> None:
    files = write_cases(work / "corpus", 8 if quick else 80)
    found = align(files)
    for kind in KINDS:
        right: dict[bool, list[bool]] = {False: [], True: []}
        for name in (name for name in found if name.endswith(f".{kind}")):
            has_note = any(word.role for word in found[name].words)
            right[is_set_aside(name)].append(has_note == kind.startswith("note"))
        figure(
            kind,
            f"{sum(right[False] + right[True])} of {sum(map(len, right.values()))} right; "
            f"set aside, {sum(right[True])} of {len(right[True])}",
        )


def write_cases(folder: Path, count: int) -> list[Path]:
    """A case of each kind from each labelled sentence. The aligner learns from these alone."""
    labels, random = read_labels(TIMIT), np.random.default_rng(0)
    files = [audio for audio in recordings(TIMIT) if len(labels.get(audio.stem, ())) > 4][:count]
    for number, audio in enumerate(files):
        said, other = read_said(audio, labels), read_said(files[number - len(files) // 2], labels)
        for kind, make in KINDS.items() if len(said.words) == len(said.spans) else ():
            case, path = make(said, other, random), f"{audio.parent.name}/{audio.stem}.{kind}.flac"
            save(folder / path, case.samples, " ".join(case.words))
    return recordings(folder)


def _bracketed(text: str, random: Generator) -> str:
    return text.join(random.choice(_BRACKETS))


def _some_words(said: Said, random: Generator) -> slice:
    count = random.integers(1, 4)
    first = random.integers(0, len(said.words) - count + 1)
    return slice(first, first + count)


def _rewritten(said: Said, words: slice, text: str, random: Generator) -> Said:
    written = list(said.words)
    written[words] = _bracketed(text, random).split()
    return replace(said, words=written)


def _spoken(said: Said, other: Said, random: Generator) -> Said:
    words = _some_words(said, random)
    return _rewritten(said, words, " ".join(said.words[words]), random)


def _overlapped(said: Said, other: Said, random: Generator) -> Said:
    """Another voice, as loud, speaks over the words in brackets."""
    words, mixed = _some_words(said, random), said.samples.copy()
    start, end = (RATE * said.spans[words].ravel()[[0, -1]]).astype(int)
    voice = np.resize(other.samples[int(other.spans[0, 0] * RATE) :], end - start)
    mixed[start:end] += said.as_loud(voice, 0)[: len(mixed) - start]
    return _rewritten(replace(said, samples=mixed), words, " ".join(said.words[words]), random)


def _silent_note(said: Said, other: Said, random: Generator) -> Said:
    note = _bracketed(random.choice(_NOTES), random)
    return said.noted(note, random.integers(len(said.words) + 1))


def _note_of_a_sound(said: Said, other: Said, random: Generator) -> Said:
    files = recordings(DATA / "sounds/noise" / random.choice(_SOUNDS))
    sound = samples(files[random.integers(len(files))])
    start = max(0, np.abs(sound).argmax() - RATE // 4)
    sound, before = sound[start : start + RATE * 3 // 4], random.integers(len(said.words))
    said = said.inserted(said.as_loud(sound, -3), said.spans[before, 0])
    return said.noted(_bracketed(random.choice(_NOTES), random), before)


def _note_for_words(said: Said, other: Said, random: Generator) -> Said:
    return _rewritten(said, _some_words(said, random), random.choice(_GAPS), random)


KINDS: dict[str, Callable[[Said, Said, Generator], Said]] = {
    "spoken": _spoken,
    "spoken-in-overlap": _overlapped,
    "note-alone": _silent_note,
    "note-of-a-sound": _note_of_a_sound,
    "note-for-words": _note_for_words,
}

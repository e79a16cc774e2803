"""Finding a transcript's words anywhere in a long recording.

A coarse search, with one state to a letter, looks for islands: runs of words that explain the audio
better than a garbage model. Between islands a path is `LOST`, and moves freely through the audio
and the text. What is too big to search at once is first split at an island near its middle.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from corpusmill.speech.align.hmm.acoustics.inventory import SHARED_PDFS, SPEECH, STATES, Inventory
from corpusmill.speech.align.hmm.arrays import Flags, Floats, Ints, Reals, runs
from corpusmill.speech.align.hmm.decoding.coarse import LOST, PAUSE, Text, coarse_path
from corpusmill.speech.align.hmm.decoding.graph import Words
from corpusmill.speech.align.hmm.spelling.speller import is_sounded

Evidence = Callable[[slice], Floats]
"""The scores of all pdfs in a range of frames."""

_STEP_FRAMES = 3
_BLOCK_FRAMES = 1000 * _STEP_FRAMES
_PIECE_UNITS = 12  # Longer words, such as sentences without spaces, may pause this often.
_MAX_CELLS = 100_000_000  # Of steps times states. Each takes a byte.
_PROBE_STEPS, _MAX_PROBES = 700, 16
_MIN_PROBE_UNITS = 80  # An island this long does not arise by chance.
_DRIFT_NATS = 5.0  # The cost of a probe that lands a whole text away. It keeps repeats in order.
_OMISSION_NATS = 0.1  # For each letter.
_DECOY_WINDOWS, _DECOY_STEPS, _DECOY_STATES = 12, 400, 3000
_MARGIN_SHARE = 0.02  # The share of the way from the garbage pdf's score to the best letter's.
_UNKNOWN = PAUSE + 1  # The column of unknown sounds. Those of the allophones follow it.
_PACE_RANGE, _SLACK_FRAMES = 2.0, 100  # How far speech between islands may be from their pace.
_MIN_SCORED_UNITS = 20  # Fewer letters are too little evidence to score by themselves.
_MIN_OMITTED_UNITS = 12  # Fewer were more likely mumbled than left out.


@dataclass(frozen=True)
class CoarseAlignment:
    spans: Ints
    """The first frame and the end of each word."""
    found: Flags
    """Whether each word was found."""
    aside: Flags
    """Whether each frame is speech that is not in the transcript."""
    seams: list[int] = field(default_factory=list)
    """The words that start and end long runs that were only inferred, which are scored apart."""


def locate(
    inventory: Inventory, words: Words, optional: Flags, evidence: Evidence, voiced: Flags
) -> CoarseAlignment:
    """`optional` words need not have been spoken. `voiced` frames seem to be speech."""
    coarse = find_islands(inventory, words, evidence, voiced, np.zeros(len(words)))
    units = np.array([len(variants[0]) for variants in words])
    bridge(coarse, units * (coarse.found | ~optional), voiced)
    return coarse


def find_islands(
    inventory: Inventory,
    words: Words,
    evidence: Evidence,
    voiced: Flags,
    ties: Reals,
    strictness: float = 0,
) -> CoarseAlignment:
    """Only the words of islands count as found. An edge before a word costs its `ties`.

    An island can creep over other speech at its edges, where wrong words fit nearly as well as
    garbage. With a `strictness`, a second search gives garbage that share of the islands' lead.
    """
    frames = len(voiced)
    text, owners = _text(inventory, words, ties)
    if not len(owners):
        return CoarseAlignment(
            np.zeros((len(words), 2), np.int64), np.ones(len(words), bool), voiced
        )
    scores = _coarse_scores(evidence, frames)
    _set_garbage_scores(text, scores)
    path = _search(text, scores)
    if strictness and len(steps := np.flatnonzero(text.columns[path] > PAUSE)):
        lead = (scores[steps, text.columns[path[steps]]] - scores[steps, LOST]).mean()
        scores[:, _UNKNOWN] += strictness * max(lead, 0)
        scores[:, LOST] = np.maximum(scores[:, _UNKNOWN], scores[:, PAUSE])
        path = _search(text, scores)
    states = np.repeat(path, _STEP_FRAMES)[:frames]
    pieces, spoken = text.pieces[states], text.columns[states] > PAUSE
    reached = 2 * np.append(owners, len(words))[pieces] + spoken
    edges = np.searchsorted(np.maximum.accumulate(reached), np.arange(1, 2 * len(words) + 1))
    found = np.bincount(owners[pieces[spoken]], minlength=len(words)) > 0
    return CoarseAlignment(edges.reshape(-1, 2), found, voiced & (text.columns[states] == LOST))


def letter_scores(evidence: Evidence, voiced: Flags) -> tuple[Floats, Ints]:
    """The score of each allophone at each step that is no pause, and those steps' frames."""
    steps = np.flatnonzero(voiced[::_STEP_FRAMES])
    return _coarse_scores(evidence, len(voiced))[steps, _UNKNOWN + 1 :], steps * _STEP_FRAMES


def _text(inventory: Inventory, words: Words, ties: Reals) -> tuple[Text, Ints]:
    """The words in pieces, and the word that each piece is of."""
    pieces: list[Ints] = []
    owners: list[int] = []
    for number, variants in enumerate(words):
        if is_sounded(variants):
            pdfs = np.array(inventory.sounded(variants[0])[1][::STATES])
            columns = np.where(pdfs == SPEECH, 0, 1 + (pdfs - SHARED_PDFS) // STATES) + _UNKNOWN
            pieces += [columns[n : n + _PIECE_UNITS] for n in range(0, len(pdfs), _PIECE_UNITS)]
            owners += [number] * (len(pieces) - len(owners))
    return Text.of(pieces, ties[owners]), np.array(owners, np.int64)


def _coarse_scores(evidence: Evidence, frames: int) -> Floats:
    blocks = range(0, frames, _BLOCK_FRAMES)
    return np.vstack([_coarse(evidence(slice(start, start + _BLOCK_FRAMES))) for start in blocks])


def _coarse(scores: Floats) -> Floats:
    """By step: the scores of the best letter, of a pause, of any speech and of each allophone."""
    letters = np.maximum.reduce([scores[:, SHARED_PDFS + n :: STATES] for n in range(STATES)])
    table = np.column_stack([scores[:, SPEECH:].max(axis=1), scores[:, :SHARED_PDFS], letters])
    return np.add.reduceat(table, np.arange(0, len(table), _STEP_FRAMES))


def _set_garbage_scores(text: Text, scores: Floats) -> None:
    """Set the scores of `LOST` and of unknown words to a little more than a wrong text gets.

    That depends on the model and the recording, so it is measured, with the text backwards.
    """
    decoy, length = text.decoy(_DECOY_STATES), min(len(scores), _DECOY_STEPS)
    starts = np.linspace(0, len(scores) - length, _DECOY_WINDOWS).astype(int)
    windows = scores[starts[:, None] + np.arange(length)]
    forced = np.where(np.arange(scores.shape[1]) == LOST, np.float32(-np.inf), windows)
    anywhere = np.zeros(len(decoy.starts))
    wrong = sum(coarse_path(decoy, window, np.inf, anywhere).score for window in forced)

    def speech(table: Floats, share: float) -> Floats:
        return table[..., _UNKNOWN] + share * (table[..., LOST] - table[..., _UNKNOWN])

    shares = np.linspace(0, 1, 21)
    totals = [np.maximum(speech(windows, share), windows[..., PAUSE]).sum() for share in shares]
    scores[:, _UNKNOWN] = speech(scores, float(np.interp(wrong, totals, shares)) + _MARGIN_SHARE)
    scores[:, LOST] = np.maximum(scores[:, _UNKNOWN], scores[:, PAUSE])


def _search(text: Text, scores: Floats) -> Ints:
    """The state at each step."""
    steps, count = len(scores), text.pieces[-1]
    if steps * len(text.columns) <= _MAX_CELLS or count < 2 or steps < 2:
        return coarse_path(text, scores, _OMISSION_NATS).states
    step, piece = _probe(text, scores) or (steps // 2, count // 2)
    before = _search(text.part(0, piece), scores[:step])
    after = _search(text.part(piece, count), scores[step:])
    return np.append(before, after + text.starts[piece])


def _probe(text: Text, scores: Floats) -> tuple[int, int] | None:
    """A step and the piece that starts there, in the middle of a long island."""
    steps, count = len(scores), text.pieces[-1]
    starts = np.linspace(0, max(0, steps - _PROBE_STEPS), _MAX_PROBES + 1).astype(int)
    for start in sorted(set(starts.tolist()), key=lambda start: abs(2 * start - steps)):
        entries = -_DRIFT_NATS * np.abs(np.linspace(0, 1, count + 1) - start / steps)
        states = coarse_path(text, scores[start : start + _PROBE_STEPS], np.inf, entries).states
        for first, end in runs(text.columns[states] != LOST):
            middle = text.pieces[(states[first] + states[end - 1]) // 2]
            letters = text.letters_before[states[end - 1]] - text.letters_before[states[first]]
            if letters >= _MIN_PROBE_UNITS:
                return start + int(np.searchsorted(states, text.starts[middle])), int(middle)
    return None


def bridge(coarse: CoarseAlignment, units: Ints, voiced: Flags) -> None:
    """Count words between islands as found if they are few, or about as much speech lies there.

    They are spread over that speech, where the fine search then places and scores them.
    """
    spans, found = coarse.spans, coarse.found
    if found.all() or not found.any():
        return
    spoken = np.append(0, np.cumsum(voiced))
    pace = np.diff(spoken[spans[found]]).sum() / units[found].sum()
    for first, end in runs(~found):
        start = spans[first - 1, 1] if first else 0
        stop = spans[end, 0] if end < len(spans) else len(voiced)
        letters, speech_frames = units[first:end].sum(), spoken[stop] - spoken[start]
        needed = int(pace * letters)
        if needed and needed / _PACE_RANGE <= speech_frames <= needed * _PACE_RANGE + _SLACK_FRAMES:
            spans[first:end] = start + _spread(units[first:end], voiced[start:stop])
            found[first:end], coarse.aside[start:stop] = True, False
            coarse.seams.extend([first, end] if letters >= _MIN_SCORED_UNITS else [])
        elif letters < _MIN_OMITTED_UNITS:
            # Where two islands lie far apart, there is no telling which of them these join.
            is_wide = stop - start > needed + _SLACK_FRAMES
            spans[first:end] = min(stop, start + needed) if first else max(start, stop - needed)
            found[first:end] = not (letters and is_wide and first and end < len(spans))


def _spread(units: Ints, voiced: Flags) -> Ints:
    """Spans for words of so many letters, at an even pace through the voiced frames."""
    frames = np.flatnonzero(voiced)
    shares = np.cumsum([0, *units]) * (len(frames) - 1) // units.sum()
    # Each lies around its middle frame, so that none spans a pause.
    lengths = np.diff(shares)
    starts = frames[shares[:-1] + lengths // 2] - lengths // 2
    return np.c_[starts, starts + lengths]

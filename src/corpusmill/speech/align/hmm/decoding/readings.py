"""The audio decides how a written span was read, and whether it was spoken at all."""

from collections.abc import Callable
from functools import cache

import numpy as np
import regex
from anyascii import anyascii

from corpusmill.speech.align.hmm.acoustics.inventory import SPEECH
from corpusmill.speech.align.hmm.acoustics.model import AcousticModel
from corpusmill.speech.align.hmm.arrays import Flags, Floats
from corpusmill.speech.align.hmm.decoding.decode import boost_garbage, log_likelihood
from corpusmill.speech.align.hmm.decoding.graph import build_graph, min_frames
from corpusmill.speech.align.hmm.decoding.islands import Evidence, find_islands
from corpusmill.speech.align.hmm.spelling.script import BLANK, Script
from corpusmill.speech.align.hmm.spelling.speller import UNKNOWN, Spelling

_SWEEPS = 2  # A choice is made again once its neighbours have been.
# Words under another voice fit worse than any speech does, so setting them aside has a cost.
_LETTER_NATS = 1.0
_PHRASE_NATS = 15.0  # Several words seldom fit by chance, as one short word can.
# A few letters leave little evidence, so they count for speech if they look like a word, and
# against it if they look like a code such as [ns].
_SHORT_NATS = 8.0
_SHORT = regex.compile(r"\P{L}*\p{Cased}{1,3}\P{L}*")
_LIKE_A_WORD = regex.compile(r"(?i)[aeiouy]|[hm]m")
_UNEXPLAINED_NATS = 0.5  # For each frame.
_TRANSLATION_LEAD = 0.1  # The share of a long recording that setting lines aside must gain.


def choose_readings(model: AcousticModel, script: Script, scores: Floats) -> Script:
    """For each choice in turn, the reading that makes the audio likeliest, less its cost."""
    doubts = [number for number, choice in enumerate(script.choices) if len(choice.readings) > 1]
    fit = _fit_to(model, boost_garbage(scores, np.ones(len(scores), bool)))
    best = script.without_doubts()
    for number in doubts * _SWEEPS:
        trials = (best.taking(number, reading) for reading in best.choices[number].readings)
        best = max(trials, key=fit)
    return best


def choose_version(model: AcousticModel, script: Script, scores: Floats) -> Script:
    """Whether all the lines of a short recording's subtitles are spoken, and if not, which."""
    # A translation takes no time, so a line that leaves speech unexplained is none.
    scores = scores.copy()
    scores[:, SPEECH] -= _UNEXPLAINED_NATS
    fit = _fit_to(model, scores)
    return max(script.versions(), key=lambda one: max(fit(one), fit(one.without_doubts())))


def find_version(model: AcousticModel, script: Script, evidence: Evidence, voiced: Flags) -> Script:
    """The same for a long one, by how much of the text and of the speech find each other."""

    def merit(version: Script) -> float:
        words = version.words
        coarse = find_islands(model.inventory, words, evidence, voiced, np.zeros(len(words)))
        found = np.average(coarse.found, weights=[len(variants[0]) + 1e-9 for variants in words])
        return float(found * (1 - coarse.aside.sum() / max(1, voiced.sum())))

    whole, *others = script.versions()
    if (needed := merit(whole) + _TRANSLATION_LEAD) >= 1:
        return whole
    merits = [needed, *map(merit, others)]
    return [whole, *others][int(np.argmax(merits))]


def _fit_to(model: AcousticModel, scores: Floats) -> Callable[[Script], float]:
    @cache
    def likelihood(spellings: tuple[tuple[Spelling, ...], ...]) -> float:
        words = [*map(list, spellings)]
        if min_frames(words) > len(scores):
            return -np.inf
        graph = build_graph(words, model.inventory)
        return log_likelihood(graph.arcs(model.transitions), graph.pdfs, scores)

    return lambda script: likelihood(tuple(map(tuple, script.words))) - _cost(script)


def _cost(script: Script) -> float:
    pairs = zip(script.plain, script.terms, strict=True)
    unspoken = (unit for plain, term in pairs if term.role for unit in plain.variants[0])
    letters = sum(unit.sound != UNKNOWN.sound for unit in unspoken)
    notes = (script.text[c.start : c.end] for c in script.choices if c.taken.role == "note")
    costs = sum(choice.taken.cost for choice in script.choices)
    return costs + _LETTER_NATS * letters + sum(map(_cost_as_note, notes))


def _cost_as_note(text: str) -> float:
    if len(text.replace(BLANK, "").split()) > 1:
        return _PHRASE_NATS
    if not _SHORT.fullmatch(text):
        return 0
    return _SHORT_NATS if _LIKE_A_WORD.search(anyascii(text)) else -_SHORT_NATS

"""Finding which tiers say what their recordings do, by listening to a sample of each."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from math import sqrt
from typing import Any

import numpy as np

from corpusmill.corpora.documents.choice import Fitting, candidates
from corpusmill.corpora.documents.content import without_placeholders
from corpusmill.corpora.documents.links import UnpairedAudio
from corpusmill.corpora.documents.reading import read_tiers
from corpusmill.corpora.documents.roles import role_of
from corpusmill.corpora.documents.sounding import Floats, fits_of, letter_odds
from corpusmill.corpora.files.audio_facts import audio_fact
from corpusmill.corpora.speech.entries import Source
from corpusmill.formats.annotations.elan.media import Link, origin_of
from corpusmill.formats.annotations.tiers import Interval, Tier
from corpusmill.formats.audio.files import AudioFile
from corpusmill.formats.rejections import RecordError

_SAMPLE_S, _MOST_STRETCHES = 90, 60
_SHORT_S, _PAUSE_S = 2.0, 0.2
_BORROWED = 12
"""A tier's namesakes in the corpus's other files count as at most this many of its stretches."""
_CLEAR = 3.3
"""In standard errors. Text that was not said fits so well about once in 2,000 times."""

Fits = dict[str, list[float]]
"""By tier, the fit of each stretch that was sampled."""


def hear_tiers(
    source: Source, documents: dict[str, str], lone: UnpairedAudio
) -> dict[str, Fitting]:
    """`documents` gives each ELAN file's or TextGrid's audio, or nothing if it must link to it."""
    learn = partial(_sample_tiers, encoding=source.corpus.encoding)
    samples = source.cache.facts(f"tier samples {source.corpus.encoding}", documents, learn)
    fits: dict[str, Fits] = {}
    for path, sample in samples.items():
        if not isinstance(sample, dict):
            continue
        links = [*map(Link._make, sample["links"])]
        if audio := documents[path] or next(iter(lone.of(path, links)), None):
            origin_s = origin_of(audio, links)
            fits[path] = (
                audio_fact(source.cache, audio, _tier_fits, sample["tiers"], origin_s) or {}
            )
    return judge(fits)


def judge(files: dict[str, Fits]) -> dict[str, Fitting]:
    """A file of one sentence tells little, so each leans on the others that have its tiers."""
    totals = defaultdict[str, Floats](lambda: np.zeros(2))
    for _, fits in sorted(files.items()):
        for name, own in fits.items():
            totals[name] += sum(own), len(own)
    heard: dict[str, Fitting] = {}
    for path, fits in files.items():
        means, sizes = {}, {}
        for name, own in fits.items():
            total, size = totals[name] - (sum(own), len(own))
            sizes[name] = max(1, len(own) + min(size, _BORROWED))
            means[name] = (sum(own) + total * _BORROWED / max(size, _BORROWED)) / sizes[name]
        heard[path] = {
            name: [other for other in fits if 2 * means[other] < means[name]]
            for name in sorted(fits, key=lambda name: -means[name])
            if means[name] * sqrt(sizes[name]) >= _CLEAR
        }
    return heard


def _sample_tiers(path: str, encoding: str) -> dict[str, Any] | None:
    """None if there is nothing to choose, or if the file has a fault, which its reader names."""
    try:
        tiers, links = read_tiers(path, encoding)
    except (RecordError, UnicodeError):
        return None
    tiers = candidates([*map(without_placeholders, tiers)])
    if len(tiers) < 2 and all(role_of(tier) != "other" for tier in tiers):
        return None
    return {"links": links, "tiers": {tier.name: _sample(tier) for tier in tiers}}


def _sample(tier: Tier) -> list[Interval]:
    stretches = [one for one in _stretches(tier) if 0 < one.end_s - one.start_s <= _SAMPLE_S]
    share = max(sum(b - a for a, b, _ in stretches) / _SAMPLE_S, len(stretches) / _MOST_STRETCHES)
    size = len(stretches) if share <= 1 else max(1, round(len(stretches) / share))
    return [stretches[n * len(stretches) // size] for n in range(size)]


def _stretches(tier: Tier) -> Iterator[Interval]:
    """With the words of one sentence joined, since one word alone tells little."""
    start_s, end_s, texts = *tier.intervals[0][:2], list[str]()
    for one in tier.intervals:
        runs_on = end_s - start_s < _SHORT_S and one.start_s - end_s < _PAUSE_S
        if not (runs_on or one.start_s == start_s):
            yield Interval(start_s, end_s, " ".join(texts))
            start_s, texts = one.start_s, []
        end_s = one.end_s
        texts.append(one.text)
    yield Interval(start_s, end_s, " ".join(texts))


def _tier_fits(file: AudioFile, tiers: dict[str, list[Interval]], origin_s: float) -> Fits:
    rate, length = file.info.sample_rate, file.info.samples

    @cache
    def odds(*span_s: float) -> Floats:
        start, end = (min(max(0, round((s + origin_s) * rate)), length) for s in span_s)
        stream.seek(start * (start < length))
        samples = stream.read(end - start, always_2d=True).mean(axis=1)
        return letter_odds(np.nan_to_num(samples, posinf=0, neginf=0), rate)

    with file.open() as stream:
        return {
            name: fits_of([text for *_, text in rows], [odds(a, b) for a, b, _ in rows])
            for name, rows in tiers.items()
        }

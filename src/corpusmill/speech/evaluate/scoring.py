"""Scoring word timings against a reference."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from corpusmill.corpora.matching import compare, compare_words, spelling
from corpusmill.errors import UserError
from corpusmill.normalize import fold

# Some are also words, so they count as pauses only where the other side has no such word.
_PAUSES = {"sil", "sp", "pau", "epi", "eps", "h#", "silence"}
_SEPARATOR = regex.compile(r"[\s_]")


class Span(NamedTuple):
    """A word or a phone, in seconds from the start of its audio file."""

    word: str
    start_s: float
    end_s: float
    speaker: str = ""
    phones: tuple["Span", ...] = ()


@dataclass(frozen=True)
class TimedFile:
    """The words of one audio file."""

    name: str
    """Its id, or its path without the extension."""
    spans: list[Span]
    aliases: tuple[str, ...] = ()
    """Other names by which a reference may know it."""


@dataclass(frozen=True)
class Boundaries:
    errors_ms: dict[str, NDArray[np.float64]]
    """For each reference file, a row per matched pair: its start's and its end's signed error."""

    @property
    def matched(self) -> int:
        return sum(map(len, self.errors_ms.values()))

    @property
    def mean_ms(self) -> float:
        """The mean distance of starts and ends from the reference's."""
        return float(self._distances_ms.mean())

    @property
    def median_ms(self) -> float:
        return float(np.median(self._distances_ms))

    def within(self, tolerance_ms: float) -> float:
        """The share of boundaries that are at most this far from the reference's."""
        return float(np.mean(self._distances_ms <= tolerance_ms))

    @property
    def file_means_ms(self) -> dict[str, float]:
        """Each reference file's mean error, the largest first."""
        means = {name: float(abs(e).mean()) for name, e in self.errors_ms.items() if len(e)}
        return dict(sorted(means.items(), key=lambda item: -item[1]))

    @property
    def _distances_ms(self) -> NDArray[np.float64]:
        return np.abs(np.concatenate(list(self.errors_ms.values())))


@dataclass(frozen=True)
class PhoneEvaluation(Boundaries):
    missing_phones: int
    extra_phones: int
    same_share: float
    """Of the words, those whose phones are the reference's."""


@dataclass(frozen=True)
class Evaluation(Boundaries):
    missing_words: int
    """Words of the paired reference files that the timings lack."""
    extra_words: int
    """Words of the paired timings that the reference lacks."""
    missing_files: list[str]
    """Reference files without timings."""
    extra_files: list[str]
    """Timed files without a reference."""
    phones: PhoneEvaluation | None = None


def score_timings(timings: Sequence[TimedFile], reference: Sequence[TimedFile]) -> Evaluation:
    """Pair the files by name and their words by spelling, and measure each pair's boundaries."""
    partners = pair_files(timings, reference)
    matched, missing, extra = {}, 0, 0
    for theirs, ours in sorted(partners.items()):
        found, true = _in_order(timings[ours].spans, reference[theirs].spans)
        pairs, _ = compare_words((span.word for span in found), (span.word for span in true))
        matched[reference[theirs].name] = [(found[i], true[j]) for i, j in pairs.items()]
        extra += _count_unmatched(found, set(pairs))
        missing += _count_unmatched(true, set(pairs.values()))
    if not any(matched.values()):
        raise UserError(
            "The timings and the reference have no word in common. If the reference has several "
            "tiers, name the one that has a word in each interval with --tier."
        )
    paired = set(partners.values())
    missing_files = [file.name for i, file in enumerate(reference) if i not in partners]
    extra_files = [file.name for i, file in enumerate(timings) if i not in paired]
    errors = {name: _errors_ms(words) for name, words in matched.items()}
    return Evaluation(errors, missing, extra, missing_files, extra_files, _score_phones(matched))


def pair_files(timings: Sequence[TimedFile], reference: Sequence[TimedFile]) -> dict[int, int]:
    """Each reference file's partner: the one file with the longest ending in common.

    One name must end the other, so `ann/1` pairs with `/data/ann/1` or a CTM's `ann-1`, and never
    with `/data/bob/1`. Only if no file pairs that way are the two trees taken to be unrelated.
    """
    (ours, our_names), (theirs, their_names) = _endings(timings), _endings(reference)
    shared = [end for end in ours.keys() & theirs.keys() if len(ours[end]) == len(theirs[end]) == 1]
    whole = [end for end in shared if end in our_names or end in their_names]
    partners: dict[int, int] = {}
    taken: set[int] = set()
    for ending in sorted(whole or shared, key=lambda ending: (-len(ending), ending)):
        (their_file,), (our_file,) = theirs[ending], ours[ending]
        if their_file not in partners and our_file not in taken:
            partners[their_file] = our_file
            taken.add(our_file)
    if not partners:
        raise UserError(
            f"No name belongs to just one file in the timings ({_example(timings)}) and one in the "
            f"reference ({_example(reference)}). Name the reference after the audio files."
        )
    return partners


def _endings(files: Sequence[TimedFile]) -> tuple[dict[str, set[int]], set[str]]:
    """The files by each trailing part of their paths, and the parts that are a whole name."""
    owners, whole = defaultdict(set), set()
    for number, file in enumerate(files):
        for name in (file.name, *file.aliases):
            parts = unicodedata.normalize("NFC", name).strip("/").split("/")
            endings = [_SEPARATOR.sub("-", "-".join(parts[i:])) for i in range(len(parts))]
            whole.add(endings[0])
            for ending in endings:
                owners[ending].add(number)
    return owners, whole


def _example(files: Sequence[TimedFile]) -> str:
    return f"such as {files[0].name!r}" if files else "which are empty"


def _in_order(found: Sequence[Span], true: Sequence[Span]) -> tuple[list[Span], list[Span]]:
    """By time, and by speaker first if both name the same ones, as overlaps interleave words."""
    by_speaker = {span.speaker for span in found} == {span.speaker for span in true}

    def order(span: Span) -> tuple[str, float]:
        return span.speaker if by_speaker else "", span.start_s

    return sorted(found, key=order), sorted(true, key=order)


def _score_phones(words: dict[str, list[tuple[Span, Span]]]) -> PhoneEvaluation | None:
    """Within each pair of words that both have phones. None if no phone pairs."""
    errors, missing, extra, alike = {}, 0, 0, []
    for name, pairs in words.items():
        matched = []
        for found, true in ((_sounds(a), _sounds(b)) for a, b in pairs if a.phones and b.phones):
            same, differences = compare(*([_sound(p.word) for p in side] for side in (found, true)))
            matched += [(found[i], true[j]) for i, j in same.items()]
            extra, missing = extra + len(found) - len(same), missing + len(true) - len(same)
            alike.append(not differences)
        errors[name] = _errors_ms(matched)
    if not any(map(len, errors.values())):
        return None
    return PhoneEvaluation(errors, missing, extra, sum(alike) / len(alike))


def _sounds(word: Span) -> list[Span]:
    return [phone for phone in word.phones if phone.word.lower() not in _PAUSES]


def _sound(label: str) -> str:
    """Without case or a stress digit, since `AH0` and `ah` are one phone. IPA's marks count."""
    return fold(label).rstrip("012") if label.isascii() else fold(label)


def _errors_ms(pairs: list[tuple[Span, Span]]) -> NDArray[np.float64]:
    shifts = [(a.start_s - b.start_s, a.end_s - b.end_s) for a, b in pairs]
    return np.round(1000 * np.reshape(shifts, (-1, 2)), 6)


def _count_unmatched(spans: list[Span], matched: set[int]) -> int:
    return sum(i not in matched and spelling(s.word) not in _PAUSES for i, s in enumerate(spans))

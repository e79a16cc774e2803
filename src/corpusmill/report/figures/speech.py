"""The figures of a speech corpus, gathered in one pass over its shards."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from corpusmill.config.measures import MEASURES
from corpusmill.files import read_json
from corpusmill.formats.decisions import Decided
from corpusmill.report.figures.alphabet import Alphabet, Character
from corpusmill.report.figures.outliers import SuggestedBound, suggest_bounds
from corpusmill.report.figures.rejections import MAX_NAMED, Reason, faults, reasons_of
from corpusmill.report.figures.suspects import RecordingTally, SuspectTally
from corpusmill.speech.segments.pieces import Piece, PieceShard

_WORST, _TYPICAL = 5, 3
_LISTED_SPEAKERS = 30
_LISTED_WORDS = 8
_BINS = 20


@dataclass(frozen=True)
class Distribution:
    min: float
    median: float
    max: float
    edges: list[float]
    counts: list[int]


@dataclass
class Speaker:
    name: str
    cuts: int = 0
    suspect: int = 0
    duration_s: float = 0.0
    mean_score: float = 0.0


@dataclass(frozen=True)
class ScoredCut:
    id: str
    name: str
    score: float
    suspect: bool

    @classmethod
    def of(cls, piece: Piece) -> Self:
        return cls(piece.id, name_of(piece), piece.score, piece.suspect)


@dataclass(frozen=True)
class SpeechFigures:
    """A cut is a line of words.jsonl: an utterance, or a segment of a long one."""

    utterances: int
    cuts: int
    hours: float
    trusted_hours: float
    """Those of `train` that are not suspect, which is the most that the aligner learns from."""
    speakers: int
    words: int
    suspect: int
    rejected: int
    rejections: list[Reason]
    guessed_words: int
    """Outside suspect cuts, whose words may be guessed only because they were never said."""
    commonest_guessed: list[str]
    sample_rates: dict[int, int]
    """The cuts whose audio file has each rate."""
    durations_s: Distribution
    scores: Distribution
    measures: dict[str, Distribution]
    suggested_bounds: list[SuggestedBound]
    lowest_scoring_speakers: list[Speaker]
    alphabet: list[Character]
    worst: list[ScoredCut]
    typical: list[ScoredCut]
    suspects: list[ScoredCut]
    """From the lowest score up."""
    recordings_with_suspects: int
    suspect_recordings: list[RecordingTally]
    decisions: Decided | None

    @property
    def cut_noun(self) -> str:
        return "utterance" if self.cuts == self.utterances else "segment"


class SpeechSurvey:
    """Reads a corpus's shards of pieces, and keeps only a few numbers of each piece."""

    def __init__(self, shards: list[Path], audio_root: Path) -> None:
        self._shards, self._audio_root = shards, audio_root
        self._shard_ends: list[int] = []
        self._measures: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self._scores, self._suspect = self._measures["score"], array("b")
        self._utterance_of = array("i")
        self._suspects: list[ScoredCut] = []
        self._recordings, self._trusted_s = SuspectTally(), 0.0
        self._speakers: dict[str, Speaker] = {}
        self._alphabet = Alphabet()
        self._guessed: Counter[str] = Counter()
        self._sample_rates: Counter[int] = Counter()
        self._utterances = self._words = 0
        for shard in shards:
            self._add_shard(shard)
        self.worst, self.typical = ([*map(self._piece, chosen)] for chosen in self._choose())

    def figures(self, rejected: Path) -> SpeechFigures:
        reasons = reasons_of(rejected)
        speakers = sorted(self._speakers.values(), key=lambda speaker: speaker.mean_score)
        measures = {n: _distribution(self._measures[n], n) for n in MEASURES if self._measures[n]}
        return SpeechFigures(
            utterances=self._utterances,
            cuts=len(self._scores),
            hours=round(sum(self._measures["duration_s"]) / 3600, 6),
            trusted_hours=round(self._trusted_s / 3600, 6),
            speakers=len(speakers),
            words=self._words,
            suspect=sum(self._suspect),
            rejected=sum(reason.count for reason in faults(reasons)),
            rejections=reasons,
            guessed_words=self._guessed.total(),
            commonest_guessed=[word for word, _ in self._guessed.most_common(_LISTED_WORDS)],
            sample_rates=dict(self._sample_rates.most_common()),
            durations_s=measures["duration_s"],
            scores=measures["score"],
            measures=measures,
            suggested_bounds=[b for n in measures for b in suggest_bounds(self._measures[n], n)],
            lowest_scoring_speakers=speakers[:_LISTED_SPEAKERS],
            alphabet=self._alphabet.characters(),
            worst=[*map(ScoredCut.of, self.worst)],
            typical=[*map(ScoredCut.of, self.typical)],
            suspects=self._suspects,
            recordings_with_suspects=len(self._recordings),
            suspect_recordings=self._recordings.worst(),
            decisions=_decisions(rejected.with_name("summary.json")),
        )

    def _add_shard(self, shard: Path) -> None:
        utterances: dict[str, int] = {}
        for piece in PieceShard(shard):
            number = utterances.setdefault(piece.utterance, len(utterances))
            self._utterance_of.append(self._utterances + number)
            for name, value in piece.measures.items():
                self._measures[name].append(value)
            self._suspect.append(piece.suspect)
            self._suspects += [ScoredCut.of(piece)] if piece.suspect else []
            self._recordings.add(piece, name_of(piece))
            self._trusted_s += piece.duration_s * (piece.split == "train" and not piece.suspect)
            self._words += len(piece.words)
            self._sample_rates[piece.source.sample_rate] += 1
            self._alphabet.add(piece.text, name_of(piece))
            self._guessed.update(() if piece.suspect else _guessed_words(piece))
            speaker = self._speakers.setdefault(piece.speaker, Speaker(piece.speaker))
            speaker.cuts += 1
            speaker.suspect += piece.suspect
            speaker.duration_s += piece.duration_s
            speaker.mean_score += (piece.score - speaker.mean_score) / speaker.cuts
        self._utterances += len(utterances)
        self._suspects = sorted(self._suspects, key=lambda sample: sample.score)[:MAX_NAMED]
        self._shard_ends.append(len(self._scores))

    def _choose(self) -> tuple[list[int], list[int]]:
        """The lowest scores, suspects first, and those nearest the median of the others.

        Each utterance's worst suspect comes before any second, so that one cannot fill the list.
        """
        order = np.lexsort([np.array(self._scores), np.logical_not(self._suspect)])
        suspects = order[: sum(self._suspect)]
        _, firsts = np.unique(np.array(self._utterance_of)[suspects], return_index=True)
        suspects[:] = [*suspects[np.sort(firsts)], *np.delete(suspects, firsts)]
        ranked = order.tolist()
        worst = min(_WORST, (len(ranked) + 1) // 2)
        others = ranked[max(worst, sum(self._suspect)) :]
        first = max(0, (len(others) - _TYPICAL) // 2)
        return ranked[:worst], others[first : first + _TYPICAL]

    def _piece(self, number: int) -> Piece:
        shard = int(np.searchsorted(self._shard_ends, number, "right"))
        line = number - (self._shard_ends[shard - 1] if shard else 0)
        pieces = PieceShard(self._shards[shard], self._audio_root)
        return pieces.piece(next(islice(pieces.places(), line, None)))


def name_of(piece: Piece) -> str:
    """The id that the corpus gave it, which may be unfit for a key, and a segment's digest."""
    return piece.source_id + piece.id.removeprefix(piece.utterance)


def _decisions(summary: Path) -> Decided | None:
    found = read_json(summary).get("decisions") if summary.exists() else None
    return Decided(Counter(found["applied"]), found["not_applied"]) if found else None


def _guessed_words(piece: Piece) -> list[str]:
    """A dash between spaces is a guessed word too, but nobody needs to spell it out."""
    guessed = (word.word for word in piece.words if word.guessed and not word.role)
    return [word for word in guessed if any(map(str.isalnum, word))]


def _distribution(values: Sequence[float], name: str) -> Distribution:
    is_constant = min(values) == max(values)  # NumPy would then draw a share below zero.
    extent = (values[0], values[0] + 1) if is_constant else None
    extent = (0, 1) if MEASURES[name].judges_transcript else extent
    low, median, high = np.quantile(values, [0, 0.5, 1]).round(4).tolist()
    counts, edges = np.histogram(values, _BINS, extent)
    return Distribution(low, median, high, edges.round(6).tolist(), counts.tolist())

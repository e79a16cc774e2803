"""The one selection, which every training output is written from.

It is a function of a piece and the settings, so it needs no job of its own.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import regex

from corpusmill.config.measures import MEASURES, bounds
from corpusmill.config.speech.datasets import FilterSettings, NormalizeSettings
from corpusmill.corpora.cleaning import clean
from corpusmill.records import Rejection, Split
from corpusmill.speech.segments.pieces import Piece, PieceShard
from corpusmill.speech.selection.fields import passes
from corpusmill.speech.selection.said import is_said, said_in_text, said_in_words

SETTING_OF = {reason: f"speech.filter.{key}" for key, reason in bounds().items()} | {
    "has_digits": "speech.filter.drop_digits",
    "metadata": "speech.filter.metadata",
    "suspect": "speech.align.drop_suspect",
    "untranscribed_speech": "speech.align.drop_suspect",
    "held_out_audio": "A held-out split",
    "recognised_held_out": "A held-out split",
    "suggestion": "The recogniser's error rate",
    "no_text": "speech.normalize",
}
"""Each reason for which the selection leaves a piece out, and what causes it."""
_MAX_UNTRANSCRIBED = 0.2  # Of a piece's speech. A hesitation or two is less.
_NUMBER = regex.compile(r"[\p{Nd}\p{No}]\S*")


@dataclass(frozen=True)
class Selection:
    filter: FilterSettings
    normalize: NormalizeSettings
    drop_suspect: bool
    split: Split | None = None
    """The only one that the writer wants."""
    word_times: bool = True

    def read(self, folders: Iterable[Path], audio_root: Path = Path()) -> Iterator[Piece]:
        """The selected pieces of these shards."""
        return (one for one in self.judged(folders, audio_root) if isinstance(one, Piece))

    def judged(self, folders: Iterable[Path], root: Path = Path()) -> Iterator[Piece | Rejection]:
        pieces = (piece for folder in folders for piece in PieceShard(folder, root))
        return (self.judge(piece) for piece in pieces if self.split in (None, piece.split))

    def keep(self, piece: Piece) -> Piece | None:
        judged = self.judge(piece) if self.split in (None, piece.split) else None
        return judged if isinstance(judged, Piece) else None

    def judge(self, piece: Piece) -> Piece | Rejection:
        """The piece with its text and only its spoken words, or why it is left out."""
        if piece.words:
            said = said_in_words(piece.words, self.normalize)
        else:
            said = said_in_text(piece.transcript, self.normalize)
        spelled = tuple(pair for word in piece.words for pair in word.spelled)
        normalized = clean(said, self.normalize, spelled)
        words = [w for w in piece.words if self.word_times and is_said(w.role, self.normalize)]
        piece = replace(piece, said=said, normalized=normalized)
        fault = next(self._faults(piece), None)
        return Rejection(piece.id, "", *fault) if fault else replace(piece, words=words)

    def checks(self, piece: Piece) -> bool:
        """Whether the aligner's doubts about its transcript count."""
        return self.drop_suspect and not piece.vouched_for

    def _faults(self, piece: Piece) -> Iterator[tuple[str, str]]:
        """Each is a reason to count by, and a detail."""
        if piece.split and not piece.normalized:
            yield "no_text", f"nothing is left of its transcript: {piece.said or 'it is all notes'}"
        if piece.shares_held_out:
            yield "held_out_audio", "its audio is in `dev` or `test` too"
        if piece.is_barred:
            yield "recognised_held_out", f"no person wrote it, and it belongs to `{piece.split}`"
        if piece.is_suggestion and not piece.vouched_for:
            yield "suggestion", "its recogniser makes too many errors; keep or retype it in review"
        if piece.split not in self.filter.splits:
            return
        if self.drop_suspect and piece.suspect:
            yield "suspect", f"its transcript looks wrong, with a score of {piece.score}"
        if self.checks(piece) and (share := _untranscribed_share(piece)) > _MAX_UNTRANSCRIBED:
            yield "untranscribed_speech", f"its transcript lacks {share:.0%} of its speech"
        if self.filter.drop_digits and (number := _NUMBER.search(piece.normalized)):
            yield "has_digits", f"its text has {number[0]}"
        for name, test in self.filter.metadata.items():
            if not passes(cell := piece.metadata.get(name), test):
                yield "metadata", f"it has no {name}" if cell is None else f"its {name} is {cell}"
        for name, value in piece.measures.items():
            measure, (low, high) = MEASURES[name], self.filter.bounds(name)
            if not (measure.judges_transcript and piece.vouched_for):
                if low is not None and value < low:
                    yield measure.below, f"its {name} is {value:g}"
                if high is not None and value > high:
                    yield measure.above, f"its {name} is {value:g}"


def _untranscribed_share(piece: Piece) -> float:
    """A transcript that stops short may fit well as far as it goes, and so not be suspect."""
    talk = (e for e in piece.events if e.kind == "speech")
    missing_s = sum(max(0, min(e.end, piece.end_s) - max(e.start, piece.start_s)) for e in talk)
    written_s = sum(word.end - word.start for word in piece.words if not word.role)
    return missing_s and missing_s / (missing_s + written_s)

"""What a transcript says was spoken, which is all that a recogniser or a voice should learn."""

from collections.abc import Iterable, Sequence

import regex

from corpusmill.config.speech.datasets import NormalizeSettings
from corpusmill.normalize import BRACKETS, without_direction_marks
from corpusmill.speech.segments.pieces import TimedWord

_BRACKETS = regex.escape("".join([*BRACKETS, *BRACKETS.values()]))
_MAY_BE_MARKED = regex.compile(f"[{_BRACKETS}*:：♩-♬🎵🎶]")


def is_said(role: str | None, settings: NormalizeSettings) -> bool:
    return role is None or (role == "note" and settings.notes == "keep")


def said_in_words(words: Sequence[TimedWord], settings: NormalizeSettings) -> str:
    """Without speakers' labels, markup and notes, as the aligner found them."""
    return _joined(
        w.word if w.role or w.said is None else w.said for w in words if is_said(w.role, settings)
    )


def said_in_text(text: str, settings: NormalizeSettings) -> str:
    """The same, with no aligner. What only the audio could decide is read the likelier way."""
    if not _MAY_BE_MARKED.search(text):
        return _joined([text])
    # Imported late: few transcripts need them, and a job starts for every shard.
    from corpusmill.speech.align.hmm.spelling.speller import Speller
    from corpusmill.speech.align.hmm.spelling.transcript import read_script

    terms = read_script(text, Speller(), in_parts=False).presumed().terms
    return _joined(t.written if t.role else t.said for t in terms if is_said(t.role, settings))


def _joined(words: Iterable[str]) -> str:
    return " ".join(without_direction_marks(" ".join(words)).split())

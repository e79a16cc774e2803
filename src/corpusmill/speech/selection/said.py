"""What a transcript says was spoken, which is all that a recogniser or a voice should learn."""

from collections.abc import Sequence

import regex

from corpusmill.config.datasets import NormalizeSettings
from corpusmill.speech.segments.pieces import TimedWord

_MAY_BE_MARKED = regex.compile(r"[\[{<【:：]")


def is_said(role: str | None, settings: NormalizeSettings) -> bool:
    return role is None or (role == "note" and settings.notes == "keep")


def said_in_words(words: Sequence[TimedWord], settings: NormalizeSettings) -> str:
    """Without speakers' labels, markup and notes, by the roles that the aligner gave."""
    spoken = [word.word for word in words]
    if _MAY_BE_MARKED.search(text := " ".join(spoken)):
        spoken = [word for word, _ in _unmarked(text)]
    kept = (text for text, word in zip(spoken, words, strict=True) if is_said(word.role, settings))
    return " ".join(filter(None, kept))


def said_in_text(text: str, settings: NormalizeSettings) -> str:
    """The same, with no aligner. What only the audio could decide is taken for speech."""
    if not _MAY_BE_MARKED.search(text):
        return " ".join(text.split())
    return " ".join(word for word, role in _unmarked(text) if word and is_said(role, settings))


def _unmarked(text: str) -> list[tuple[str, str | None]]:
    """Each written word without its markup, and its role."""
    # Imported late: few transcripts need them, and a job starts for every shard.
    from corpusmill.speech.align.hmm.spelling.speller import Speller
    from corpusmill.speech.align.hmm.spelling.transcript import read_script

    terms = read_script(text, Speller(), in_parts=False).terms
    return [(term.written if term.role else term.spoken, term.role) for term in terms]

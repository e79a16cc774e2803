"""What a build says about a corpus's documents, and when it stops to ask."""

from collections.abc import Iterator

from corpusmill.config.corpora import SpeechCorpus
from corpusmill.corpora.documents.choice import UNCLEAR, is_named
from corpusmill.corpora.documents.turns import Reading
from corpusmill.errors import UserError
from corpusmill.formats.rejections import RecordError
from corpusmill.wording import count, first_few

_MOST_TIERS = 12
_HOW_TO_CHOOSE = "Name the tiers to align with the corpus's `tiers`, or with --tier."


def refuse_unclear(faults: dict[str, RecordError]) -> None:
    if unclear := [path for path, error in faults.items() if error.reason == UNCLEAR]:
        others = f"{count(len(unclear), 'file')} are unclear in all. " * (len(unclear) > 1)
        raise UserError(f"In {unclear[0]}, {faults[unclear[0]]}\n{others}{_HOW_TO_CHOOSE}")


def describe_tiers(corpus: SpeechCorpus, readings: list[Reading]) -> Iterator[str]:
    """Raises `UserError` for a name in `tiers` that no file has."""
    chosen = dict.fromkeys(name for reading in readings for name in reading.chosen)
    if not chosen:
        if corpus.tiers or corpus.keep_times:
            yield "No tier is read, so `tiers` and `keep_times` have no effect."
        return
    others = dict.fromkeys(n for one in readings for n in one.tiers if n not in one.chosen)
    for wanted in corpus.tiers or ():
        if not any(is_named(name, wanted) for name in chosen):
            raise UserError(
                f"No file in {corpus.path} has text on a tier {wanted!r}. "
                f"The tiers are {_some(chosen | others)}. {_HOW_TO_CHOOSE}"
            )
    yield f"Tiers aligned: {_some(chosen)}" + f". Not aligned: {_some(others)}" * bool(others)
    if doubted := dict.fromkeys(name for reading in readings for name in reading.unconfirmed):
        files = count(sum(bool(reading.unconfirmed) for reading in readings), "file")
        yield (
            f"In {files}, the audio does not confirm what is on {_some(doubted)}. "
            f"Check that it is no translation or comment. {_HOW_TO_CHOOSE}"
        )
    if not corpus.keep_times and (timed := sum(reading.has_word_times for reading in readings)):
        yield (
            f"The word times in {count(timed, 'file')} are found afresh. "
            "To keep them, set the corpus's `keep_times`, or give --keep-times."
        )


def describe_lags(lags: list[tuple[str, float]]) -> Iterator[str]:
    """Of subtitles, by their files' names."""
    if off := [f"{name} ({abs(s):.0f} s {'late' if s > 0 else 'early'})" for name, s in lags if s]:
        yield f"These cues seem out of step, so their times are not used: {first_few(off)}"


def _some(names: dict[str, None]) -> str:
    return first_few(map(repr, names), _MOST_TIERS)

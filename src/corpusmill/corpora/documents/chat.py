"""Utterances from a CHAT file, in which any line may lack its times."""

from collections.abc import Iterator
from itertools import accumulate, groupby

from corpusmill.corpora.documents.turns import Turn
from corpusmill.formats.annotations.chat import MainLine
from corpusmill.normalize import written_words


def turns_of_chat(lines: list[MainLine]) -> Iterator[Turn]:
    """Lines without times are aligned together with the timed line before them.

    They may share its span, or lie anywhere before the next one.
    """
    runs: list[list[MainLine]] = []
    for line in lines:
        runs += [[]] * bool(line.span or not runs)
        runs[-1].append(line)
    for number, run in enumerate(runs):
        if not any(line.text.replace("[xxx]", "").strip(" .,?!") for line in run):
            continue
        start_s, end_s = run[0].span or (0.0, 0.0)
        if any(line.text and not line.span for line in run):
            following = runs[number + 1][0].span if number + 1 < len(runs) else None
            yield _turn(run, start_s, max(end_s, following[0]) if following else None)
        else:
            yield _turn(run, start_s, end_s)


def _turn(run: list[MainLine], start_s: float, end_s: float | None) -> Turn:
    spoken = (line for line in run if line.text)
    said = [
        (name, [one.text for one in own]) for name, own in groupby(spoken, lambda one: one.speaker)
    ]
    text = "\n".join(line for _, own in said for line in own)
    if len(said) == 1:
        return Turn(said[0][0], start_s, end_s, text)
    firsts = accumulate((len(written_words(" ".join(own))) for _, own in said), initial=0)
    return Turn(
        "",
        start_s,
        end_s,
        text,
        voices=tuple((n, name) for n, (name, _) in zip(firsts, said, strict=False)),
    )

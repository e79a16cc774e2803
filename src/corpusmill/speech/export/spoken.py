"""The selected text of `train`, for tokenizers and for a text corpus of `transcripts`."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

from corpusmill.speech.selection.said import said_in_text
from corpusmill.speech.selection.select import Selection


def gather_transcripts(
    selection: Selection,
    pieces: list[Path],
    output: Path,
    lines: tuple[str, ...] = (),
    normalized: bool = False,
) -> None:
    """Write what was said, a piece to a line, with a blank line after each speaker's.

    `lines` are the transcripts of a corpus whose speech is not built, so nothing can check them.
    """
    train = replace(selection, split="train")
    said = (
        (folder.parents[2].name, piece.speaker, piece.normalized if normalized else piece.said)
        for folder in pieces
        for piece in train.read([folder])
    )
    with output.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{said_in_text(line, selection.normalize)}\n" for line in lines)
        for _, own in groupby(said, lambda row: row[:2]):
            file.writelines([*(f"{text}\n" for *_, text in own), "\n"])

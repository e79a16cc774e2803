"""The transcripts of `train` as text, for tokenizers and for a text corpus of `transcripts`."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

from corpusmill.formats.transcripts import read_transcripts
from corpusmill.records import Split, TextShard


def gather_transcripts(
    speech: list[dict[str, str]],
    held_out: list[dict[str, Split]],
    transcripts: list[Path],
    output: Path,
) -> None:
    """Write a transcript to a line, with a blank line after each speaker's, as after a document.

    Each list has an item for each shard of speech.
    """
    said = (
        (shard["corpus"], transcript)
        for shard, path, others in zip(speech, transcripts, held_out, strict=True)
        for transcript in read_transcripts(path)
        if transcript.text and transcript.id not in others
    )
    with output.open("wb") as file:
        for _, own in groupby(said, lambda pair: (pair[0], pair[1].speaker)):
            lines = (transcript.text.replace("\n", " ") for _, transcript in own)
            file.write("".join(f"{line}\n" for line in (*lines, "")).encode())


def with_transcripts(shard: TextShard, gathered: Path | None) -> TextShard:
    """With the lines that `gather_transcripts` wrote, if it is such a shard."""
    lines = gathered.read_bytes().decode().split("\n")[:-1] if gathered else None
    return shard if lines is None else replace(shard, lines=tuple(lines))

"""Merging a corpus's shards into ali.scp, egs.scp and the validation set's lists."""

import logging
import os
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.formats.alignments import Alignment, read_alignments
from corpusmill.formats.kaldi.tables.reader import read_index
from corpusmill.formats.scp import write_scp
from corpusmill.formats.transcripts import read_resolution
from corpusmill.records import Verdict, Verdicts
from corpusmill.speech.egs.shard import EgsShard

SHUFFLED_INDEX = "order.txt"
"""In a folder of shuffled archives: a script file whose paths are relative to the folder."""

log = logging.getLogger(__name__)


def index_alignments(
    drop_suspect: bool, alignments: list[Path], resolutions: list[Path], output: Path
) -> None:
    """Write ali.scp, which also decides whose examples are listed."""
    entries = listed_alignments(drop_suspect, alignments, resolutions)
    write_scp(output, entries)
    log.info("Listed %d alignments.", len(entries))


def listed_alignments(
    drop_suspect: bool, alignments: list[Path], resolutions: list[Path]
) -> list[tuple[str, Path, int]]:
    verdicts = read_resolution(resolutions).verdicts
    return [
        (alignment.id, folder / "ali.ark", alignment.offset)
        for folder in alignments
        for alignment in read_alignments(folder)
        if not (drop_suspect and alignment.suspect) or _is_kept(alignment, verdicts)
    ]


def _is_kept(alignment: Alignment, verdicts: Verdicts) -> bool:
    whole = Verdict(True, 0, sum(len(word.word) for word in alignment.words))
    return whole in verdicts.get(alignment.id, ())


def index_egs(
    held_out: list[str], ali: Path, egs: list[Path], shuffled: Path | None, output: Path
) -> None:
    """List the training examples: by utterance and frame, as Kaldi cuts them, or as shuffled."""
    if shuffled is None:
        _list_examples(training_utterances(_aligned(ali), held_out), egs, output)
        return
    folder = b" " + os.fsencode(shuffled) + b"/"
    with (shuffled / SHUFFLED_INDEX).open("rb") as lines, output.open("wb") as script:
        script.writelines(line.replace(b" ", folder, 1) for line in lines)


def index_valid_egs(
    held_out: list[str], ali: Path, egs: list[Path], scp_out: Path, utterances_out: Path
) -> None:
    utterances = sorted(set(_aligned(ali)) & set(held_out))
    if not utterances:
        raise UserError(
            f"No utterance of the validation speakers is in {ali}. Raise `egs.valid_speakers`."
        )
    _list_examples(utterances, egs, scp_out)
    utterances_out.write_text("".join(f"{u}\n" for u in utterances), encoding="utf-8")


def training_utterances(aligned: list[str], held_out: list[str]) -> list[str]:
    if not (utterances := sorted(set(aligned) - set(held_out))):
        raise UserError(
            "No aligned utterance is left to train on. See rejected.tsv, `align.drop_suspect` "
            "and `egs.valid_speakers`."
        )
    return utterances


def _aligned(ali: Path) -> list[str]:
    return [key.decode() for key in read_index(ali)]


def _list_examples(utterances: list[str], egs: list[Path], output: Path) -> None:
    shards = {utterance: shard for shard in map(EgsShard, egs) for utterance in shard.entries}
    with output.open("wb") as script:
        script.writelines(shards[utterance].script_lines(utterance) for utterance in utterances)
    log.info("Listed the examples of %d utterances.", len(utterances))

"""Merging a corpus's shards into ali.scp, egs.scp and the validation set's lists."""

import logging
import os
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.formats.alignments import read_alignments
from corpusmill.formats.rejections import read_rejections
from corpusmill.formats.scp import write_scp
from corpusmill.records import Rejection
from corpusmill.speech.egs.shard import EgsShard
from corpusmill.speech.segments.pieces import JOINER
from corpusmill.speech.selection.select import Selection
from corpusmill.wording import count

SHUFFLED_INDEX = "order.txt"
"""In a folder of shuffled archives: a script file whose paths are relative to the folder."""
Frames = dict[str, list[range] | None]
"""The selected frames of each utterance, or None for all of them."""

log = logging.getLogger(__name__)


def selected_frames(selection: Selection, pieces: list[Path]) -> Frames:
    """An utterance that lost a segment keeps only the frames of the others."""
    kept = defaultdict(list)
    lost = [row for folder in pieces for row in read_rejections(folder / "rejected.tsv")]
    for one in selection.judged(pieces):
        if isinstance(one, Rejection):
            lost.append(one)
        else:
            kept[one.utterance].append(one.rows)
    partial = {row.id.partition(JOINER)[0] for row in lost}
    return {id: kept[id] if id in partial else None for id in sorted(kept)}


def training_frames(selection: Selection, pieces: list[Path], held_out: Collection[str]) -> Frames:
    frames = selected_frames(selection, pieces)
    if not (trained := sorted(frames.keys() - held_out)):
        raise UserError(
            "No aligned utterance is left to train on. See rejected.tsv, left_out.tsv and "
            "`egs.valid_speakers`."
        )
    return {id: frames[id] for id in trained}


def index_alignments(
    selection: Selection,
    pieces: list[Path],
    alignments: list[Path],
    output: Path,
    held_out: frozenset[str] = frozenset(),
) -> None:
    """Write ali.scp, of the utterances that egs.scp has, or that of a held-out split."""
    frames = selected_frames(selection, pieces)
    _list_alignments({id: frames[id] for id in frames.keys() - held_out}, alignments, output)


def index_egs(
    selection: Selection,
    held_out: list[str],
    pieces: list[Path],
    egs: list[Path],
    shuffled: Path | None,
    output: Path,
) -> None:
    """List the training examples: by utterance and frame, as Kaldi cuts them, or as shuffled."""
    if shuffled is None:
        _list_examples(training_frames(selection, pieces, held_out), egs, output)
        return
    folder = b" " + os.fsencode(shuffled) + b"/"
    with (shuffled / SHUFFLED_INDEX).open("rb") as lines, output.open("wb") as script:
        script.writelines(line.replace(b" ", folder, 1) for line in lines)


def index_valid_egs(
    selection: Selection,
    held_out: set[str],
    pieces: list[Path],
    egs: list[Path],
    alignments: list[Path],
    scp_out: Path,
    ali_out: Path,
    utterances_out: Path,
) -> None:
    frames = {id: own for id, own in selected_frames(selection, pieces).items() if id in held_out}
    if not frames:
        raise UserError(
            "No utterance of the validation speakers is left. Raise `egs.valid_speakers`."
        )
    _list_examples(frames, egs, scp_out)
    _list_alignments(frames, alignments, ali_out)
    utterances_out.write_text("".join(f"{id}\n" for id in frames), encoding="utf-8")


def _list_alignments(frames: Frames, alignments: list[Path], output: Path) -> None:
    """An alignment has a label for every frame, so only whole utterances can be listed."""
    whole = {id for id, own in frames.items() if own is None}
    found = ((folder, one) for folder in alignments for one in read_alignments(folder))
    write_scp(output, [(a.id, at / "ali.ark", a.offset) for at, a in found if a.id in whole])
    if partial := len(frames) - len(whole):
        log.warning(
            "The lists of alignments lack %s, of which some segments are left out. The egs and "
            "the cuts have the other segments.",
            count(partial, "long recording"),
        )


def _list_examples(frames: Frames, egs: list[Path], output: Path) -> None:
    shards = {utterance: shard for shard in map(EgsShard, egs) for utterance in shard.entries}
    with output.open("wb") as script:
        script.writelines(shards[id].script_lines(id, own) for id, own in frames.items())
    log.info("Listed the examples of %d utterances.", len(frames))

"""The clips of the recogniser's examples, for the page."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpusmill.formats.rejections import RecordError
from corpusmill.report.samples.excerpts import sound_of
from corpusmill.report.samples.listening import Track
from corpusmill.speech.segments.pieces import PieceShard

log = logging.getLogger(__name__)

_MAX_S = 15.0


def example_clips(
    scores: dict[str, Any], pieces: list[Path], audio_roots: dict[str, Path]
) -> Iterator[tuple[tuple[str, str], str]]:
    """By corpus and id, each as a data URI. The page shows those of one split."""
    tested = [one for one in scores.values() if isinstance(one, dict)]
    wanted = {(one["corpus"], one["id"]) for split in tested[-1:] for one in split["examples"]}
    for folder in pieces if wanted else ():
        corpus = folder.parents[2].name
        shard = PieceShard(folder, audio_roots[corpus])
        for piece in (shard.piece(one) for one in shard.places() if (corpus, one.id) in wanted):
            end_s = min(piece.end_s, piece.start_s + _MAX_S)
            try:
                yield (
                    (corpus, piece.id),
                    sound_of(Track.of(piece.source), piece.start_s, end_s).audio,
                )
            except RecordError as error:
                log.warning("The report cannot play %s: %s", piece.id, error)

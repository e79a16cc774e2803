"""The work of splice-feats."""

import logging

from corpusmill.errors import UserError
from corpusmill.formats.kaldi.tables.cursor import shown
from corpusmill.formats.kaldi.tables.htk import read_htk_matrix
from corpusmill.formats.kaldi.tables.matrices import read_features
from corpusmill.formats.kaldi.tables.reader import read_table
from corpusmill.formats.kaldi.tables.specifiers import ReadSpecifier, WriteSpecifier
from corpusmill.formats.kaldi.tables.streams import Streams, describe
from corpusmill.formats.kaldi.tables.writer import TableWriter
from corpusmill.speech.splice.frames import context_for, splice

log = logging.getLogger(__name__)


def splice_feats(
    features: str,
    spliced: str,
    *,
    left_context: int,
    right_context: int,
    model_dim: int,
    stride: int,
    htk_in: bool,
) -> int:
    """Returns the exit status."""
    source, target = ReadSpecifier.parse(features), WriteSpecifier.parse(spliced)
    read = read_htk_matrix if htk_in else read_features
    done = 0
    with Streams([source], [target]) as streams, TableWriter(streams, target) as writer:
        for key, matrix in read_table(streams, source, read):
            if not matrix.size:
                raise UserError(f"{shown(key)} in {describe(source.name)} has no frames to splice.")
            if model_dim:
                left_context = right_context = context_for(matrix.shape[1], model_dim)
            writer.write_matrix(key, splice(matrix, left_context, right_context, stride=stride))
            done += 1
    log.info("Spliced %d utterances.", done)
    return 0

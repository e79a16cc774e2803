"""The work of relabel-egs, get-egs and splice-feats. Each returns Kaldi's exit status."""

import logging
from collections.abc import Iterator, Sequence

from corpusmill.errors import UserError
from corpusmill.kaldi.blocks import read_blocks, write_block
from corpusmill.kaldi.compression import Floats
from corpusmill.kaldi.cursor import shown
from corpusmill.kaldi.cutting import Cutter, LabelledUtterance
from corpusmill.kaldi.htk import read_htk_matrix
from corpusmill.kaldi.labels import frame_count, read_alignment, read_posterior
from corpusmill.kaldi.matrices import read_features
from corpusmill.kaldi.reader import Lookup, Read, read_table, unique
from corpusmill.kaldi.relabelling import Relabeller
from corpusmill.kaldi.specifiers import ReadSpecifier, WriteSpecifier
from corpusmill.kaldi.streams import Streams, describe
from corpusmill.kaldi.writer import TableWriter
from corpusmill.splice.frames import context_for, splice

_NAMED_IN_A_SUMMARY = 5

log = logging.getLogger(__name__)


def relabel_egs(alignments: str, *archives: str) -> int:
    """`archives` is the inputs, then as many outputs."""
    half = len(archives) // 2
    ali, *inputs = map(ReadSpecifier.parse, [alignments, *archives[:half]])
    outputs = list(map(WriteSpecifier.parse, archives[half:]))
    with Streams([ali, *inputs], outputs) as streams:
        relabeller = Relabeller(unique(read_table(streams, ali, read_alignment), ali.name))
        for source, target in zip(inputs, outputs, strict=True):
            log.debug("Relabelling %s.", describe(source.name))
            with TableWriter(streams, target) as writer:
                _relabel_archive(streams, source, writer, relabeller)
    _report(relabeller)
    if relabeller.missing.total() > relabeller.examples / 2:
        log.error("More than half of the examples have no alignment.")
        return 1
    return 0


def get_egs(
    features: str,
    posteriors: str,
    egs: str,
    *,
    left_context: int,
    right_context: int,
    num_frames: int,
    const_feat_dim: int,
    htk_in: bool,
    num_threads: int,
) -> int:
    feats, posts = ReadSpecifier.parse(features), ReadSpecifier.parse(posteriors)
    target = WriteSpecifier.parse(egs)
    done: list[int] = []
    skipped: dict[str, list[str]] = {"no posteriors": [], "posteriors of another length": []}

    def labelled(streams: Streams) -> Iterator[LabelledUtterance]:
        unlabelled, mismatched = skipped.values()
        with Lookup(streams, posts, read_posterior) as lookup:
            for key, matrix in read_table(streams, feats, _feature_reader(htk_in)):
                if (labels := lookup.get(key)) is None:
                    unlabelled.append(shown(key))
                elif (count := frame_count(labels)) != len(matrix):
                    mismatched.append(f"{shown(key)} ({count} for {len(matrix)} frames)")
                else:
                    done.append(count)
                    yield LabelledUtterance(key, matrix, labels)

    cutter = Cutter(left_context, right_context, num_frames, const_feat_dim)
    examples = 0
    with Streams([feats, posts], [target]) as streams, TableWriter(streams, target) as writer:
        for block in cutter.cut(labelled(streams), num_threads):
            write_block(writer, block)
            examples += len(block.keys)
    for reason, keys in skipped.items():
        if keys:
            log.warning("Skipped %d utterances with %s: %s", len(keys), reason, _some(keys))
    errors = sum(map(len, skipped.values()))
    log.info(
        "Finished generating examples, successfully processed %d feature files, wrote %d "
        "examples, with %d egs in total; %d files had errors.",
        *(len(done), examples, sum(done), errors),
    )
    return int(not done or errors > len(done))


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
    source, target = ReadSpecifier.parse(features), WriteSpecifier.parse(spliced)
    done = 0
    with Streams([source], [target]) as streams, TableWriter(streams, target) as writer:
        for key, matrix in read_table(streams, source, _feature_reader(htk_in)):
            if not matrix.size:
                raise UserError(f"{shown(key)} in {describe(source.name)} has no frames to splice.")
            if model_dim:
                left_context = right_context = context_for(matrix.shape[1], model_dim)
            writer.write_matrix(key, splice(matrix, left_context, right_context, stride=stride))
            done += 1
    log.info("Spliced %d utterances.", done)
    return 0


def _feature_reader(htk_in: bool) -> Read[Floats]:
    return read_htk_matrix if htk_in else read_features


def _relabel_archive(
    streams: Streams, source: ReadSpecifier, writer: TableWriter, relabeller: Relabeller
) -> None:
    for block in read_blocks(streams, source):
        try:
            relabelled = relabeller.relabel(block)
        except UserError as error:
            raise UserError(f"Cannot relabel {describe(source.name)}. {error}") from error
        write_block(writer, relabelled)


def _report(relabeller: Relabeller) -> None:
    if missing := relabeller.missing:
        log.warning(
            "%d examples keep their old labels, since %d utterances have no alignment: %s",
            *(missing.total(), len(missing), _some(list(map(shown, missing)))),
        )
    if relabeller.flattened:
        log.warning(
            "Flattened the soft or weighted labels of %d examples to one label of weight 1.",
            relabeller.flattened,
        )
    # Kaldi's words, which scripts search its logs for. Its first two "frames" count examples.
    log.info(
        "Read %d alignments containing a total of %d frames; labelled %d frames out of %d "
        "examples; labels changed for %d of those frames.",
        len(relabeller.utterances),
        len(relabeller.labels),
        relabeller.examples - missing.total(),
        relabeller.examples,
        relabeller.changed_frames,
    )


def _some(items: Sequence[str]) -> str:
    if len(items) <= _NAMED_IN_A_SUMMARY or log.isEnabledFor(logging.DEBUG):
        return ", ".join(items)
    return ", ".join(items[:_NAMED_IN_A_SUMMARY]) + " and more; --verbose=1 lists them all."

"""The work of relabel-egs and get-egs. Each returns Kaldi's exit status."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from corpusmill.errors import UserError
from corpusmill.formats.kaldi.egs.block_reader import read_blocks
from corpusmill.formats.kaldi.egs.blocks import Block, write_block
from corpusmill.formats.kaldi.egs.cutting import Cutter, LabelledUtterance
from corpusmill.formats.kaldi.egs.labels import Labels, frame_count, read_alignment, read_posterior
from corpusmill.formats.kaldi.egs.pieces import open_pieces
from corpusmill.formats.kaldi.egs.relabelling import Relabeller, Tally
from corpusmill.formats.kaldi.tables.compression import Floats
from corpusmill.formats.kaldi.tables.cursor import shown
from corpusmill.formats.kaldi.tables.htk import read_htk_matrix
from corpusmill.formats.kaldi.tables.matrices import read_features
from corpusmill.formats.kaldi.tables.reader import Lookup, read_table, unique
from corpusmill.formats.kaldi.tables.specifiers import ReadSpecifier, WriteSpecifier
from corpusmill.formats.kaldi.tables.streams import Streams, describe
from corpusmill.formats.kaldi.tables.writer import TableWriter
from corpusmill.runtime.forks import deliver_in_order

_NAMED_IN_A_SUMMARY = 5
_PROCESSES = 2  # Recipes run several commands at once, and only one process can write at a time.
_PIECES_WORTH_A_FORK = 4

log = logging.getLogger(__name__)


def relabel_egs(alignments: str, *archives: str) -> int:
    """`archives` is the inputs, then as many outputs."""
    half = len(archives) // 2
    ali, *inputs = map(ReadSpecifier.parse, [alignments, *archives[:half]])
    outputs = list(map(WriteSpecifier.parse, archives[half:]))
    tally = Tally()
    # Outputs that a script names are found late, and could be inputs that only a fork has seen.
    may_fork = all(target.archive is not None for target in outputs)
    with Streams([ali, *inputs], outputs) as streams:
        relabeller = Relabeller(unique(read_table(streams, ali, read_alignment), ali.name))
        for source, target in zip(inputs, outputs, strict=True):
            log.debug("Relabelling %s.", describe(source.name))
            with TableWriter(streams, target) as writer:
                done = 0
                if may_fork and writer.is_bare_archive:
                    done = _relabel_pieces(streams, source, writer, relabeller, tally)
                for block in read_blocks(streams, source, done):
                    write_block(writer, _relabel(source, block, relabeller, tally))
    _report_relabelling(relabeller, tally)
    if tally.missing.total() > tally.examples / 2:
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
    read = read_htk_matrix if htk_in else read_features
    cutter, pairing = Cutter(left_context, right_context, num_frames, const_feat_dim), _Pairing()
    examples = 0
    with (
        Streams([feats, posts], [target]) as streams,
        TableWriter(streams, target) as writer,
        Lookup(streams, posts, read_posterior) as labels,
    ):
        utterances = pairing.pair(read_table(streams, feats, read), labels)
        for block in cutter.cut(utterances, num_threads):
            write_block(writer, block)
            examples += len(block)
    pairing.report(examples)
    return int(not examples or pairing.errors > pairing.utterances)


class _Pairing:
    """Gives features their labels, and keeps the tally of get-egs."""

    def __init__(self) -> None:
        self.utterances = self.frames = self.errors = 0
        self._skipped: dict[str, list[str]] = {}

    def pair(
        self, features: Iterable[tuple[bytes, Floats]], posteriors: Lookup[Labels]
    ) -> Iterator[LabelledUtterance]:
        for key, matrix in features:
            if (labels := posteriors.get(key)) is None:
                self._skip("no posteriors", shown(key))
            elif (count := frame_count(labels)) != len(matrix):
                detail = f"{shown(key)} ({count} for {len(matrix)} frames)"
                self._skip("posteriors of another length", detail)
            else:
                self.utterances += 1
                self.frames += count
                yield LabelledUtterance(key, matrix, labels)

    def report(self, examples: int) -> None:
        for reason, keys in self._skipped.items():
            log.warning("Skipped %d utterances with %s: %s", len(keys), reason, _some(keys))
        log.info(
            "Finished generating examples, successfully processed %d feature files, wrote %d "
            "examples, with %d egs in total; %d files had errors.",
            *(self.utterances, examples, self.frames, self.errors),
        )

    def _skip(self, reason: str, utterance: str) -> None:
        self._skipped.setdefault(reason, []).append(utterance)
        self.errors += 1


def _relabel_pieces(
    streams: Streams,
    source: ReadSpecifier,
    writer: TableWriter,
    relabeller: Relabeller,
    tally: Tally,
) -> int:
    """On several cores, up to the first piece with anything amiss. Returns the bytes passed.

    Each process writes what it has read, since handing over a block costs as much as its work.
    """

    def relabel(number: int) -> tuple[Block, Tally] | None:
        with suppress(UserError):  # Reading on in order meets it again, and says where.
            if pieces and (block := pieces.read(number)):
                return relabeller.relabel(block, own := Tally()), own
        return None

    def write(relabelled: tuple[Block, Tally]) -> Tally:
        block, own = relabelled
        writer.write_through(block.data.data)
        return own

    with open_pieces(streams, source) as pieces:
        if not pieces or len(pieces) < _PIECES_WORTH_A_FORK:
            return 0
        tallies = deliver_in_order(relabel, write, len(pieces), _PROCESSES)
        for own in tallies:
            tally.add(own)
        return pieces.start(len(tallies))


def _relabel(source: ReadSpecifier, block: Block, relabeller: Relabeller, tally: Tally) -> Block:
    try:
        return relabeller.relabel(block, tally)
    except UserError as error:
        raise UserError(f"Cannot relabel {describe(source.name)}. {error}") from error


def _report_relabelling(relabeller: Relabeller, tally: Tally) -> None:
    if missing := tally.missing:
        log.warning(
            "%d examples keep their old labels, since %d utterances have no alignment: %s",
            *(missing.total(), len(missing), _some(list(map(shown, missing)))),
        )
    if tally.flattened:
        log.warning(
            "Flattened the soft or weighted labels of %d examples to one label of weight 1.",
            tally.flattened,
        )
    # Scripts search logs for Kaldi's wording, in which the first two "frames" mean examples.
    log.info(
        "Read %d alignments containing a total of %d frames; labelled %d frames out of %d "
        "examples; labels changed for %d of those frames.",
        len(relabeller.utterances),
        len(relabeller.labels),
        tally.examples - missing.total(),
        tally.examples,
        tally.changed_frames,
    )


def _some(items: Sequence[str]) -> str:
    if len(items) <= _NAMED_IN_A_SUMMARY or log.isEnabledFor(logging.DEBUG):
        return ", ".join(items)
    return ", ".join(items[:_NAMED_IN_A_SUMMARY]) + " and more; --verbose=1 lists them all."

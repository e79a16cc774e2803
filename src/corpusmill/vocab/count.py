"""Reading `parsed` shards, and merging the counts of a corpus's shards."""

import logging
from pathlib import Path

from corpusmill.corpora.text import read_span_lines
from corpusmill.files import read_json, write_json
from corpusmill.formats.analyses import Analyses
from corpusmill.formats.counts import Counts
from corpusmill.formats.parsed import MalformedLine, ParsedReader
from corpusmill.formats.rejections import check_rejected_share, read_rejections, write_rejections
from corpusmill.records import Rejection, TextShard

log = logging.getLogger(__name__)


def read_parsed(shard: TextShard, output: Path) -> None:
    """Write a shard's analyses. A malformed line is rejected, and the rest go on."""
    reader = ParsedReader()
    rejections = list(shard.rejections)
    for span in shard.spans:
        for number, line in read_span_lines(span, shard.encoding):
            if isinstance(line, Rejection):
                rejections.append(line)
                continue
            try:
                reader.add_line(line)
            except MalformedLine as error:
                source = f"{span.path}:{number}"
                rejections.append(Rejection("", source, "malformed_line", str(error)))
        if span.ends_file:
            reader.builder.end_document()
    text = reader.builder.finish()
    text.save(output)
    write_rejections(output / "rejected.tsv", rejections)
    log.info("Read %d sentences; rejected %d.", len(text.sentence_offsets) - 1, len(rejections))


def merge_counts(
    corpus: str,
    shards: list[str],
    max_rejected_share: float,
    analyses: list[Path],
    output: Path,
    rejected_out: Path,
) -> None:
    """Write a corpus's counts and rejections, and list the shards that start inside a document."""
    counts = Counts()
    rejections, continuing = [], []
    document_is_open = False
    for shard, folder in zip(shards, analyses, strict=True):
        counts.add(Counts.load(folder / "counts.json"))
        rejections += read_rejections(folder / "rejected.tsv")
        text = Analyses.load(folder)
        if len(text.words):
            continuing += [shard] if document_is_open else []
            document_is_open = not text.ends_document
    kept = counts.totals["sentences"]
    check_rejected_share(corpus, rejections, kept, max_rejected_share)
    output.mkdir()
    counts.save(output / "counts.json")
    write_json(output / "continuing.json", continuing)
    write_rejections(rejected_out, rejections)
    log.info("Counted %d sentences; %d were rejected.", kept, len(rejections))


def starts_inside_document(counts: Path, shard: str) -> bool:
    """`counts` is the folder that `merge_counts` wrote."""
    return shard in read_json(counts / "continuing.json")

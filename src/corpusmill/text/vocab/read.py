"""Reading one shard of a `parsed` corpus."""

import logging
from pathlib import Path

from corpusmill.corpora.text.reading import open_span
from corpusmill.formats.plain_text import as_text
from corpusmill.formats.rejections import portable, write_rejections
from corpusmill.formats.text.parsed import ParsedReader, blocks_of_lines
from corpusmill.records import Rejection, TextShard

log = logging.getLogger(__name__)


def read_parsed(shard: TextShard, output: Path, corpus_path: Path | None = None) -> None:
    """Write a shard's analyses. A malformed line is rejected, and the rest go on."""
    reader = ParsedReader()
    rejections = list(shard.rejections)
    for span in shard.spans:
        next_line = span.first_line
        with open_span(span) as file:
            for block in blocks_of_lines(as_text(file, shard.encoding, "replace")):
                next_line, problems = reader.add_lines(block, next_line)
                rejections += (
                    Rejection("", f"{span.path}:{line}", "malformed_line", problem)
                    for line, problem in problems.items()
                )
        if span.ends_file:
            reader.end_document()
    text = reader.finish()
    text.save(output)
    write_rejections(output / "rejected.tsv", portable(rejections, corpus_path))
    log.info("Read %d sentences; rejected %d.", text.sentences, len(rejections))

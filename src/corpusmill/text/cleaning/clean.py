"""Writing one shard's sentences. What needs the other shards is left to the sifting."""

import logging
from array import array
from collections.abc import Iterator
from pathlib import Path

from corpusmill.config.text.cleaning import CleanSettings
from corpusmill.corpora.text.reading import read_sentences
from corpusmill.corpora.text.repair import Repairer
from corpusmill.corpora.text.spoken import with_transcripts
from corpusmill.corpora.text.treebank import read_treebank
from corpusmill.formats.rejections import portable, write_rejections
from corpusmill.formats.text.sentences import TEXT, SentenceFile
from corpusmill.formats.text.written import Sentence
from corpusmill.records import Rejection, TextShard
from corpusmill.text.cleaning.junk import is_junk

log = logging.getLogger(__name__)


def clean_text(
    shard: TextShard,
    output: Path,
    settings: CleanSettings | None = None,
    corpus_path: Path | None = None,
    spoken: Path | None = None,
) -> None:
    """Without `settings`, the sentences stay as they are."""
    repairer = Repairer(settings) if settings else None
    offsets, junk, rejections, count = array("I", [0]), array("I"), [], 0
    output.mkdir()
    with (output / TEXT).open("w", encoding="utf-8", newline="\n") as file:
        for record in _records(with_transcripts(shard, spoken), repairer):
            if isinstance(record, Rejection):
                rejections.append(record)
            elif record is None:
                offsets.append(count)
            else:
                if settings and settings.junk and is_junk(record):
                    junk.append(count)
                file.write(record + "\n")
                count += 1
    SentenceFile.finish(output, count, offsets, junk, +repairer.counts if repairer else {})
    write_rejections(output / "rejected.tsv", portable(rejections, corpus_path))
    log.info("Wrote %d sentences, of which %d are junk.", count, len(junk))


def _records(shard: TextShard, repairer: Repairer | None) -> Iterator[str | Rejection | None]:
    """None follows each document."""
    if shard.format != "conllu":
        return (record or None for record in read_sentences(shard, repairer))
    return (
        one if isinstance(one, Rejection) else one.written if isinstance(one, Sentence) else None
        for one in read_treebank(shard)
    )

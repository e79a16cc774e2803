"""Counting a shard's words, and learning an analyzer from the counts."""

import logging
from collections.abc import Iterator
from pathlib import Path

from corpusmill.config.analyzer import LearningSettings
from corpusmill.corpora.text.reading import read_sentences
from corpusmill.corpora.text.sieve import Sieve
from corpusmill.corpora.text.spoken import with_transcripts
from corpusmill.errors import UserError
from corpusmill.records import TextShard
from corpusmill.text.morphology.counts import WordCounts

log = logging.getLogger(__name__)

_MAX_COUNTED_WORDS = 2_000_000


def count_words(
    shard: TextShard, output: Path, sieve: Sieve | None = None, spoken: Path | None = None
) -> None:
    """The shard is sifted alone, so that an edit elsewhere does not make it stale."""
    shard = with_transcripts(shard, spoken)

    def read() -> Iterator[str]:
        # `analyse_text` reads the same lines, and accounts for the rejected ones.
        return (line for line in read_sentences(shard) if isinstance(line, str))

    counts = WordCounts.of(sieve.training_sentences(read) if sieve else filter(None, read()))
    counts.save(output)
    log.info("Counted %d words, %d of them distinct.", counts.words.total(), len(counts.words))


def train_analyzer(counts: list[Path], settings: LearningSettings, seed: int, output: Path) -> None:
    from corpusmill.text.morphology.learning import learn_analyzer  # Counting starts without SciPy.

    merged = WordCounts()
    for path in counts:
        merged.add(WordCounts.load(path), max(_MAX_COUNTED_WORDS, settings.max_words))
    if not merged.words:
        raise UserError(
            "The raw text has no readable words to learn an analyzer from. "
            "Check each text corpus's `path` and `format`, and that text.mlm.held_out leaves some; "
            "`corpusmill check` names bad lines."
        )
    learn_analyzer(merged, settings, seed, output)

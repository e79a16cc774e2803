"""Counting a shard's words, and learning an analyzer from the counts."""

import logging
from pathlib import Path

from corpusmill.config.text.analyzer import LearningSettings
from corpusmill.corpora.text.reading import read_sentences
from corpusmill.corpora.text.spoken import with_transcripts
from corpusmill.errors import UserError
from corpusmill.formats.text.fates import training_sentences
from corpusmill.records import TextShard
from corpusmill.text.morphology.counts import WordCounts

log = logging.getLogger(__name__)

_MAX_COUNTED_WORDS = 2_000_000


def count_words(
    shard: TextShard,
    output: Path,
    spoken: Path | None = None,
    sentences: Path | None = None,
    sifted: Path | None = None,
) -> None:
    if sentences and sifted:
        counts = WordCounts.of(training_sentences(sifted, sentences))
    else:  # `analyse_text` reads the same lines, and accounts for the rejected ones.
        lines = read_sentences(with_transcripts(shard, spoken))
        counts = WordCounts.of(line for line in lines if line and isinstance(line, str))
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

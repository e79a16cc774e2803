"""Deciding every sentence's fate, over all shards and in bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from corpusmill.config.text.cleaning import CleanSettings
from corpusmill.corpora.text.randomness import Keys, is_below, scramble
from corpusmill.formats.arrays import Ints
from corpusmill.formats.text.analyses import Analyses
from corpusmill.formats.text.fates import Fate, Fates, create_fates
from corpusmill.formats.text.letters import Letters
from corpusmill.formats.text.sentences import Block, SentenceFile
from corpusmill.hashing import stable_int
from corpusmill.records import TextShard
from corpusmill.text.cleaning.language import LanguageIdentifier
from corpusmill.text.sifting.account import give_account
from corpusmill.text.sifting.copies import Copies
from corpusmill.text.sifting.groups import GroupFile
from corpusmill.text.sifting.keys import Likeness, parsed_hashes, sentence_keys, tagged
from corpusmill.text.sifting.languages import learn_language, trusted_sentences
from corpusmill.text.sifting.shards import NumberedShard, number_shards
from corpusmill.workflow.planning.jobs import Outcome

Keyed = Iterator[tuple[Keys, Ints]]


@dataclass(frozen=True)
class Sieve:
    deduplicate: bool
    held_out: float
    seed: int
    cleaning: dict[str, CleanSettings] = field(default_factory=dict)
    """By corpus."""

    def drops_boilerplate(self, corpus: str) -> bool:
        return corpus in self.cleaning and self.cleaning[corpus].boilerplate

    def chosen(self, hashes: Keys, block: Block) -> NDArray[np.bool_]:
        """Which sentences are to be held out. A whole document goes one way."""
        draws = scramble(hashes ^ np.uint64(stable_int("held out", self.seed)))
        lengths, of_documents = np.diff(block.offsets), np.add.reduceat(draws, block.offsets[:-1])
        shared = scramble(of_documents).repeat(lengths)
        return is_below(np.where(block.is_whole.repeat(lengths), shared, draws), self.held_out)


def sift_sentences(
    sieve: Sieve,
    corpora: list[str],
    sentences: list[Path],
    parsed: list[Path],
    sifted_out: Path,
    dropped_out: Path,
    language_sample: str | list[TextShard] | None = None,
) -> Outcome:
    """Write the fates. Of copies, the first in the order of `corpora` is kept."""
    shards, total = number_shards(corpora, sentences, parsed)
    offsets = np.array([*(shard.first for shard in shards), total])
    fates = create_fates(sifted_out, [shard.folder for shard in shards], offsets)
    trusted = trusted_sentences(language_sample, shards) if language_sample else []
    with TemporaryDirectory(dir=sifted_out) as scratch:
        groups = GroupFile(_read_corpora(sieve, shards, trusted, fates), Path(scratch))
        _judge_copies(sieve, shards, groups, Copies(fates, Path(scratch)))
    limits = {name: settings.max_dropped_share for name, settings in sieve.cleaning.items()}
    return give_account(shards, fates, limits, sieve.held_out, sifted_out, dropped_out)


def _read_corpora(
    sieve: Sieve, shards: list[NumberedShard], trusted: list[str], fates: Fates
) -> Keyed:
    """Set the fates that need no comparing, and give the keys of the sentences that remain."""
    for corpus, group in groupby(shards, lambda shard: shard.corpus):
        own, settings = list(group), sieve.cleaning.get(corpus)
        language = learn_language(own, trusted) if settings and settings.language else None
        for shard in own:
            if shard.is_parsed:
                yield from _read_parsed(sieve, shard, fates)
            else:
                yield from _read_text(sieve, shard, language, fates)


def _read_text(
    sieve: Sieve, shard: NumberedShard, language: LanguageIdentifier | None, fates: Fates
) -> Keyed:
    fates[shard.first :][SentenceFile(shard.folder).junk] = Fate.JUNK
    near = sieve.deduplicate or sieve.drops_boilerplate(shard.corpus)
    for block, lines in shard.text() if near or language or sieve.held_out else ():
        own, letters = fates[block.span], Letters.of(lines)
        if language:
            own[(own == Fate.TRAIN) & language.is_foreign(letters)] = Fate.OTHER_LANGUAGE
        if sieve.held_out:
            hashes = np.fromiter(map(stable_int, lines), np.uint64)
            own[(own == Fate.TRAIN) & sieve.chosen(hashes, block)] = Fate.HELD_OUT
        keys, owners = sentence_keys(lines, letters, near)
        remains = own[owners] <= Fate.HELD_OUT
        yield keys[remains], block.first + owners[remains]


def _read_parsed(sieve: Sieve, shard: NumberedShard, fates: Fates) -> Keyed:
    hashes = parsed_hashes(Analyses.load(shard.folder))
    for block in shard.blocks():
        numbers = np.arange(block.span.start, block.span.stop)
        own = hashes[numbers - shard.first]
        fates[block.span][sieve.chosen(own, block)] = Fate.HELD_OUT
        yield tagged(own, Likeness.SAME), numbers


def _judge_copies(
    sieve: Sieve, shards: list[NumberedShard], groups: GroupFile, copies: Copies
) -> None:
    def blocks(chosen: Iterable[NumberedShard]) -> Iterator[Block]:
        return (block for shard in chosen for block in shard.blocks())

    for part in groups:
        copies.count(part)
    for block in blocks(shards):
        copies.compare_with_neighbours(block)
    for part in groups:
        copies.find_boilerplate(part)
    for block in blocks(shard for shard in shards if sieve.drops_boilerplate(shard.corpus)):
        copies.drop_boilerplate(block)
    for part in groups:
        copies.find_repeats(part, sieve.deduplicate)
    for block in blocks(shards):
        copies.drop_repeats(block, sieve.deduplicate)

"""From counts to vocabularies: new ones, or frozen ones completed with what they lack."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.config.text.section import VocabSettings
from corpusmill.errors import UserError
from corpusmill.files import write_json
from corpusmill.formats.arrays import Ints
from corpusmill.formats.text.counts import KINDS, Counts
from corpusmill.text.vocab.affix_sets import AffixSets
from corpusmill.text.vocab.reduction import StemReduction
from corpusmill.text.vocab.snapshot import load_snapshot, save_snapshot
from corpusmill.text.vocab.summary import summarise
from corpusmill.text.vocab.tables import find_tables
from corpusmill.text.vocab.vocabularies import Vocabularies
from corpusmill.text.vocab.vocabulary import MORPHEME_SPECIALS, WORD_SPECIALS, Vocabulary
from corpusmill.wording import percent
from corpusmill.workflow.messages.unfrozen import changed_ids, unfrozen
from corpusmill.workflow.planning.jobs import Outcome

log = logging.getLogger(__name__)

_NOTABLE_UNKNOWN_SHARE = 0.2
_NOTABLE_NEW_SHARE = 0.02
_IDF_DECIMALS = 4


def build_vocabularies(
    settings: VocabSettings,
    counts: list[Path],
    output: Path,
    is_kept: bool = False,
    earlier: Path | None = None,
) -> Outcome:
    """Write text/vocab from the merged counts of each corpus. `is_kept` means by `freeze`."""
    corpora = [Counts.load(folder / "counts.json") for folder in counts]
    vocab = _frozen(settings.dir, settings) if settings.dir else _counted(corpora, settings)
    uses = {kind: _tally(getattr(vocab, kind), corpora, kind) for kind in KINDS}
    if vocab.affix_sets.is_empty:
        seen = _affix_sets_seen(vocab.affixes, corpora)
        sets = AffixSets.choose(seen, uses["affixes"], settings.affix_sets.max_size)
        vocab = replace(vocab, affix_sets=sets)
    if vocab.idf is None:
        vocab = replace(vocab, idf=_idf(vocab.stems, corpora))
    totals = {folder.name: corpus.totals for folder, corpus in zip(counts, corpora, strict=True)}
    summary = summarise(vocab, uses, totals, frozen=settings.dir is not None)
    if not is_kept:
        _check_usable(summary, settings)
    elif (unknown := summary["unknown"]["stems"]) > _NOTABLE_NEW_SHARE:
        log.warning(
            "New text fits the frozen vocabularies badly: they lack %s of all stems. To learn them "
            "anew, delete %s.",
            *(percent(unknown), settings.dir and settings.dir.parent),
        )
    vocab.save(output)
    save_snapshot(vocab, output)
    write_json(output / "summary.json", summary)
    log.info(
        "Kept %d of %d stems, which cover %.1f%% of the text.",
        *(len(vocab.reduced_stems), len(vocab.stems), 100 * summary["coverage"]),
    )
    if not earlier or settings.dir:
        return Outcome()
    old = load_snapshot(earlier)
    parts = ("reduced_stems", "stems", "affixes", "tags")
    changes = (changed_ids(getattr(old, part).names, getattr(vocab, part).names) for part in parts)
    changed = next(filter(None, changes), "")
    return unfrozen(f"In text/vocab, {changed}") if changed else Outcome()


def _frozen(folder: Path, settings: VocabSettings) -> Vocabularies:
    sets = settings.affix_sets
    vocab = Vocabularies.read(find_tables(folder, sets.dictionary, sets.map))
    min_counts = settings.min_counts.model_dump(exclude_none=True)
    return vocab.reduce(**min_counts) if min_counts else vocab


def _counted(corpora: Sequence[Counts], settings: VocabSettings) -> Vocabularies:
    parts: dict[str, Any] = {kind: _new_vocabulary(corpora, kind) for kind in KINDS}
    reduction = StemReduction(parts["stems"])
    min_counts = reduction.min_counts_for(settings.coverage)
    min_counts |= settings.min_counts.model_dump(exclude_none=True)
    return Vocabularies(**parts, kept_stems=reduction.kept(min_counts), min_counts=min_counts)


def _new_vocabulary(corpora: Sequence[Counts], kind: str) -> Vocabulary:
    """Names are numbered by frequency. Parsed text has only ids, and keeps them."""
    specials = WORD_SPECIALS if kind in ("tags", "stems") else MORPHEME_SPECIALS
    seen: Counter[str] = Counter()
    for corpus in corpora:
        seen.update(getattr(corpus, kind))
    if corpora[0].numbered:
        highest = max((int(name or 0) for name in seen), default=0)
        names = [f"?:{id_}" for id_ in range(len(specials) + 1, highest + 1)]
    else:
        names = sorted(seen.keys() - set(WORD_SPECIALS), key=lambda name: (-seen[name], name))
    vocabulary = Vocabulary.of({name: id_ for id_, name in enumerate([*specials, *names], 1)}, {})
    return replace(vocabulary, counts=_tally(vocabulary, corpora, kind))


def _tally(vocabulary: Vocabulary, corpora: Sequence[Counts], counter: str) -> Ints:
    """One of the corpora's counters, by id."""
    total = np.zeros(len(vocabulary.names), np.int64)
    for corpus in corpora:
        seen = getattr(corpus, counter)
        ids = vocabulary.encode(seen, corpus.numbered)
        np.add.at(total, ids, np.fromiter(seen.values(), np.int64))
    return total


def _affix_sets_seen(affixes: Vocabulary, corpora: Sequence[Counts]) -> Counter[tuple[int, ...]]:
    seen: Counter[tuple[int, ...]] = Counter()
    for corpus in corpora:
        encoded = affixes.encode(corpus.affixes, corpus.numbered).tolist()
        ids = dict(zip(corpus.affixes, encoded, strict=True))
        for names, count in corpus.affix_sets.items():
            seen[tuple(ids[name] for name in names.split("\t") if name)] += count
    return seen


def _idf(stems: Vocabulary, corpora: Sequence[Counts]) -> NDArray[np.float64]:
    """Smoothed, so that a stem in every document has 1 and an unseen one has a finite value."""
    documents = sum(c.totals.get("training_documents", c.totals["documents"]) for c in corpora)
    holding = np.minimum(_tally(stems, corpora, "stem_documents"), documents)
    return np.round(np.log((1 + documents) / (1 + holding)) + 1, _IDF_DECIMALS)


def _check_usable(summary: dict[str, Any], settings: VocabSettings) -> None:
    unknown = summary["unknown"]
    mismatch = f"Check that the vocabularies in {settings.dir} belong to this text."
    remedy = mismatch if unknown["stems"] > 0.5 else "Lower text.vocab.min_counts."
    if not summary["coverage"]:
        raise UserError(f"Every stem would become <UNK>. {remedy}")
    worst = max(unknown, key=unknown.get)
    if settings.dir and unknown[worst] > _NOTABLE_UNKNOWN_SHARE:
        log.warning("%.0f%% of the %s are unknown. %s", 100 * unknown[worst], worst, mismatch)
    elif summary["coverage"] < min(settings.coverage, 1 - _NOTABLE_UNKNOWN_SHARE):
        log.warning("%.0f%% of the stems become <UNK>. %s", 100 - 100 * summary["coverage"], remedy)

"""Counting and listing what the sifting drops, and stopping if that is too much."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np

from corpusmill.errors import UserError
from corpusmill.files import write_json
from corpusmill.formats.spreadsheets import write_table
from corpusmill.formats.text.fates import UNCLEAN, Dropped, Fate, Fates, SiftedCorpus
from corpusmill.formats.text.sentences import SentenceFile
from corpusmill.text.sifting.shards import NumberedShard
from corpusmill.wording import count, percent
from corpusmill.workflow.planning.jobs import Outcome

_REASONS = [fate.name.lower() for fate in Fate]
_EXAMPLES = 12
_EXAMPLE_CHARACTERS = 200


def give_account(
    shards: list[NumberedShard],
    fates: Fates,
    limits: dict[str, float],
    held_out: float,
    sifted: Path,
    listing: Path,
) -> Outcome:
    """`limits` has the `max_dropped_share` of each corpus that is cleaned."""
    corpora = {shard.corpus: SiftedCorpus() for shard in shards}
    totals = np.zeros(len(Fate), np.int64)
    rows = (row for shard in shards for row in _tally(shard, fates, corpora[shard.corpus], totals))
    write_table(listing, ("corpus", "reason", "sentence"), rows)
    write_json(sifted / "summary.json", {name: asdict(one) for name, one in corpora.items()})
    for name, limit in limits.items():
        _check_cleaning(name, corpora[name], limit)
    _check_parts(int(totals[Fate.TRAIN]), int(totals[Fate.HELD_OUT]), held_out)
    return Outcome("\n".join(_describe(name, corpora[name]) for name in limits))


def _tally(
    shard: NumberedShard, fates: Fates, corpus: SiftedCorpus, totals: np.ndarray
) -> Iterator[tuple[str, str, str]]:
    """Add a shard to `corpus` and `totals`, and give a row for each sentence that it drops."""
    name = shard.corpus
    if not shard.is_parsed:
        corpus.repairs = dict(Counter(corpus.repairs) + Counter(SentenceFile(shard.folder).repairs))
    for block, lines in shard.text():
        own = fates[block.span]
        totals += np.bincount(own, minlength=len(Fate))
        corpus.sentences += len(lines)
        corpus.characters += sum(map(len, lines))
        for place in np.flatnonzero(own > Fate.HELD_OUT).tolist():
            reason, line = _REASONS[own[place]], lines[place]
            _note(corpus.dropped.setdefault(reason, Dropped()), line)
            if line:
                yield name, reason, line


def _note(dropped: Dropped, line: str) -> None:
    dropped.sentences += 1
    dropped.characters += len(line)
    example = line[:_EXAMPLE_CHARACTERS]
    if example and len(dropped.examples) < _EXAMPLES and example not in dropped.examples:
        dropped.examples.append(example)


def _describe(name: str, corpus: SiftedCorpus) -> str:
    repairs = ", ".join(f"{fault} in {count(n, 'text')}" for fault, n in corpus.repairs.items())
    dropped = ", ".join(f"{one.sentences:,} {why}" for why, one in sorted(corpus.dropped.items()))
    return (
        f"Cleaned {name}: {count(corpus.sentences, 'sentence')}; repaired {repairs or 'nothing'}; "
        f"dropped {f'{dropped} (see text/dropped.tsv)' if dropped else 'nothing'}"
    )


def _check_cleaning(name: str, corpus: SiftedCorpus, limit: float) -> None:
    if not corpus.sentences and corpus.repairs:
        raise UserError(f"Cleaning leaves nothing of text corpus {name!r}: it is all markup.")
    found = {why: one for why, one in corpus.dropped.items() if Fate[why.upper()] in UNCLEAN}
    share = sum(one.characters for one in found.values()) / max(1, corpus.characters)
    if share > limit or share == 1:
        reasons = "".join(
            f"\n  {count(one.sentences, 'sentence')} as {why}, such as: {one.examples[0]}"
            for why, one in sorted(found.items(), key=lambda pair: -pair[1].characters)
        )
        raise UserError(
            f"Cleaning would drop {percent(share)} of text corpus {name!r}:{reasons}\n"
            f"If that is right, raise text.clean.max_dropped_share ({limit:g}). If not, turn the "
            "step off under text.clean, or check its `language_sample`."
        )


def _check_parts(train: int, held_out: int, share: float) -> None:
    if not train + held_out:
        return  # Later stages say why a corpus has no text.
    cause = f"text.mlm.held_out is {share:g}, and of {count(train + held_out, 'sentence')}"
    if not train:
        raise UserError(f"{cause} that leaves none to train on. Lower it, or add text.")
    if share and not held_out:
        raise UserError(f"{cause} that holds out none. Raise it, add text, or set it to 0.")

"""Decision-tree state tying, for letters whose sound depends on their context, as in "th"."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from corpusmill.speech.align.hmm.acoustics.inventory import STATES, Context, Inventory, Question
from corpusmill.speech.align.hmm.acoustics.phonetics import is_vowel
from corpusmill.speech.align.hmm.arrays import Reals

_FIELDS = Context._fields[1:]
_MIN_FRAMES = 80
_PRIOR_FRAMES = 10.0
_AMPLE_FRAMES = 50_000  # More speech makes the same pdfs better, rather than the model slower.


def grow_trees(
    sums: dict[Context, Reals], sounds: Sequence[str], size: int
) -> tuple[Inventory, list[Reals]]:
    """Split each sound's contexts for as long as that pays for the parameters it adds.

    `sums` holds, for each state of each context, the sum of `gmm.powers`, which is `size` long.
    Those of each allophone are returned beside the inventory.
    """
    by_sound = defaultdict(list)
    for context in sorted(sums):
        by_sound[context.sound].append(context)
    allophones: list[str] = []
    leaves: list[Reals] = []
    blank = np.zeros((STATES, size))

    worth = _AMPLE_FRAMES / max(_AMPLE_FRAMES, sum(table[:, 0].sum() for table in sums.values()))

    def grow(sound: str, members: list[Context]) -> Question | int:
        table = np.array([blank, *(sums[context] for context in members)])
        if best := _best_question(members, worth * table[1:]):
            field, values = best
            yes = [c for c in members if getattr(c, field) in values]
            no = [c for c in members if getattr(c, field) not in values]
            return Question(field, values, grow(sound, yes), grow(sound, no))
        allophones.append(sound)
        leaves.append(table.sum(axis=0))
        return len(leaves) - 1

    trees = {sound: grow(sound, by_sound[sound]) for sound in sounds}
    return Inventory(trees, allophones), leaves


def _best_question(members: list[Context], table: Reals) -> tuple[str, tuple[str, ...]] | None:
    if len(members) < 2:
        return None
    questions, answers = [], []
    for field in _FIELDS:
        column = np.array([getattr(context, field) for context in members])
        values = np.unique(column)
        matches, vowels = column == values[:, None], np.array([*map(is_vowel, values.tolist())])
        classes = [(value,) for value in values.tolist()] + [tuple(values[vowels].tolist())]
        questions += [(field, group) for group in classes]
        answers += [*matches, matches[vowels].any(axis=0)]
    whole = table.sum(axis=0)
    yes = np.tensordot(np.array(answers, float), table, axes=1)
    no = whole - yes
    gains = _log_likelihood(yes, whole) + _log_likelihood(no, whole) - _log_likelihood(whole, whole)
    gains[np.minimum(yes[..., 0].sum(axis=1), no[..., 0].sum(axis=1)) < _MIN_FRAMES] = 0
    # The Bayesian information criterion.
    price = whole.size / 2 * np.log(whole[:, 0].sum())
    return questions[gains.argmax()] if gains.max() > price else None


def _log_likelihood(sums: Reals, parent: Reals) -> Reals:
    """Under one Gaussian for each state, up to a constant."""
    smoothed = sums + _PRIOR_FRAMES * (parent + 1e-9) / (parent[:, :1] + 1e-9)
    mean, square = np.split(smoothed[..., 1:] / smoothed[..., :1], 2, axis=-1)
    log_variance = np.log(np.maximum(square - mean**2, 1e-4)).sum(axis=-1)
    return -0.5 * (sums[..., 0] * log_variance).sum(axis=-1)

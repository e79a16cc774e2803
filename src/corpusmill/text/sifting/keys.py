"""Hashes that sentences share if they are alike. Case, spaces and punctuation never count."""

from enum import IntEnum

import numpy as np

from corpusmill.corpora.text.randomness import GOLDEN_GAMMA, Keys, nth, scramble
from corpusmill.formats.arrays import Ints, offsets_of, ranges
from corpusmill.formats.text.analyses import BLOCK_WORDS, Analyses
from corpusmill.formats.text.letters import DIGIT, SPACE, Letters
from corpusmill.hashing import stable_int
from corpusmill.runtime.compiled import kernel


class Likeness(IntEnum):
    """What a shared key means. It is the key's lowest two bits."""

    SAME = 0
    NEAR = 1
    """But for one word, or one letter of a short sentence, or a small part of a long one."""
    TEMPLATE = 2
    """But for their numbers."""


_MIN_WORDS = 6  # Among fewer, one word makes another sentence.
_MIN_LETTERS = 20
_LONG_LETTERS = 60
# MinHash (Broder, 1997). Sharing 80% of their 5-grams, two sentences share a band 95% of the time;
# sharing 50%, 6% of the time.
_GRAM, _BANDS, _ROWS = 5, 16, 8
_MULTIPLIERS = nth(np.zeros(1, np.uint64), np.arange(_BANDS * _ROWS)).astype(np.uint32) | 1


def sentence_keys(sentences: list[str], text: Letters, near: bool) -> tuple[Keys, Ints]:
    """The keys, and the sentence that each belongs to."""
    room = len(text.codes) + (_BANDS + 3) * len(sentences)
    keys, kinds, owners = np.empty(room, np.uint64), np.empty(room, np.uint64), np.empty(room, int)
    count = _find_keys(text.codes, text.offsets, near, keys, kinds, owners)
    marks = np.flatnonzero(np.diff(text.offsets) == 0)  # Without letters, the marks are compared.
    keys[np.searchsorted(owners[:count], marks)] = [stable_int(sentences[n]) for n in marks]
    return tagged(keys[:count], kinds[:count]), owners[:count]


def tagged(hashes: Keys, likeness: Keys | Likeness) -> Keys:
    return np.asarray(scramble(hashes) << 2 | np.uint64(likeness), np.uint64)


def likeness_of(keys: Keys) -> Keys:
    return keys & np.uint64(3)


def parsed_hashes(text: Analyses) -> Keys:
    """Parsed text has no spelling, so a sentence is its ids. Its scores do not count."""

    def hashes(kind: str) -> Keys:
        names = [stable_int(kind, name) for name in text.names[kind]]
        return np.array(names, np.uint64)[getattr(text, kind)]

    types = hashes("tags") + _of_rows(hashes("stems"), text.stem_lengths)
    types += _of_rows(hashes("affixes"), text.affix_lengths)
    blocks = np.array_split(np.arange(text.sentences), 1 + len(text.words) // BLOCK_WORDS)
    starts, lengths = text.sentence_offsets, np.diff(text.sentence_offsets)
    return np.concatenate(
        [_of_rows(types[text.words[ranges(starts[b], lengths[b])]], lengths[b]) for b in blocks]
    )


def _of_rows(hashes: Keys, lengths: Ints) -> Keys:
    """A hash of each row that depends on its order."""
    terms = nth(hashes, ranges(np.zeros(len(lengths), np.int64), lengths))
    return np.diff(np.cumsum(np.append(np.uint64(0), terms))[offsets_of(lengths)])


@kernel
def _find_keys(
    codes: Ints, offsets: Ints, near: bool, keys: Keys, kinds: Keys, owners: Ints
) -> int:
    prefixes, powers = np.zeros(len(codes) + 1, np.uint64), np.ones(len(codes) + _GRAM, np.uint64)
    for place in range(1, len(powers)):
        powers[place] = powers[place - 1] * GOLDEN_GAMMA
    word_ends, count = np.zeros(len(codes) + 1, np.int64), 0
    for number in range(len(offsets) - 1):
        first, letters, words, template = count, 0, 0, np.uint64(0)
        for code in codes[offsets[number] : offsets[number + 1]]:
            if code == SPACE:
                words += 1
                word_ends[words] = letters
                continue
            prefixes[letters + 1] = prefixes[letters] * GOLDEN_GAMMA + np.uint64(code)
            letters += 1
            if code < DIGIT:
                template = template * GOLDEN_GAMMA + np.uint64(code)
        keys[count], kinds[count] = prefixes[letters], Likeness.SAME.value
        count += 1
        if near and template:
            keys[count], kinds[count] = template, Likeness.TEMPLATE.value
            own = prefixes[: letters + 1]
            count += 1 + _near_keys(own, word_ends[: words + 1], powers, keys[count + 1 :])
            kinds[first + 2 : count] = Likeness.NEAR.value
        owners[first:count] = number
    return count


@kernel
def _near_keys(prefixes: Keys, word_ends: Ints, powers: Keys, keys: Keys) -> int:
    """The hash of the whole, of the whole without each word or letter, and of each band."""
    letters, count = len(prefixes) - 1, 1
    if letters < _MIN_LETTERS:
        return 0
    keys[0] = prefixes[letters]
    cuts = word_ends if len(word_ends) > _MIN_WORDS else np.arange(letters + 1)
    for part in range(len(cuts) - 1):
        start, end = cuts[part], cuts[part + 1]
        if letters - (end - start) >= max(_MIN_LETTERS, letters // 2):
            keys[count] = keys[0] + (prefixes[start] - prefixes[end]) * powers[letters - end]
            count += 1
    if letters >= _LONG_LETTERS:
        _band_keys(prefixes, powers[_GRAM], keys[count:])
        count += _BANDS
    return count


@kernel
def _band_keys(prefixes: Keys, power: np.uint64, keys: Keys) -> None:
    least = np.full(_BANDS * _ROWS, 2**32 - 1, np.uint32)
    for end in range(_GRAM, len(prefixes)):
        gram = (prefixes[end] - prefixes[end - _GRAM] * power) * GOLDEN_GAMMA
        mixed = np.uint32(gram >> np.uint64(32))
        for row in range(len(least)):
            least[row] = min(least[row], np.uint32(mixed * _MULTIPLIERS[row]))
    for band in range(_BANDS):
        keys[band] = band
        for value in least[band * _ROWS : (band + 1) * _ROWS]:
            keys[band] = keys[band] * GOLDEN_GAMMA + np.uint64(value)

"""An invented language whose true morphemes and word classes are known."""

import random

NOUN_PREFIXES = ("umu", "aba", "iki")
VERB_SUFFIXES = ("lar", "din", "meko", "sut")


def stems(count, seed):
    rng = random.Random(seed)
    syllables = [c + v for c in "bdfghjklmnprstvz" for v in "aeiou"]
    return ["".join(rng.choices(syllables, k=2)) + rng.choice("bfgjpvz") for _ in range(count)]


NOUNS = [(prefix, stem) for stem in stems(80, 1) for prefix in NOUN_PREFIXES]
VERBS = [(stem, suffix) for stem in stems(80, 2) for suffix in VERB_SUFFIXES]
MORPHEMES = {"".join(word): list(word) for word in NOUNS + VERBS}


def sentences(count, seed=0):
    rng = random.Random(seed)
    return [
        f"Na {''.join(rng.choice(NOUNS))} to {''.join(rng.choice(VERBS))} ." for _ in range(count)
    ]

"""A shard's analyses, in the parts that the sifting gave it."""

from pathlib import Path

import numpy as np

from corpusmill.formats.text.analyses import Analyses
from corpusmill.formats.text.fates import Fate, Fates, read_fates
from corpusmill.formats.text.written import unanalysed


class Parts:
    """Without `sifted`, the whole shard is for training."""

    def __init__(self, analyses: Path, sifted: Path | None) -> None:
        self.whole = Analyses.load(analyses)
        self.fates: Fates = np.full(self.whole.sentences, Fate.TRAIN, np.uint8)
        if sifted:
            self.fates = np.delete(read_fates(sifted, analyses), unanalysed(analyses))

    def of(self, *fates: Fate) -> Analyses:
        return self.whole.select(np.isin(self.fates, fates))

    def count(self, *fates: Fate) -> int:
        return int(np.isin(self.fates, fates).sum())

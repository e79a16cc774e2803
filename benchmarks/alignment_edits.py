"""What a person's corrections teach the aligner, and what a few wrong words do to a score."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.alignment_corpora import GRIKO, TIMIT, read_labels, recordings, transcript
from benchmarks.alignment_runs import align, is_set_aside, mean_errors
from benchmarks.support import figure
from corpusmill.config.speech.segments import SegmentSettings
from corpusmill.records import Correction, Transcript
from corpusmill.speech.segments.parts import parts_of

_CORRECTED = 30
_WRONG_SHARE = 3 / 17
_FILTER = 0.8


def corrections(uncorrected_aligner: Path) -> None:
    """The labels of some utterances stand for corrections, and the others measure the effect."""
    files, labels = recordings(GRIKO), read_labels(GRIKO)
    chosen = [name for name in sorted(labels, key=int) if not is_set_aside(name)][:_CORRECTED]

    def corrected(given: Transcript) -> Transcript:
        if given.id not in chosen:
            return given
        spans = np.maximum.accumulate(labels[given.id].ravel()).reshape(-1, 2).tolist()
        return replace(given, corrections=tuple(Correction(n, *s) for n, s in enumerate(spans)))

    others = {name: spans for name, spans in labels.items() if name not in chosen}
    before, after = align(files, uncorrected_aligner), align(files, edit=corrected)
    figure(f"griko: the others, before {_CORRECTED} are corrected", mean_errors(before, others))
    figure("  after", mean_errors(after, others))


def wrong_words(aligner: Path) -> None:
    """Three words in 17, anywhere in each sentence, become other words of the corpus."""
    files, random = recordings(TIMIT), np.random.default_rng(0)
    vocabulary = [word for audio in files for word in transcript(audio).split()]

    def spoiled(given: Transcript) -> Transcript:
        words = given.text.split()
        for place in random.permutation(len(words))[: max(1, round(_WRONG_SHARE * len(words)))]:
            words[place] = random.choice([word for word in vocabulary if word != words[place]])
        return replace(given, text=" ".join(words))

    for label, found in [
        ("right transcripts", align(files, aligner)),
        ("with 3 words in 17 wrong", align(files, aligner, edit=spoiled)),
    ]:
        whole = (next(parts_of(one, 0, SegmentSettings())) for one in found.values())
        scores = np.array([part.score for part in whole])
        share = f"{(scores < _FILTER).mean():.0%} under {_FILTER}"
        figure(f"timit-sample: {label}", f"median score {np.median(scores):.2f}; {share}")

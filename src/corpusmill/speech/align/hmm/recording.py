"""An utterance with all that training and alignment need to know about it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from corpusmill.formats.alignments import Seed, read_seeds
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.normalize import written_words
from corpusmill.records import Rejection, Transcript
from corpusmill.speech.align.hmm.decode import full_evidence
from corpusmill.speech.align.hmm.follow import Evidence, Track, follow
from corpusmill.speech.align.hmm.frontend import (
    LONG_FRAMES,
    Floats,
    Heard,
    NormalizedShard,
    with_deltas,
)
from corpusmill.speech.align.hmm.graph import Anchors, Words, min_frames
from corpusmill.speech.align.hmm.lexicon import Lexicon
from corpusmill.speech.align.hmm.model import Acoustics
from corpusmill.speech.align.hmm.search import Ints
from corpusmill.speech.align.hmm.spelling import spell
from corpusmill.speech.align.hmm.stretches import Stretch, cut_stretches

Scorer = Callable[[Floats, int, int], Floats]
"""From an utterance's normalised filterbanks, each pdf's log-likelihood in a range of frames."""

_MAX_SEEDED_WORD_FRAMES = 200  # Where only starts are known, the rest is taken for a pause.


@dataclass(frozen=True)
class Recording:
    id: str
    duration_s: float
    heard: Heard
    written: list[str]
    words: Words
    seed: Seed | None

    @property
    def frames(self) -> int:
        return len(self.heard.speech)

    @property
    def is_long(self) -> bool:
        return self.frames > LONG_FRAMES

    @property
    def whole(self) -> Stretch:
        return Stretch(0, self.frames, 0, len(self.words))

    @cached_property
    def features(self) -> Floats:
        return with_deltas(self.heard.cepstra)

    @cached_property
    def rejection(self) -> Rejection | None:
        if not self.words:
            return Rejection(self.id, "", "empty_transcript", "the transcript has no words")
        if (needed := min_frames(self.words)) <= self.frames:
            return None
        detail = (
            f"its {len(self.words)} words need at least {needed * FRAME_SHIFT_S:.2f} s, "
            f"and the audio lasts {self.duration_s:.2f} s"
        )
        return Rejection(self.id, "", "transcript_too_long", detail)

    def evidence(self, acoustics: Acoustics, scorer: Scorer | None = None) -> Evidence:
        def between(start: int, end: int) -> Floats:
            if scorer:
                log_likelihoods = scorer(self.heard.fbank, start, end)
            else:
                log_likelihoods = acoustics.mixtures.log_likelihoods(self.features[start:end])
            return full_evidence(log_likelihoods, self.heard.speech[start:end])

        return between

    def stretches(self, acoustics: Acoustics | None = None) -> list[Stretch]:
        """A long recording is cut where its seed says or, without one, where `acoustics` hears."""
        if not self.is_long:
            return [self.whole]
        if self.seed:
            spans = self._seed_spans.copy()
            if not self.seed.has_ends:
                spans[:, 1] = np.minimum(spans[:, 1], spans[:, 0] + _MAX_SEEDED_WORD_FRAMES)
            return cut_stretches(
                Track(spans, np.ones(len(spans), bool), np.zeros(self.frames, bool))
            )
        assert acoustics
        return cut_stretches(
            follow(acoustics, self.words, self.evidence(acoustics), self.heard.speech)
        )

    def fits(self, stretch: Stretch) -> bool:
        return (
            stretch.found and min_frames(self.words[stretch.words]) <= stretch.end - stretch.start
        )

    def anchors(self, stretch: Stretch) -> Anchors | None:
        if not self.seed:
            return None
        spans = self._seed_spans[stretch.words] - stretch.start
        return Anchors.at(spans, stretch.end - stretch.start, self.seed.has_ends)

    @cached_property
    def _seed_spans(self) -> Ints:
        assert self.seed
        times_s = np.array([(word.start_s, word.end_s) for word in self.seed.words]).ravel()
        edges = np.rint(times_s / FRAME_SHIFT_S).astype(np.int64).clip(0, self.frames)
        return np.maximum.accumulate(edges).reshape(-1, 2)


def read_recordings(
    shard: NormalizedShard, transcripts: Sequence[Transcript], seeds: Path | None, lexicon: Lexicon
) -> Iterator[Recording]:
    """Those that have features and, if there are seeds, a seed."""
    seeded = {seed.id: seed for seed in read_seeds(seeds)} if seeds else {}
    for transcript in transcripts:
        if transcript.id in shard and (not seeds or transcript.id in seeded):
            written = written_words(transcript.text)
            yield Recording(
                transcript.id,
                shard.stored.entries[transcript.id].duration_s,
                shard.hear(transcript.id),
                written,
                [spell(word, lexicon) for word in written],
                seeded.get(transcript.id),
            )

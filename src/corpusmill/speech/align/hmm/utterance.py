"""An utterance with all that training and alignment need to know about it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from corpusmill.formats.alignments import Seed, read_seeds
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.hashing import stable_int
from corpusmill.records import Heard, Rejection, Transcript
from corpusmill.runtime.parallel import lazy
from corpusmill.speech.align.hmm.acoustics.model import AcousticModel
from corpusmill.speech.align.hmm.arrays import Flags, Floats, Ints
from corpusmill.speech.align.hmm.decoding.graph import Anchors, Words, min_frames
from corpusmill.speech.align.hmm.decoding.islands import CoarseAlignment, Evidence, locate
from corpusmill.speech.align.hmm.decoding.pins import Pins
from corpusmill.speech.align.hmm.decoding.readings import (
    choose_readings,
    choose_version,
    find_version,
)
from corpusmill.speech.align.hmm.decoding.stretches import Stretch, cut_stretches, keep_to_heard
from corpusmill.speech.align.hmm.features.front_end import AudioFeatures, FrontEnd
from corpusmill.speech.align.hmm.features.normalization import LONG_FRAMES, NormalizedShard
from corpusmill.speech.align.hmm.spelling.script import Script, Term
from corpusmill.speech.align.hmm.spelling.speller import Speller, is_sounded
from corpusmill.speech.align.hmm.spelling.transcript import read_script
from corpusmill.speech.align.hmm.timings.confidence import FOLDS

Scorer = Callable[[Floats, int, int], Floats]
"""From an utterance's normalised filterbanks, each pdf's log-likelihood in a range of frames."""

_MAX_SEEDED_WORD_FRAMES = 200  # Where only starts are known, the rest is taken for a pause.
_FOLD_FRAMES = 6000
_MAX_STRETCH_FRAMES = 3 * LONG_FRAMES  # Only a single word is longer, and too big to search.


@dataclass(frozen=True)
class PreparedUtterance:
    id: str
    duration_s: float
    audio: AudioFeatures
    script: Script
    seed: Seed | None = None
    pins: Pins | None = None
    heard: Heard = ()

    @property
    def frames(self) -> int:
        return len(self.audio)

    @property
    def is_long(self) -> bool:
        return self.frames > LONG_FRAMES

    @property
    def whole(self) -> Stretch:
        return Stretch(0, self.frames, 0, len(self.words))

    @lazy
    def words(self) -> Words:
        """Each word's variants. Words that may be notes or labels are taken as unspoken."""
        return self.script.without_doubts().words

    def fold(self, stretch: Stretch) -> int:
        """Chosen by the text, so that a sentence is held out for all of its speakers at once."""
        return (self._text_hash + (stretch.start + stretch.end) // 2 // _FOLD_FRAMES) % FOLDS

    @lazy
    def _text_hash(self) -> int:
        return stable_int("fold", " ".join(term.written for term in self.script.terms))

    @lazy
    def rejection(self) -> Rejection | None:
        if not self.words:
            return Rejection(self.id, "", "empty_transcript", "the transcript has no words")
        needed = min_frames(self.words)
        # A long recording may hold only a part of its transcript.
        if (len(self.words) if self.is_long else needed) <= self.frames:
            return None
        detail = (
            f"its {len(self.words)} words need at least {needed * FRAME_SHIFT_S:.2f} s, "
            f"and the audio lasts {self.duration_s:.2f} s"
        )
        return Rejection(self.id, "", "transcript_too_long", detail)

    def without_translation(self, model: AcousticModel) -> "PreparedUtterance":
        """With the lines of its subtitles set aside that only translate what is spoken."""
        if not self.script.translations:
            return self
        evidence = self._evidence(model)
        if self.is_long:
            script = find_version(model, self.script, evidence, self.voiced(model))
        else:
            script = choose_version(model, self.script, evidence(self.whole.frames))
        return replace(self, script=script)

    def terms_heard(self, model: AcousticModel, stretch: Stretch) -> list[Term]:
        """A stretch's terms, in the readings that fit its audio best."""
        script = self.script.part(stretch.words)
        if any(len(choice.readings) > 1 for choice in script.choices):
            script = choose_readings(model, script, self._evidence(model)(stretch.frames))
        return script.terms

    def voiced(self, model: AcousticModel) -> Flags:
        return self.audio.voiced if model.starter_weight else self.audio.normalized.speech

    def _evidence(self, model: AcousticModel) -> Evidence:
        return lambda rows: model.score(self.audio.frames(rows))

    def stretches(self, model: AcousticModel) -> list[Stretch]:
        """A long recording is cut where its seed says or, without one, by a coarse search."""
        if not self.is_long:
            return [self.whole]
        coarse = self._coarse_from_seed() if self.seed else self._coarse_from_search(model)
        keep_to_heard(coarse, self.heard, [len(term.written) for term in self.script.terms])
        if self.pins:
            coarse.spans[:] = self.pins.spans(coarse.spans).clip(0, self.frames)
            coarse.found[~np.isnan(self.pins.edges_s).all(axis=1)] = True
        sounded = np.array([is_sounded(term.variants) for term in self.script.terms])
        return cut_stretches(coarse, sounded, self.script.turns())

    def _coarse_from_seed(self) -> CoarseAlignment:
        assert self.seed
        spans = self._seed_spans.copy()
        if not self.seed.has_ends:
            spans[:, 1] = np.minimum(spans[:, 1], spans[:, 0] + _MAX_SEEDED_WORD_FRAMES)
        return CoarseAlignment(spans, np.ones(len(spans), bool), np.zeros(self.frames, bool))

    def _coarse_from_search(self, model: AcousticModel) -> CoarseAlignment:
        optional = np.array([not is_sounded(variants) for variants in self.words])
        heard = self._evidence(model), self.voiced(model)
        return locate(model.inventory, self.script.words, optional, *heard)

    def fits(self, stretch: Stretch) -> bool:
        needed = min_frames(self.words[stretch.words])
        return stretch.found and needed <= stretch.end - stretch.start <= _MAX_STRETCH_FRAMES

    def slack(self, of_seeds: int) -> int:
        """How many frames a path may stray from the anchors. From corrections it may not."""
        return of_seeds if self.seed else 0

    def anchors(self, stretch: Stretch, words: Words) -> Anchors | None:
        if not self.seed:
            return self.pins.anchors(stretch, words) if self.pins else None
        spans = self._seed_spans[stretch.words] - stretch.start
        # Words that take no time leave theirs to the pause after them.
        spans[[not is_sounded(variants) for variants in words]] = 0
        return Anchors.at(spans, stretch.end - stretch.start, self.seed.has_ends)

    @lazy
    def _seed_spans(self) -> Ints:
        assert self.seed
        times_s = np.array([(word.start_s, word.end_s) for word in self.seed.words]).ravel()
        edges = np.rint(times_s / FRAME_SHIFT_S).astype(np.int64).clip(0, self.frames)
        spans = np.maximum.accumulate(edges).reshape(-1, 2)
        return self.pins.spans(spans).clip(0, self.frames) if self.pins else spans


def prepare_utterances(
    shard: NormalizedShard,
    transcripts: Sequence[Transcript],
    seeds: Path | None,
    front_end: FrontEnd,
    speller: Speller,
) -> Iterator[PreparedUtterance]:
    """The utterances that have text, features and, if there are seeds, a seed."""
    seeded = {seed.id: seed for seed in read_seeds(seeds)} if seeds else {}
    for transcript in transcripts:
        name = transcript.id
        if transcript.text and name in shard and (not seeds or name in seeded):
            encoding = shard.encoding(name)
            script = read_script(
                transcript.text, speller, not seeds, transcript.choices, transcript.cues
            )
            if transcript.dropped:
                script = script.with_notes(transcript.are_dropped(t.written for t in script.terms))
            corrections = transcript.corrections
            yield PreparedUtterance(
                name,
                shard.stored.entries[name].duration_s,
                AudioFeatures(front_end, shard.fbank(name), shard.normalize(name), encoding),
                script,
                seeded.get(name),
                Pins.of(corrections, script.terms) if corrections else None,
                transcript.heard,
            )

"""Finding the words that each of a shard's recordings reads from the book."""

import logging
from pathlib import Path

import numpy as np

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.corpora.speech.books import read_book
from corpusmill.files import write_records
from corpusmill.formats.features import FeatureShard
from corpusmill.formats.hypotheses import Hypothesis
from corpusmill.formats.rejections import read_rejections
from corpusmill.runtime.parallel import ordered_map
from corpusmill.speech.align.hmm.acoustics.model import STARTER_WEIGHT
from corpusmill.speech.align.hmm.arrays import Flags, Floats
from corpusmill.speech.align.hmm.decoding.islands import (
    CoarseAlignment,
    bridge,
    find_islands,
    letter_scores,
)
from corpusmill.speech.align.hmm.features.front_end import AudioFeatures, FrontEnd
from corpusmill.speech.align.hmm.features.normalization import CEPSTRAL_FEATURES, normalize_alone
from corpusmill.speech.align.hmm.features.starter import Starter
from corpusmill.speech.align.hmm.spelling.speller import UNKNOWN, Spelling
from corpusmill.speech.align.hmm.training.em import untrained
from corpusmill.speech.book.probes import candidate_words, is_read
from corpusmill.speech.book.text import Book

log = logging.getLogger(__name__)

_MID_SENTENCE_NATS = 8.0  # A reader seldom starts, stops or skips inside a sentence.
_STRICTNESS = 0.5  # Halfway between what the right words score and what wrong ones do.
_MIN_NUMBER_FRAMES = 20
_NOT_IN_BOOK = (
    "not_in_book",
    "its speech was not found in the corpus's `book`: it reads another text, or is too short or "
    "too unclear to place",
)


def find_passages(
    ids: list[str],
    book: Path,
    encoding: str,
    settings: FeatureSettings,
    features: Path,
    output: Path,
    threads: int = 1,
) -> None:
    """Write a `Hypothesis` for each of these recordings."""
    text, shard = Book.of(read_book(book, encoding)), FeatureShard(features)
    front_end = FrontEnd(Starter.load(), settings)
    faults = {r.id: (r.reason, r.detail) for r in read_rejections(features / "rejected.tsv")}

    def find(id: str) -> Hypothesis:
        if id in faults:
            return Hypothesis(id, fault=faults[id])
        fbank = shard[id]
        read = words_read(text, AudioFeatures(front_end, fbank, normalize_alone(fbank), None))
        passage = "".join(text.words[number] for number in read).lstrip()
        before = np.cumsum([0, *(len(text.words[number].lstrip()) for number in read)])[:-1]
        starts = tuple(before[text.opens_paragraph[read]].tolist())
        return Hypothesis(id, passage, fault=None if passage else _NOT_IN_BOOK, paragraphs=starts)

    found = [*ordered_map(find, ids, threads)]
    write_records(output, found)
    log.info("Found %d of %d recordings in the book.", sum(not h.fault for h in found), len(found))


def words_read(book: Book, audio: AudioFeatures) -> list[int]:
    """The numbers of the book's words that are said, in that order."""
    model, voiced = untrained(book.inventory, CEPSTRAL_FEATURES, STARTER_WEIGHT), audio.voiced

    def evidence(rows: slice) -> Floats:
        return model.score(audio.frames(rows))

    scores, frames = letter_scores(evidence, voiced)
    if not (numbers := candidate_words(book, scores)):
        return []
    spellings, opens = [book.spellings[n] for n in numbers], book.opens[numbers]
    words, ties = [[units] for units in spellings], np.where(opens, 0, _MID_SENTENCE_NATS)
    coarse = find_islands(book.inventory, words, evidence, voiced, ties, _STRICTNESS)
    for first, end in _islands(coarse):
        letters = [book.letters[book.starts[n] : book.starts[n + 1]] for n in numbers[first:end]]
        steps = slice(*frames.searchsorted([coarse.spans[first, 0], coarse.spans[end - 1, 1]]))
        coarse.found[first:end] &= is_read(book, np.concatenate(letters), scores[steps])
    return np.array(numbers)[_settled(coarse, spellings, opens, voiced)].tolist()


def _islands(coarse: CoarseAlignment) -> list[tuple[int, int]]:
    """The runs of found words between which there is no other speech, and one word at most."""
    found, talk = np.flatnonzero(coarse.found), np.append(0, np.cumsum(coarse.aside))
    asides = talk[coarse.spans[found[1:], 0]] - talk[coarse.spans[found[:-1], 1]]
    groups = np.split(found, 1 + np.flatnonzero((np.diff(found) > 2) | (asides > 0)))
    return [(group[0], group[-1] + 1) for group in groups if len(group)]


def _settled(
    coarse: CoarseAlignment, spellings: list[Spelling], opens: Flags, voiced: Flags
) -> Flags:
    """Whether each word was read. One between islands was if its speech lies there."""
    # A number matches any sound. So a verse's, which is not read out, is squeezed in between two
    # words, or takes the speech that comes before or after the passage.
    is_number = np.array([{unit.sound for unit in units} == {UNKNOWN.sound} for units in spellings])
    speech_frames = np.diff(np.append(0, np.cumsum(voiced))[coarse.spans])[:, 0]
    # It may also take the end of the sentence before it. Then the pause follows it, and not that.
    pauses = np.diff(np.r_[0, coarse.spans.ravel(), len(voiced)])[::2]
    speech_frames[opens & (pauses[:-1] == 0) & (pauses[1:] >= _MIN_NUMBER_FRAMES)] = 0
    is_sure = coarse.found & ~(is_number & opens)
    is_inside = np.logical_or.accumulate(is_sure) & np.logical_or.accumulate(is_sure[::-1])[::-1]
    bridge(coarse, np.array([*map(len, spellings)]), voiced)
    return coarse.found & is_inside & ~(is_number & (speech_frames < _MIN_NUMBER_FRAMES))

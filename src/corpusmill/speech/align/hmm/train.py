"""Training the aligner on the sample that the planner chose."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from corpusmill.config.features import FeatureSettings
from corpusmill.errors import UserError
from corpusmill.files import write_json
from corpusmill.hashing import stable_int
from corpusmill.speech.align.hmm.em import Example
from corpusmill.speech.align.hmm.examples import make_examples, opening, shorten
from corpusmill.speech.align.hmm.frontend import NormalizedShard
from corpusmill.speech.align.hmm.inventory import Inventory
from corpusmill.speech.align.hmm.lexicon import Lexicon, read_lexicon
from corpusmill.speech.align.hmm.model import Aligner
from corpusmill.speech.align.hmm.recipe import Trainer
from corpusmill.speech.align.hmm.recording import Recording, read_recordings
from corpusmill.speech.align.hmm.sample import ShardSample
from corpusmill.speech.align.hmm.spelling import UNKNOWN, letters

log = logging.getLogger(__name__)

BLANK = "<blk>"
_ENOUGH_FRAMES = 12_000  # Of short utterances, to learn from them how to cut long recordings.
_MAX_OPENINGS = 4
_MIN_LEXICON_COVERAGE = 0.5


def train_aligner(
    samples: list[ShardSample],
    settings: FeatureSettings,
    lexicon: Path | None,
    features: list[Path],
    seeds: list[Path],
    output: Path,
    threads: int = 1,
) -> None:
    """Write an aligner's folder. `samples`, `features` and any `seeds` have an item per shard."""
    pronunciations = read_lexicon(lexicon) if lexicon else {}
    recordings = _read_sample(samples, features, seeds, pronunciations)
    if lexicon:
        _check_coverage(lexicon, recordings)
    units = {unit for r in recordings for word in r.words for variant in word for unit in variant}
    units |= {unit for r in recordings for word in r.written for unit in letters(word)}
    trainer = Trainer(Inventory.of(unit.sound for unit in units), threads)
    examples = _cut_examples(trainer, recordings)
    acoustics = trainer.train_letters(examples)
    trusted = trainer.trusted(acoustics, examples)
    acoustics = trainer.train_contexts(acoustics, trusted)
    symbols = {unit.symbol for unit in units}
    symbols |= {phone for word in pronunciations.values() for phones in word for phone in phones}
    table = [BLANK, UNKNOWN.symbol, *sorted(symbols - {BLANK, UNKNOWN.symbol})]
    typical = trainer.typical_misfit(acoustics, trusted)
    Aligner(acoustics, typical, table, pronunciations, settings).save(output)
    iterations = [asdict(iteration) for iteration in trainer.history]
    write_json(output / "history.json", {"version": 1, "iterations": iterations})
    log.info(
        "Trained %d pdfs on %d stretches of speech; left out %d whose transcripts look wrong.",
        *(acoustics.inventory.num_pdfs, len(trusted), len(examples) - len(trusted)),
    )


def _read_sample(
    samples: list[ShardSample], features: list[Path], seeds: list[Path], lexicon: Lexicon
) -> list[Recording]:
    """In hash order, so that the first few are a fair sample too."""
    recordings, rejection = [], None
    for number, (sample, folder) in enumerate(zip(samples, features, strict=True)):
        if not (ids := set(sample.chosen)):
            continue
        shard = NormalizedShard(folder, sample.transcripts)
        chosen = [transcript for transcript in sample.transcripts if transcript.id in ids]
        for recording in read_recordings(shard, chosen, seeds[number] if seeds else None, lexicon):
            if recording.rejection:
                rejection = recording.rejection
            else:
                recordings.append(shorten(recording))
    if not recordings:
        cause = (
            f"In {rejection.id}, for one, {rejection.detail}. Check the transcripts."
            if rejection
            else f"Every one was rejected; see rejected.tsv in {(seeds or features)[0]}."
        )
        raise UserError(f"There is no utterance to train the aligner on. {cause}")
    return sorted(recordings, key=lambda recording: stable_int("order", recording.id))


def _cut_examples(trainer: Trainer, recordings: Sequence[Recording]) -> list[Example]:
    """Long recordings are cut by a first model, which learns from their openings if it must."""
    examples = make_examples(recordings, None)
    uncut = [recording for recording in recordings if recording.is_long and not recording.seed]
    if uncut and sum(len(example.speech) for example in examples) < _ENOUGH_FRAMES:
        examples += map(opening, uncut[:_MAX_OPENINGS])
    if uncut:
        examples = make_examples(recordings, trainer.train_letters(examples))
    if not examples:
        raise UserError(
            f"The aligner could not find the words of {recordings[0].id} in its audio. Check that "
            "each transcript starts where its recording does, add a few minutes of utterances "
            "shorter than 30 s, or set speech.align.model to a saved aligner."
        )
    return examples


def _check_coverage(lexicon: Path, recordings: Sequence[Recording]) -> None:
    spoken = [
        (word, variants[0][0].is_phone)
        for recording in recordings
        for word, variants in zip(recording.written, recording.words, strict=True)
        if variants[0]
    ]
    missing = [word for word, is_listed in spoken if not is_listed]
    if missing:
        is_poor = len(missing) > (1 - _MIN_LEXICON_COVERAGE) * len(spoken)
        log.log(
            logging.WARNING if is_poor else logging.INFO,
            "%s lacks %d of the %d words trained on, such as %r. Their letters stand in.",
            *(lexicon, len(missing), len(spoken), missing[0]),
        )

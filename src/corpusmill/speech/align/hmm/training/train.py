"""Training the aligner on the sample that the planner chose."""

import filecmp
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.errors import UserError
from corpusmill.files import write_json
from corpusmill.formats.encoder_features import read_encoder_info
from corpusmill.formats.features import FRAME_SHIFT_S
from corpusmill.formats.transcripts import read_transcripts
from corpusmill.hashing import stable_int
from corpusmill.runtime.parallel import ordered_map
from corpusmill.speech.align.hmm.acoustics.inventory import Inventory
from corpusmill.speech.align.hmm.acoustics.model import STARTER_WEIGHT, AcousticModel
from corpusmill.speech.align.hmm.decoding.graph import min_frames
from corpusmill.speech.align.hmm.features.front_end import FrontEnd
from corpusmill.speech.align.hmm.features.normalization import NormalizedShard
from corpusmill.speech.align.hmm.features.starter import Starter
from corpusmill.speech.align.hmm.header import read_header
from corpusmill.speech.align.hmm.languages import places_in
from corpusmill.speech.align.hmm.model import AlignerModel
from corpusmill.speech.align.hmm.spelling.graphemes import read_graphemes
from corpusmill.speech.align.hmm.spelling.lexicon import read_lexicon
from corpusmill.speech.align.hmm.spelling.speller import NOTE, UNKNOWN, Speller, Unit, is_sounded
from corpusmill.speech.align.hmm.training.em import untrained
from corpusmill.speech.align.hmm.training.examples import make_examples, opening
from corpusmill.speech.align.hmm.training.expectation import (
    CompiledExample,
    TrainingExample,
    compile_examples,
)
from corpusmill.speech.align.hmm.training.offsets import estimate_offsets
from corpusmill.speech.align.hmm.training.recipe import Trainer
from corpusmill.speech.align.hmm.training.sample import CorpusSample, read_sample
from corpusmill.speech.align.hmm.utterance import PreparedUtterance, prepare_utterances
from corpusmill.wording import first_few
from corpusmill.workflow.messages.unfrozen import changed_ids, unfrozen
from corpusmill.workflow.planning.jobs import Outcome

log = logging.getLogger(__name__)

BLANK = "<blk>"
_MIN_VOICED_SHARE = 0.3  # If it takes fewer of the loud frames for speech, the starter is not used.
_MIN_FOUND_SHARE = 0.1  # If islands hold fewer of the words, training starts from openings too.
_MAX_OPENINGS = 4
_MIN_LEXICON_COVERAGE = 0.5
_ENOUGH_SPEECH_S = 60
_MOST_NAMED = 20


def train_aligner(
    sample: Path,
    settings: FeatureSettings,
    lexicon: Path | None,
    output: Path,
    threads: int = 1,
    graphemes: Path | None = None,
    earlier: Path | None = None,
) -> Outcome:
    """Write an aligner's folder."""
    speller = Speller(
        read_lexicon(lexicon) if lexicon else {}, read_graphemes(graphemes) if graphemes else {}
    )
    front_end = FrontEnd(Starter.load(), settings)
    trainers = {place: Trainer(threads) for place in places_in(sample)}
    models = {
        place: _train(read_sample(sample / place), front_end, speller, trainer, lexicon, graphemes)
        for place, trainer in trainers.items()
    }
    # All corpora's token alignments go into one training set, so their ids must agree.
    symbols = [BLANK, UNKNOWN.symbol, *sorted({s for m in models.values() for s in m.symbols})]
    for place, model in models.items():
        replace(model, symbols=symbols).save(output / place)
        iterations = [asdict(iteration) for iteration in trainers[place].history]
        write_json(output / place / "history.json", {"version": 1, "iterations": iterations})
    curves = [place / "history.json" for place in models]
    if not earlier or filecmp.cmpfiles(earlier, output, curves, shallow=False)[0] == curves:
        return Outcome()
    moved = changed_ids(read_header(earlier)["symbols"], symbols)
    return unfrozen(
        f"The aligner was trained again, so any time may have moved{moved and f', and {moved}'}"
    )


def _train(
    corpora: list[CorpusSample],
    front_end: FrontEnd,
    speller: Speller,
    trainer: Trainer,
    lexicon: Path | None,
    graphemes: Path | None,
) -> AlignerModel:
    """One language's aligner, with its own symbols alone."""
    utterances = _with_embeddings(_prepared(corpora, front_end, speller), trainer.threads)
    if lexicon:
        _check_coverage(lexicon, utterances)
    if graphemes:
        _check_graphemes(graphemes, utterances)
    units = _units(utterances, speller)
    start = _untrained(Inventory.of(unit.sound for unit in units), utterances)
    examples = _cut_examples(trainer, start, utterances, speller)
    compiled = compile_examples(examples, start.inventory)
    done = trainer.train_letters(start, compiled)
    trusted = trainer.trusted(done, compiled)
    done = trainer.train_contexts(done.model, trusted)
    held_out = trainer.confidence_models(done, examples)
    encoder = read_encoder_info(encoded) if (encoded := corpora[0].encoded) else None
    symbols = _symbols(units, speller)
    offsets = estimate_offsets(done.model, utterances)
    _report(done.model, examples, trusted)
    return AlignerModel(done.model, held_out, symbols, speller, front_end, encoder, offsets)


def _prepared(
    corpora: list[CorpusSample], front_end: FrontEnd, speller: Speller
) -> Iterator[PreparedUtterance]:
    has_any, rejection = False, None
    for corpus in corpora:
        chosen = read_transcripts(corpus.transcripts)
        shard = NormalizedShard(corpus.features, chosen, corpus.encoded)
        for utterance in prepare_utterances(shard, chosen, corpus.seeds, front_end, speller):
            if utterance.rejection:
                rejection = utterance.rejection
            else:
                has_any = True
                yield utterance
    if rejection and not has_any:
        raise UserError(
            f"There is no utterance to train the aligner on. In {rejection.id}, for one, "
            f"{rejection.detail}. Check the transcripts. If one is a whole book, name it as the "
            "corpus's `book`."
        )


def _with_embeddings(
    utterances: Iterable[PreparedUtterance], threads: int
) -> list[PreparedUtterance]:
    """Run the starter. Corrected utterances come first, and the rest in random but fixed order."""

    def embed(utterance: PreparedUtterance) -> PreparedUtterance:
        _ = utterance.audio.voiced  # The starter runs while the next recordings are read.
        return utterance

    embedded = ordered_map(embed, utterances, threads)
    return sorted(embedded, key=lambda r: (not r.pins, stable_int("order", r.id)))


def _units(utterances: Sequence[PreparedUtterance], speller: Speller) -> set[Unit]:
    """The phones and the letters of every word."""
    spellings = {
        spelling
        for script in (utterance.script for utterance in utterances)
        for term in script.terms
        for spelling in (*term.variants, speller.letters(term.spoken, script.style))
    }
    return {unit for spelling in spellings - {NOTE} for unit in spelling}


def _symbols(units: set[Unit], speller: Speller) -> list[str]:
    symbols = {unit.symbol for unit in units}
    symbols |= {phone for word in speller.lexicon.values() for phones in word for phone in phones}
    symbols |= {sound for sounds in speller.graphemes.values() for sound in sounds}
    return sorted(symbols - {BLANK, UNKNOWN.symbol})


def _untrained(inventory: Inventory, utterances: Sequence[PreparedUtterance]) -> AcousticModel:
    """The starter gets no weight if it does not take the corpus for speech, as with whistling."""
    voiced = sum(utterance.audio.voiced.sum() for utterance in utterances)
    loud = sum(utterance.audio.normalized.speech.sum() for utterance in utterances)
    needed = sum(min_frames(utterance.words) for utterance in utterances)
    is_familiar = voiced >= min(_MIN_VOICED_SHARE * loud, 2 * needed)
    features = utterances[0].audio.frames(slice(0, 1)).features.shape[1]
    return untrained(inventory, features, STARTER_WEIGHT * is_familiar)


def _cut_examples(
    trainer: Trainer, start: AcousticModel, utterances: list[PreparedUtterance], speller: Speller
) -> list[TrainingExample]:
    """Long recordings are cut twice: by the starter, and by letters learned from what it found."""
    uncut = [utterance for utterance in utterances if utterance.is_long and not utterance.seed]
    is_cut = [r for r in utterances if start.starter_weight or r.seed or not r.is_long]
    examples = make_examples(is_cut, start, speller, trainer.threads)
    if not uncut:
        return examples
    found, written = (sum(len(item.words) for item in items) for items in (examples, utterances))
    if found < _MIN_FOUND_SHARE * written:
        examples += map(opening, uncut[:_MAX_OPENINGS])
    letters = trainer.train_letters(start, compile_examples(examples, start.inventory)).model
    examples = make_examples(utterances, letters, speller, trainer.threads)
    if not examples:
        raise UserError(
            f"The aligner could not find the words of {utterances[0].id} in its audio. Check that "
            "the transcript is that recording's. If it is, add a few minutes of utterances "
            "shorter than 30 s, or set speech.align.model to a saved aligner."
        )
    return examples


def _report(
    model: AcousticModel, examples: Sequence[TrainingExample], trusted: Sequence[CompiledExample]
) -> None:
    log.info(
        "Trained %d pdfs on %d stretches of speech; left out %d whose transcripts look wrong.",
        *(model.inventory.num_pdfs, len(trusted), len(examples) - len(trusted)),
    )
    speech_s = FRAME_SHIFT_S * sum(item.example.frames.speech.sum() for item in trusted)
    if speech_s < _ENOUGH_SPEECH_S:
        log.warning(
            "The aligner had only %.0f s of speech to learn from, which is too little to judge "
            "transcripts well. Listen to the timings, add recordings, or use a saved aligner.",
            speech_s,
        )


def _check_coverage(lexicon: Path, utterances: Sequence[PreparedUtterance]) -> None:
    spoken = [
        (term.written, term.variants[0][0].is_phone)
        for utterance in utterances
        for term in utterance.script.terms
        if is_sounded(term.variants)
    ]
    missing = [word for word, is_listed in spoken if not is_listed]
    if missing:
        is_poor = len(missing) > (1 - _MIN_LEXICON_COVERAGE) * len(spoken)
        log.log(
            logging.WARNING if is_poor else logging.INFO,
            "%s lacks %d of the %d words trained on, such as %r. Their letters stand in.",
            *(lexicon, len(missing), len(spoken), missing[0]),
        )


def _check_graphemes(graphemes: Path, utterances: Sequence[PreparedUtterance]) -> None:
    units = (u for r in utterances for term in r.script.terms for u in term.variants[0])
    missing = {u.symbol for u in units if not u.is_phone and u.sound != UNKNOWN.sound}
    if missing:
        log.warning(
            "%s lacks these letters, so each is taken for a sound of its own: %s.",
            *(graphemes, first_few(sorted(missing), _MOST_NAMED)),
        )

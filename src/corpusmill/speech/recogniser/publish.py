"""Giving the network its language model, and scoring the two on held-out speech."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from corpusmill.corpora.text.reading import read_sentences
from corpusmill.files import copy_folder, read_json, write_json
from corpusmill.formats.text.fates import shard_of, training_sentences
from corpusmill.hashing import stable_int
from corpusmill.records import TextShard
from corpusmill.runtime.devices import Device
from corpusmill.runtime.parallel import ordered_map
from corpusmill.speech.evaluate.error_rates import Comparison, error_rates
from corpusmill.speech.recogniser.examples import ExampleShard
from corpusmill.speech.recogniser.header import LANGUAGE_MODEL, SCORES, VERSION, RecogniserHeader
from corpusmill.speech.recogniser.language_model import estimate
from corpusmill.speech.recogniser.model import Recogniser
from corpusmill.speech.recogniser.prepare import ASIDE
from corpusmill.speech.recogniser.sentences import HeldOutText, token_run
from corpusmill.tokenizers.characters import CharTokenizer
from corpusmill.workflow.planning.jobs import Outcome

log = logging.getLogger(__name__)

_MIN_TELLING_CHARACTERS = 100
_MOST_CAUTION = 20


def publish_recogniser(
    network: Path,
    examples: list[Path],
    held_out: list[Path],
    text: list[TextShard],
    sentences: list[Path],
    sifted: Path | None,
    raw_corpora: list[str],
    languages: list[str],
    output: Path,
    device: Device = "auto",
    threads: int = 1,
) -> Outcome:
    """Whether its text may be trained on depends on `dev`, or else on a part of `train`."""
    copy_folder(network, output)
    shards, tokenizer = [*map(ExampleShard, held_out)], CharTokenizer.load(output)
    unseen = HeldOutText(one.text for shard in shards for one in shard.examples)
    spoken = {one.text for folder in examples for one in ExampleShard(folder).examples}
    parts = (
        training_sentences(sifted, one)
        for one in sentences
        if sifted and shard_of(one)[0] in raw_corpora
    )
    read = chain.from_iterable(chain(parts, map(read_sentences, text)))
    written = (one for one in read if isinstance(one, str))
    runs = [token_run(own, unseen, tokenizer) for own in (sorted(spoken, key=stable_int), written)]
    save_file(estimate(runs)._asdict(), output / LANGUAGE_MODEL)
    log.info("The language model has %d characters of transcripts and %d of text.", *map(len, runs))
    scores, confidences = _score(Recogniser.load(output, device), shards, threads)
    header = replace(RecogniserHeader.load(output), languages=tuple(languages))
    split = "dev" if "dev" in scores else ASIDE
    if split in scores and scores[split]["characters"] >= _MIN_TELLING_CHARACTERS:
        caution = _caution(confidences[split], scores[split]["wer"])
        header = replace(header, error_rate=scores[split]["cer"], caution=caution)
    header.save(output)
    return _with_scores(output, scores)


def rescore_recogniser(
    frozen: Path, held_out: list[Path], output: Path, device: Device = "auto", threads: int = 1
) -> Outcome:
    copy_folder(frozen, output)
    shards = map(ExampleShard, held_out)
    aside = {key: one for key, one in read_json(frozen / SCORES).items() if key == ASIDE}
    scores, _ = _score(Recogniser.load(output, device), shards, threads)
    return _with_scores(output, aside | scores)


def _score(
    recogniser: Recogniser, shards: Iterable[ExampleShard], threads: int
) -> tuple[dict[str, Any], dict[str, list[float]]]:
    """By split, the error rates and each word's confidence."""
    examples = [(shard, one) for shard in shards for one in shard.examples]
    inputs = (shard.inputs(one) for shard, one in examples)
    passages = ordered_map(recogniser.passage, inputs, threads)
    splits, confidences = defaultdict(list), defaultdict[str, list[float]](list)
    for (shard, one), passage in zip(examples, passages, strict=True):
        heard = " ".join(passage.words)
        splits[one.split].append(Comparison(one.id, one.speaker, one.text, heard, shard.corpus))
        confidences[one.split] += passage.confidences
    return {split: error_rates(own) for split, own in sorted(splits.items())}, confidences


def _caution(confidences: list[float], error_rate: float) -> float:
    """A network that has seen little is far too sure of itself."""
    powers = np.geomspace(1, _MOST_CAUTION, 50)
    means = np.array([np.power(confidences or [0], power).mean() for power in powers])
    return round(float(powers[abs(means - (1 - error_rate)).argmin()]), 2)


def _with_scores(folder: Path, scores: dict[str, Any]) -> Outcome:
    header = RecogniserHeader.load(folder)
    facts = {"version": VERSION, "hours": header.hours, "doubt": header.doubt}
    write_json(folder / SCORES, facts | scores)
    if header.doubt:
        log.warning("%s", header.doubt)
    rates = (
        f"{one['cer']:.1%} of characters and {one['wer']:.1%} of words "
        f"in {'the speech set aside from train' if split == ASIDE else split}"
        for split, one in scores.items()
    )
    return Outcome(f"Recogniser's errors: {'; '.join(rates) or 'nothing is held out to test on'}")

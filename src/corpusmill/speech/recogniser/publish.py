"""Giving the network its language model, and scoring the two on held-out speech."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from safetensors.numpy import save_file

from corpusmill.corpora.text.reading import read_sentences
from corpusmill.devices import Device
from corpusmill.files import read_json, write_json
from corpusmill.formats.text.fates import shard_of, training_sentences
from corpusmill.hashing import stable_int
from corpusmill.parallel import ordered_map
from corpusmill.records import TextShard
from corpusmill.speech.evaluate.error_rates import Comparison, error_rates
from corpusmill.speech.recogniser.examples import Example, ExampleShard
from corpusmill.speech.recogniser.header import LANGUAGE_MODEL, SCORES, VERSION, RecogniserHeader
from corpusmill.speech.recogniser.language_model import estimate
from corpusmill.speech.recogniser.model import Recogniser
from corpusmill.speech.recogniser.prepare import ASIDE
from corpusmill.speech.recogniser.sentences import HeldOutText, token_run
from corpusmill.tokenizers.characters import CharTokenizer
from corpusmill.workflow.planning.jobs import Outcome

log = logging.getLogger(__name__)

_HIDDEN = shutil.ignore_patterns(".*")
_MIN_TELLING_CHARACTERS = 100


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
    shutil.copytree(network, output, ignore=_HIDDEN)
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
    scores = _score(Recogniser.load(output, device), shards, threads)
    tested = scores.get("dev") or scores.get(ASIDE, {"characters": 0})
    rate = tested["cer"] if tested["characters"] >= _MIN_TELLING_CHARACTERS else None
    replace(RecogniserHeader.load(output), languages=tuple(languages), error_rate=rate).save(output)
    return _with_scores(output, scores)


def rescore_recogniser(
    frozen: Path, held_out: list[Path], output: Path, device: Device = "auto", threads: int = 1
) -> Outcome:
    shutil.copytree(frozen, output, ignore=_HIDDEN)
    shards = map(ExampleShard, held_out)
    aside = {key: one for key, one in read_json(frozen / SCORES).items() if key == ASIDE}
    return _with_scores(output, aside | _score(Recogniser.load(output, device), shards, threads))


def _score(recogniser: Recogniser, shards: Iterable[ExampleShard], threads: int) -> dict[str, Any]:
    def compare(pair: tuple[ExampleShard, Example]) -> tuple[str, Comparison]:
        shard, one = pair
        heard = " ".join(recogniser.passage(shard.inputs(one)).words)
        return one.split, Comparison(one.id, one.speaker, one.text, heard, shard.corpus)

    splits = defaultdict(list)
    examples = ((shard, one) for shard in shards for one in shard.examples)
    for split, comparison in ordered_map(compare, examples, threads):
        splits[split].append(comparison)
    return {split: error_rates(own) for split, own in sorted(splits.items())}


def _with_scores(folder: Path, scores: dict[str, Any]) -> Outcome:
    header = RecogniserHeader.load(folder)
    facts = {"version": VERSION, "hours": header.hours, "doubt": header.doubt}
    write_json(folder / SCORES, facts | scores)
    if header.doubt:
        log.warning("%s", header.doubt)
    rates = (
        f"{'the part of train set aside' if split == ASIDE else split} "
        f"{one['cer']:.1%} of characters and {one['wer']:.1%} of words"
        for split, one in scores.items()
    )
    return Outcome(f"Recogniser's errors: {'; '.join(rates) or 'nothing is held out to test on'}")

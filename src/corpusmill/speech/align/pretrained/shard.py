"""Seeding one shard."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from corpusmill.devices import Device, resolve_device
from corpusmill.files import write_records
from corpusmill.formats.alignments import Seed
from corpusmill.formats.rejections import write_rejections
from corpusmill.formats.symbols import write_symbols
from corpusmill.records import Rejection
from corpusmill.speech.align.pretrained.tasks import Task

log = logging.getLogger(__name__)

Results = tuple[Sequence[str], Iterable[Seed | Rejection]]
"""A model's symbols, and one result for each task in any order."""


def seed_words(
    method: Literal["ctc", "transducer", "given"],
    model: str,
    tasks: list[Task],
    output: Path,
    language: str | None = None,
    device: Device = "cpu",
    threads: int = 1,
) -> None:
    """Write a folder of seeds. An utterance that cannot be aligned is rejected; the rest go on."""
    if method == "ctc":
        symbols, results = _by_ctc(model, language, tasks, device, threads)
    elif method == "transducer":
        symbols, results = _by_transducer(Path(model), tasks, device, threads)
    else:
        symbols, results = _as_given(Path(model), tasks)
    by_id = {result.id: result for result in results}
    ordered = [by_id[task.clip.id] for task in tasks]
    seeds = [result for result in ordered if isinstance(result, Seed)]
    rejections = [result for result in ordered if isinstance(result, Rejection)]
    output.mkdir()
    write_records(output / "index.jsonl", seeds)
    write_rejections(output / "rejected.tsv", rejections)
    write_symbols(output / "tokens.txt", symbols)
    _report(model, seeds, rejections)


def _by_ctc(
    name: str, language: str | None, tasks: list[Task], device: Device, threads: int
) -> Results:
    from corpusmill.speech.align.pretrained.ctc import seed_with_ctc
    from corpusmill.speech.align.pretrained.ctc_model import CtcModel

    model = CtcModel(name, resolve_device(device), language)
    log.info("Running %s on %s.", name, model.device)
    return model.symbols, seed_with_ctc(model, tasks, threads)


def _by_transducer(folder: Path, tasks: list[Task], device: Device, threads: int) -> Results:
    from corpusmill.speech.align.pretrained.transducer import load_transducer, seed_with_transducer

    transducer, pieces = load_transducer(folder, device)
    return pieces.symbols, seed_with_transducer(transducer, pieces, tasks, threads)


def _as_given(file: Path, tasks: list[Task]) -> Results:
    from corpusmill.speech.align.pretrained.given import seed_as_given
    from corpusmill.speech.align.pretrained.subwords import SubwordTable
    from corpusmill.tokenizers.sentence_piece import load_processor

    pieces = SubwordTable(load_processor(file))
    return pieces.symbols, (seed_as_given(task, pieces) for task in tasks)


def _report(model: str, seeds: list[Seed], rejections: list[Rejection]) -> None:
    words = sum(len(seed.words) for seed in seeds)
    guessed = sum(word.guessed for seed in seeds for word in seed.words)
    if not seeds and rejections:
        first = rejections[0]
        log.warning("%s aligned nothing in a shard. %s: %s", model, first.id, first.detail)
    if guessed > words / 2:
        log.warning(
            "%s cannot spell %d of a shard's %d words, so their times are guesses. "
            "Use a model of this language, or `align.method: hmm`.",
            *(model, guessed, words),
        )
    log.info(
        "Aligned %d utterances with %d words, %d of them guessed; rejected %d.",
        *(len(seeds), words, guessed, len(rejections)),
    )

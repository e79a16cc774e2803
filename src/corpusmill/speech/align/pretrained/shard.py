"""Seeding one shard."""

import logging
from dataclasses import replace
from pathlib import Path

from corpusmill.config.methods import MethodName, seeding_method
from corpusmill.files import write_records
from corpusmill.formats.alignments import Seed
from corpusmill.formats.rejections import reason_to_retry, write_rejections
from corpusmill.formats.symbols import write_symbols
from corpusmill.formats.transcripts import read_transcripts
from corpusmill.records import Rejection, Transcript
from corpusmill.runtime.devices import Device
from corpusmill.speech.align.pretrained.method import Request, Task
from corpusmill.workflow.planning.jobs import Outcome

log = logging.getLogger(__name__)


def seed_words(
    method: MethodName,
    model: str,
    tasks: list[Task],
    transcripts: Path,
    output: Path,
    language: str | None = None,
    device: Device = "cpu",
    threads: int = 1,
) -> Outcome:
    """Write a folder of seeds. An utterance that cannot be aligned is rejected; the rest go on."""
    texts = {t.id: _text(t, method) for t in read_transcripts(transcripts)}
    tasks = [replace(task, text=text) for task in tasks if (text := texts[task.clip.id])]
    symbols, results = seeding_method(method).seed(Request(model, language, tasks, device, threads))
    by_id = {result.id: result for result in results}
    ordered = [by_id[task.clip.id] for task in tasks]
    seeds = [result for result in ordered if isinstance(result, Seed)]
    rejections = [result for result in ordered if isinstance(result, Rejection)]
    output.mkdir()
    write_records(output / "index.jsonl", seeds)
    write_rejections(output / "rejected.tsv", rejections)
    write_symbols(output / "tokens.txt", symbols)
    _report(model, seeds, rejections)
    return Outcome(retry=reason_to_retry(rejections))


def _text(transcript: Transcript, method: MethodName) -> str:
    """A model is not asked for dropped words. Given tokens already spell them."""
    words = transcript.text.split()
    pairs = zip(words, transcript.are_dropped(words), strict=True)
    return " ".join("[dropped]" if out and method != "given" else word for word, out in pairs)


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

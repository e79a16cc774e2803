"""Tokenizers on Kinyarwanda sentences, beside SentencePiece's own defaults and the reference."""

import io
import runpy
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sentencepiece

from benchmarks.support import DATA, SHARED, figure
from corpusmill.normalize import normalize
from corpusmill.tokenizers import CharTokenizer, train_subwords


def run(work: Path, quick: bool) -> None:
    files = sorted((DATA / "kinyarwanda-sentences").glob("*.txt"))
    lines = [normalize(line) for file in files for line in file.read_text("utf-8").splitlines()]
    lines = lines[:8000] if quick else lines
    for vocab_size in (500, 4000):
        _subwords(work, lines, vocab_size)
    _characters([line for line in lines if "|" not in line])  # A bar can crash the reference.


def _subwords(work: Path, lines: list[str], vocab_size: int) -> None:
    held_out, training = lines[::20], [line for n, line in enumerate(lines) if n % 20]
    words = sum(len(line.split()) for line in held_out)
    trainers = {
        "corpusmill": lambda: train_subwords("sentencepiece", training, vocab_size, work),
        "SentencePiece's defaults": lambda: _plain_sentencepiece(training, vocab_size),
    }
    for name, train in trainers.items():
        model, seconds = _timed(train)
        tokens = sum(len(model.encode(line)) for line in held_out)
        figure(
            f"{vocab_size} unigram pieces, {name}",
            f"{seconds:.1f} CPU s, {tokens / words:.3f} tokens to a held-out word",
        )


def _plain_sentencepiece(lines: list[str], vocab_size: int) -> Any:
    proto = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=proto,
        vocab_size=vocab_size,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=proto.getvalue())


def _characters(lines: list[str]) -> None:
    with warnings.catch_warnings(action="ignore"):
        reference = runpy.run_path(str(SHARED / "reference" / "char_tokenizer.py"))["Tokenizer"]
    for name, kind in (("corpusmill", CharTokenizer), ("the reference", reference)):
        tokenizer = kind(lines)
        _, seconds = _timed(lambda t=tokenizer: [t.encode(line) for line in lines])
        figure(f"characters encoded, {name}", f"{sum(map(len, lines)) / seconds / 1e6:.1f} M/s")


def _timed(function: Callable[[], Any]) -> tuple[Any, float]:
    started = time.process_time()
    return function(), time.process_time() - started

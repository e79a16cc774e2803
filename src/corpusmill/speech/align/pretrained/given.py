"""The `given` method: word starts from the `token_alignment` that a Lhotse cut already carries."""

from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.records import GivenAlignment, Utterance
from corpusmill.speech.align.pretrained.method import Method, Request, Results
from corpusmill.speech.align.pretrained.subwords import SubwordTable
from corpusmill.speech.align.pretrained.tasks import Task
from corpusmill.tokenizers.sentence_piece import load_processor

_MODEL = "the SentencePiece model of the cuts' `token_alignment`"


def _model_files(model: str) -> list[Path]:
    if not Path(model).is_file():
        raise UserError(
            f"`align.model`: {model} is not a file. Method `given` needs {_MODEL}, such as "
            "lang_bpe_500/bpe.model."
        )
    load_processor(model)
    return [Path(model)]


def _check_corpus(name: str, utterances: list[Utterance]) -> None:
    given = [u.token_alignment for u in utterances if u.token_alignment]
    if not given:
        raise UserError(
            f"Corpus {name!r} has no `token_alignment`. Method `given` needs `lhotse` cuts "
            "that carry one, as icefall's compute_ali.py writes them."
        )
    if not any(_stored_file(alignment).is_file() for alignment in given):
        raise UserError(
            f"Corpus {name!r} keeps its `token_alignment` in {_stored_file(given[0])}, "
            "which does not exist."
        )


def _stored_files(tasks: list[Task]) -> list[Path]:
    files = {_stored_file(task.given) for task in tasks if task.given}
    return sorted(file for file in files if file.is_file())


def _stored_file(alignment: GivenAlignment) -> Path:
    """One archive for many cuts, or a file of the cut's own in a folder."""
    array = alignment.array.get("array", {})
    path = Path(array.get("storage_path") or "")
    return path / str(array.get("storage_key")) if path.is_dir() else path


def _seed(request: Request) -> Results:
    from corpusmill.speech.align.pretrained.given_words import seed_as_given

    pieces = SubwordTable(load_processor(request.model))
    return pieces.symbols, (seed_as_given(task, pieces) for task in request.tasks)


METHOD = Method(
    model=_MODEL,
    model_files=_model_files,
    seed=_seed,
    runs_network=False,
    check_corpus=_check_corpus,
    task=lambda utterance: Task(utterance.clip, utterance.text, utterance.token_alignment),
    task_files=_stored_files,
    # Estimates: the memory is that of importing Lhotse and PyTorch, and no audio is read.
    base_mb=600,
    mb_per_longest_hour=0,
    seconds_per_hour=5,
)

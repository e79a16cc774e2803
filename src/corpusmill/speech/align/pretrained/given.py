"""The `given` method: word starts from the `token_alignment` that a Lhotse cut already carries."""

from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.speech.align.pretrained.method import Method, Request, Results
from corpusmill.speech.align.pretrained.subwords import SubwordTable
from corpusmill.tokenizers.sentence_piece import load_processor
from corpusmill.workflow.planning.costs import Cost

_MODEL = "the SentencePiece model of the cuts' `token_alignment`"


def _model_files(model: str) -> list[Path]:
    if not Path(model).is_file():
        raise UserError(
            f"`align.model`: {model} is not a file. Method `given` needs {_MODEL}, such as "
            "lang_bpe_500/bpe.model."
        )
    load_processor(model)
    return [Path(model)]


def _check_corpus(name: str, files: list[Path]) -> None:
    if not files:
        raise UserError(
            f"Corpus {name!r} has no `token_alignment`. Method `given` needs `lhotse` cuts "
            "that carry one, as icefall's compute_ali.py writes them."
        )
    if not any(map(Path.is_file, files)):
        raise UserError(
            f"Corpus {name!r} keeps its `token_alignment` in {files[0]}, which does not exist."
        )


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
    given=lambda utterance: utterance.token_alignment,
    # Allowances: the memory is for importing Lhotse, and the time is small as no audio is read.
    base_cost=Cost(mem_mb=600),
    cost_per_hour=Cost(seconds=5),
)

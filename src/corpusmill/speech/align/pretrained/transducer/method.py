"""The `transducer` method: word starts from an icefall stateless transducer."""

from pathlib import Path

from corpusmill.runtime.extras import require
from corpusmill.speech.align.pretrained.method import (
    AUDIO_PER_HOUR,
    Method,
    Request,
    Results,
)
from corpusmill.speech.align.pretrained.transducer.files import find_transducer
from corpusmill.tokenizers.sentence_piece import load_processor
from corpusmill.workflow.planning.costs import Cost


def _model_files(model: str) -> list[Path]:
    files = find_transducer(Path(model))
    load_processor(files.sentencepiece)
    if files.is_onnx:
        require("onnxruntime", "`align.method: transducer`", "transducer")
    return files.all


def _seed(request: Request) -> Results:
    from corpusmill.speech.align.pretrained.transducer import seeds

    transducer, pieces = seeds.load_transducer(Path(request.model), request.device)
    results = seeds.seed_with_transducer(transducer, pieces, request.tasks, request.threads)
    return pieces.symbols, results


METHOD = Method(
    model="the transducer's folder",
    model_files=_model_files,
    seed=_seed,
    runs_network=True,
    # Allowances, not measurements. A large zipformer has 150 million weights, or 600 MB, beside
    # PyTorch; that is a fraction of the largest CTC model, and so is its time.
    base_cost=Cost(mem_mb=3000),
    cost_per_hour=Cost(seconds=600),
    cost_per_hour_of_the_longest=AUDIO_PER_HOUR,
)

"""The `transducer` method: word starts from an icefall stateless transducer."""

from pathlib import Path

from corpusmill.speech.align.pretrained.method import (
    AUDIO_MB_PER_HOUR,
    Method,
    Request,
    Results,
    require,
)
from corpusmill.speech.align.pretrained.transducer_files import find_transducer
from corpusmill.tokenizers.sentence_piece import load_processor


def _model_files(model: str) -> list[Path]:
    files = find_transducer(Path(model))
    load_processor(files.sentencepiece)
    if files.is_onnx:
        require("onnxruntime", extra="transducer")
    return files.all


def _seed(request: Request) -> Results:
    from corpusmill.speech.align.pretrained import transducer_seeds as seeds

    transducer, pieces = seeds.load_transducer(Path(request.model), request.device)
    results = seeds.seed_with_transducer(transducer, pieces, request.tasks, request.threads)
    return pieces.symbols, results


METHOD = Method(
    model="the transducer's folder",
    model_files=_model_files,
    seed=_seed,
    runs_network=True,
    # Estimates, not measurements: PyTorch with a large zipformer, whose 150 million weights take
    # 600 MB, at a third of the time allowed for CTC because it has fewer frames to a second.
    base_mb=3000,
    mb_per_longest_hour=AUDIO_MB_PER_HOUR,
    seconds_per_hour=600,
)

"""python -m benchmarks.recognition_peer MODEL CORPUS OUTPUT plain|times|whisperx

faster-whisper's batched pipeline: alone, with its own word times, or followed by WhisperX's
step, which is wav2vec2 and a forced alignment of each segment. PyTorch's CTC trellis stands in for
WhisperX's own, which is slower.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from faster_whisper import BatchedInferencePipeline, WhisperModel, decode_audio

_RATE, _CORES = 16000, 2


def _wav2vec2() -> Callable[[np.ndarray, str], None]:
    import torch
    from transformers import AutoModelForCTC, AutoTokenizer

    torch.set_num_threads(_CORES)
    name = "facebook/wav2vec2-base-960h"
    network, vocabulary = (
        AutoModelForCTC.from_pretrained(name),
        AutoTokenizer.from_pretrained(name).vocab,
    )

    @torch.inference_mode()
    def align(samples: np.ndarray, text: str) -> None:
        ids = [vocabulary[c] for c in text.upper().replace(" ", "|") if c in vocabulary]
        scores = network(torch.from_numpy(samples)[None]).logits.log_softmax(-1)
        if 0 < 2 * len(ids) < scores.shape[1]:
            torch.nn.functional.ctc_loss(
                scores[0], torch.tensor(ids), [scores.shape[1]], [len(ids)]
            )

    return align


def main(model: str, corpus: str, output: str, mode: str) -> None:
    whisper = BatchedInferencePipeline(WhisperModel(model, compute_type="int8", cpu_threads=_CORES))
    align, found = _wav2vec2() if mode == "whisperx" else None, {}
    for file in sorted(Path(corpus).glob("*/*.flac")):
        samples, words = decode_audio(str(file)), []
        for part in whisper.transcribe(samples, language="en", word_timestamps=mode == "times")[0]:
            timed = [(word.word, word.start, word.end) for word in part.words or ()]
            words += timed or [(word, part.start, part.end) for word in part.text.split()]
            if align:
                align(samples[round(part.start * _RATE) : round(part.end * _RATE)], part.text)
        found[file.stem] = words
    Path(output).write_text(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Loading an icefall transducer, and giving it a shard's audio."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.formats.alignments import Seed
from corpusmill.formats.audio.decoding import Samples, load_clip
from corpusmill.formats.audio.fbank import PRESETS, fbank
from corpusmill.formats.rejections import RecordError
from corpusmill.records import Rejection
from corpusmill.runtime.devices import Device, resolve_device
from corpusmill.runtime.parallel import ordered_map
from corpusmill.speech.align.pretrained.method import Task
from corpusmill.speech.align.pretrained.spelling import TargetTokens
from corpusmill.speech.align.pretrained.subwords import SubwordTable
from corpusmill.speech.align.pretrained.transducer.files import TransducerFiles, find_transducer
from corpusmill.speech.align.pretrained.transducer.words import Floats, Network, Transducer
from corpusmill.tokenizers.sentence_piece import load_processor

_SAMPLE_RATE = 16_000  # icefall's features are Lhotse's defaults.


def load_transducer(folder: Path, device: Device) -> tuple[Transducer, SubwordTable]:
    files = find_transducer(folder)
    pieces = SubwordTable(load_processor(files.sentencepiece))
    try:
        transducer = Transducer(_load_network(files, device), pieces.blank)
    except (UserError, MemoryError):
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower class.
        names = ", ".join(file.name for file in files.networks)
        cause = str(error).strip().rpartition("\n")[2]
        raise UserError(
            f"{folder}: cannot run {names} as an icefall transducer: "
            f"{cause}\n"
            "Export it with icefall's export-onnx.py, or with export.py --jit 1."
        ) from error
    if transducer.vocab_size != len(pieces.symbols):
        raise UserError(
            f"The transducer in {folder} has {transducer.vocab_size} outputs, but "
            f"{files.sentencepiece} has {len(pieces.symbols)} pieces. Supply the SentencePiece "
            "model that it was trained with."
        )
    return transducer, pieces


def seed_with_transducer(
    transducer: Transducer, pieces: SubwordTable, tasks: Sequence[Task], threads: int = 1
) -> Iterator[Seed | Rejection]:
    """One result for each task."""

    def seed(task: Task) -> Seed | Rejection:
        try:
            samples = load_clip(task.clip, _SAMPLE_RATE).samples
            features = features_of(samples, transducer)
            target = TargetTokens.of(task.words, pieces.speller.spell)
            words, tokens = transducer.align(features, target, len(samples) / _SAMPLE_RATE)
        except RecordError as error:
            return error.rejection(task.clip.id)
        return Seed(task.clip.id, words, tokens, has_ends=False)

    return ordered_map(seed, tasks, threads)


def features_of(samples: Samples, transducer: Transducer) -> Floats:
    return fbank(samples, _SAMPLE_RATE, transducer.network.mel_bins, **PRESETS["lhotse"])


def _load_network(files: TransducerFiles, device: Device) -> Network:
    if files.is_onnx:
        from corpusmill.speech.align.pretrained.transducer.onnx import OnnxTransducer

        return OnnxTransducer(files.networks, device)
    from corpusmill.speech.align.pretrained.transducer.script import ScriptTransducer

    return ScriptTransducer(files.networks[0], resolve_device(device))

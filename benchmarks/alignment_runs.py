"""Aligning a folder of recordings in this process, for figures that need many runs."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.alignment_corpora import Spans, transcript
from corpusmill.config.speech.features import FeatureSettings
from corpusmill.files import write_records
from corpusmill.formats.alignments import Alignment, read_alignments
from corpusmill.hashing import stable_int
from corpusmill.records import Clip, Transcript
from corpusmill.speech.align.hmm.align import align_shard
from corpusmill.speech.align.hmm.training.sample import CorpusSample
from corpusmill.speech.align.hmm.training.train import train_aligner
from corpusmill.speech.features.extract import extract_features

ENCODER = "openai/whisper-tiny"
_REVISION = "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
_THREADS = 2
_TUNING_SINGER = "barbaros"  # The hash would set both singers aside.

Alignments = dict[str, Alignment]


def align(
    files: list[Path],
    aligner: Path | None = None,
    encode: bool = False,
    edit: Callable[[Transcript], Transcript] = lambda transcript: transcript,
) -> Alignments:
    """By each file's name. The aligner is trained, and saved as `aligner`, unless that exists."""
    clips = [Clip(audio.stem, str(audio), "", 0) for audio in files]
    transcripts = [edit(Transcript(a.stem, a.parent.name, transcript(a))) for a in files]
    with tempfile.TemporaryDirectory() as name:
        work, settings = Path(name), FeatureSettings()
        sample, aligner = CorpusSample(work / "0"), aligner or work / "aligner"
        extract_features(clips, settings, sample.features, _THREADS)
        write_records(sample.transcripts, transcripts)
        encoded = _encode(clips, sample.features / "encoded") if encode else None
        if not aligner.exists():
            train_aligner(work, settings, None, aligner, _THREADS)
        output = work / "alignments"
        align_shard(
            sample.transcripts, True, aligner, sample.features, output, None, _THREADS, encoded
        )
        return {alignment.id: alignment for alignment in read_alignments(output)}


def _encode(clips: list[Clip], output: Path) -> Path:
    from corpusmill.speech.align.encoder.encode import encode_shard
    from corpusmill.speech.models import Pretrained

    encode_shard(clips, Pretrained(ENCODER, _REVISION), output, "cpu")
    return output


def is_set_aside(name: str) -> bool:
    """Whether no choice was made by these labels. TIMIT's names start with their speaker."""
    speaker = name.split("_")[0]
    return speaker != _TUNING_SINGER and stable_int("set aside", speaker) % 2 == 1


def errors_ms(found: Alignments, labels: Spans) -> Spans:
    """Of the start and the end of each spoken word. Labels may leave unspoken words out."""
    errors = {}
    for name in labels.keys() & found.keys():
        words = found[name].words
        if len(words) != len(labels[name]):
            words = [word for word in words if not word.role]
        if len(words) == len(labels[name]):
            error = 1000 * np.abs([(word.start_s, word.end_s) for word in words] - labels[name])
            errors[name] = error[~np.isnan(error[:, 0])]
    return errors


def mean_errors(found: Alignments, labels: Spans) -> str:
    """Over all labels, and over each part."""
    errors = errors_ms(found, labels)
    whole, tuning, aside = (
        np.vstack([errors[name] for name in errors if is_set_aside(name) in parts])
        for parts in ((False, True), (False,), (True,))
    )
    return (
        f"{whole.mean():.1f} ms over {len(whole)} words "
        f"(tuning part {tuning.mean():.1f}, set aside {aside.mean():.1f})"
    )

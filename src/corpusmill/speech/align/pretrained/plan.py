"""Planning the methods that seed the HMM."""

import importlib.util
from dataclasses import replace
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.records import GivenAlignment
from corpusmill.speech.align.pretrained.transducer_files import find_transducer
from corpusmill.tokenizers.sentence_piece import load_processor
from corpusmill.workflow.costs import Cost
from corpusmill.workflow.jobs import Stage
from corpusmill.workflow.planner import Argument, Planner
from corpusmill.workflow.shards import SpeechShard

SEED = Stage("seed_words", f"{__package__}.shard:seed_words", 1, "words")

# On one CPU thread. The size of a model is not known here, so these are for a large one.
_MEMORY_MB = {"ctc": 7000, "transducer": 3000, "given": 600}
_SECONDS_PER_HOUR = {"ctc": 1800, "transducer": 600, "given": 5}


def add_jobs(planner: Planner) -> None:
    align = planner.config.speech.align
    if align.method == "hmm" or align.model is None:
        return
    is_given = align.method == "given"
    check = {"ctc": _ctc_files, "transducer": _transducer_files, "given": _given_files}
    files = check[align.method](align.model)
    model = planner.content(align.model, files) if files else align.model
    if is_given:
        _require_alignments(planner)
    for shard in planner.all_shards:
        tasks = _tasks(planner, shard, is_given)
        planner.add(
            replace(SEED, runs_network=not is_given),
            shard.wildcards,
            {"method": align.method, "model": model, "language": align.language, "tasks": tasks},
            Cost(
                mem_mb=_MEMORY_MB[align.method] + 3000 * shard.longest_hours * (not is_given),
                seconds=20 + _SECONDS_PER_HOUR[align.method] * shard.hours,
                disk_mb=2 * shard.hours,
            ),
        )


def _tasks(planner: Planner, shard: SpeechShard, is_given: bool) -> Argument:
    """Known by the content of their audio and stored alignments, wherever those lie."""
    tasks, identities = [], []
    for utterance, audio in zip(shard.utterances, shard.audio_identity, strict=True):
        given = utterance.token_alignment if is_given else None
        tasks.append({"clip": utterance.clip, "text": utterance.text, "given": given})
        stored = given and _stored_identity(planner, given)
        identities.append({**audio, "text": utterance.text, "given": stored})
    return planner.records(tasks, identities)


def _stored_identity(planner: Planner, given: GivenAlignment) -> object:
    file = _stored_file(given)
    content = planner.cache.content_digest(file) if file.is_file() else None
    array = given.array.get("array", {}) | {"storage_path": content}
    return replace(given, array=given.array | {"array": array})


def _ctc_files(model: str) -> list[Path]:
    _require("transformers", extra="ctc")
    folder = Path(model)
    if not folder.is_absolute():  # A name on the hub.
        return []
    if not (folder / "config.json").is_file():
        raise UserError(
            f"`align.model`: {folder} is not a Hugging Face model's folder; it has no config.json."
        )
    # Subfolders hold a trainer's checkpoints or a language model, which are not read.
    return sorted(file for file in folder.glob("[!.]*") if file.is_file())


def _transducer_files(model: str) -> list[Path]:
    files = find_transducer(Path(model))
    load_processor(files.sentencepiece)
    if files.is_onnx:
        _require("onnxruntime", extra="transducer")
    return files.all


def _given_files(model: str) -> list[Path]:
    if not Path(model).is_file():
        raise UserError(
            f"`align.model`: {model} is not a file. Method `given` needs the SentencePiece model "
            "of the cuts' `token_alignment`, such as lang_bpe_500/bpe.model."
        )
    load_processor(model)
    return [Path(model)]


def _require(module: str, extra: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise UserError(
            f"`align.method: {extra}` needs {module}, which is not installed. "
            f"Run: pip install 'corpusmill[{extra}]'"
        )


def _require_alignments(planner: Planner) -> None:
    for corpus, scan in planner.scans.items():
        given = [u.token_alignment for u in scan.utterances if u.token_alignment]
        if not given:
            raise UserError(
                f"Corpus {corpus!r} has no `token_alignment`. Method `given` needs `lhotse` cuts "
                "that carry one, as icefall's compute_ali.py writes them."
            )
        if not any(_stored_file(alignment).is_file() for alignment in given):
            raise UserError(
                f"Corpus {corpus!r} keeps its `token_alignment` in {_stored_file(given[0])}, "
                "which does not exist."
            )


def _stored_file(alignment: GivenAlignment) -> Path:
    """One archive for many cuts, or a file of the cut's own in a folder."""
    array = alignment.array.get("array", {})
    path = Path(array.get("storage_path") or "")
    return path / str(array.get("storage_key")) if path.is_dir() else path

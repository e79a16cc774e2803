"""A record of what each stage writes for a small build, beside its code version.

After raising a stage's version, renew the record: python -m tests.workflow.fingerprints
"""

import gzip
import hashlib
import json
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import llvmlite.binding
import numpy as np
import soundfile
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from corpusmill.speech.recogniser.recipe import Recipe
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.planning.plan import load_plan
from corpusmill.workflow.receipts.receipt import read_receipt
from tests.corpora.writing import recording, supervision, write, write_json_lines
from tests.speech.align.encoder.tiny_encoder import save_encoder
from tests.support import ROOT, Project, check_out, run
from tests.workflow.corpus import DEMO, small_project

RECORD = Path(__file__).with_name("fingerprints.json")
TARGETS = ["features", "tokenizers", "words", "egs", "splice", "datasets", "mlm", "probe", "report"]


def arithmetic() -> str:
    """What the last bits of a sum depend on: the processor's instructions, and the libraries."""
    processor = llvmlite.binding.get_host_cpu_features().flatten()
    libraries = (ROOT / "envs/requirements.txt").read_text()
    libraries += soundfile.__libsndfile_version__  # Outside a wheel, it is the system's.
    return hashlib.sha256((processor + libraries).encode()).hexdigest()[:16]


def from_recordings_and_text(folder: Path) -> Project:
    project = small_project(folder, rounds=1)
    project.settings["device"] = "cpu"
    project.settings["speech"]["corpora"]["talk"]["write"] = ["elan", "subtitles"]
    project.settings["speech"]["corpora"]["noise"] = {"path": "audio/john", "format": "audio"}
    project.settings["tokenizers"]["kinds"].append("sentencepiece")
    project.settings["speech"]["egs"] = {"shuffle": True, "valid_speakers": 1}
    project.settings["speech"] |= {
        "features": {"preset": "lhotse"},
        "speeds": [0.9, 1],
        "split": {"dev": 0.2},
        "export": {"formats": ["lhotse", "huggingface", "ljspeech", "shar"], "loudness_lufs": -23},
    }
    project.settings["text"] |= {"clean": True, "deduplicate": True}
    project.settings["text"]["export"] = {"formats": ["jsonl", "tokens"]}
    project.settings["text"].setdefault("mlm", {})["held_out"] = 0.1
    project.settings["text"]["parsed"] = {"write": True}
    project.settings["text"]["probe"] = {
        "steps": 3,
        "subwords": True,
        "sentence": "The <MSK> turned.",
    }
    project.build(*TARGETS)
    return project


def from_given_alignments_and_parsed_text(folder: Path) -> Project:
    """The stages that the other build has no use for."""
    audio, text = folder / "cori/cori-01.opus", "ab ba"  # Outputs must not name the checkout.
    write(audio, (DEMO / "speech/cori" / audio.name).read_bytes())
    write(folder / "parsed.txt", "1/0.5/7:9; 0.9/2/8:8,5:6\n\n1/0.5/7:9\n")
    with (folder / "bpe.model").open("wb") as model:
        options = {"model_type": "char", "minloglevel": 2}
        SentencePieceTrainer.train(sentence_iterator=iter([text]), model_writer=model, **options)
    tokens = SentencePieceProcessor(str(folder / "bpe.model")).encode(text)
    np.save(folder / "tokens.npy", np.outer(tokens, [0, 0, 1, 0]).ravel())
    stored = {"storage_type": "numpy_files", "storage_path": ".", "storage_key": "tokens.npy"}
    array = {"array": stored | {"shape": [24]}, "temporal_dim": 0, "frame_shift": 0.04, "start": 0}
    cut = {"start": 0, "duration": 1, "recording": recording("a", audio)}
    cut |= {
        "supervisions": [supervision("a", "a", 0, 1, text)],
        "custom": {"token_alignment": array},
    }
    write_json_lines(folder / "cuts.jsonl", [cut])
    speech = {
        "corpora": {"it": {"path": "cuts.jsonl", "format": "lhotse"}},
        "align": {
            "method": "given",
            "model": "bpe.model",
            "encoder": save_encoder(folder / "encoder", "whisper"),
        },
    }
    corpora = {"it": {"path": "parsed.txt", "format": "parsed"}}
    project = Project(folder, {"speech": speech, "text": {"corpora": corpora}})
    project.settings["device"] = "cpu"
    project.build("--until", "seed_words", "encode_audio", "read_parsed")
    return project


def from_untranscribed_recordings(folder: Path) -> Project:
    write(folder / "audio/a.opus", (DEMO / "speech/john/john-01.opus").read_bytes())
    write(folder / "book.txt", (DEMO / "speech/john/john-01.txt").read_bytes())
    heard = {"path": "audio", "format": "folder"}
    speech = {
        "corpora": {"heard": heard, "read": heard | {"book": "book.txt"}},
        "transcribe": {"model": "openai/whisper-tiny"},
    }
    project = Project(folder, {"device": "cpu", "speech": speech})
    project.build("--until", "recognise", "find_passages")
    return project


def from_a_minute_of_transcripts(folder: Path) -> Project:
    for file in (DEMO / "speech/cori").iterdir():
        write(folder / "audio" / file.name, file.read_bytes())
    speech = {"corpora": {"talk": {"path": "audio"}}, "align": {"drop_suspect": False}}
    project = Project(folder, {"device": "cpu", "speech": speech})
    with patch.object(Recipe, "fitted", lambda *_, **__: Recipe(32, 1, 1, 1200, 2, 0.003)):
        project.build("recogniser")
    return project


def take_fingerprints(scratch: Path) -> dict:
    """Of every stage."""
    versions, hashes, follows = {}, defaultdict(hashlib.sha256), defaultdict(set)
    others = from_given_alignments_and_parsed_text, from_untranscribed_recordings
    for build in (from_recordings_and_text, *others, from_a_minute_of_transcripts):
        # Outputs hold absolute paths, and offsets that count their bytes, so fix the path's length.
        project = build(Path(os.fsdecode(bytes(scratch / build.__name__).ljust(200, b"x"))))
        layout = Layout(project.results)
        for job in load_plan(project.results).jobs:
            if receipt := read_receipt(layout.receipt(job.name)):
                versions[job.stage.rule] = job.stage.version
                follows[job.stage.rule] |= {name.partition("/")[0] for name in job.after}
                for file in sorted(receipt.files.keys() - {"report.html"}):  # It shows times.
                    hashes[job.stage.rule].update(file.encode() + content_of(project, file))
    stages = {rule: [versions[rule], hashes[rule].hexdigest()[:16]] for rule in versions}
    return {"arithmetic": arithmetic(), "stages": stages, "follows": follows}


def content_of(project: Project, file: str) -> bytes:
    """Without the folder's path, or the quotes that a command may put around it."""
    content = (project.results / file).read_bytes()
    content = gzip.decompress(content) if file.endswith(".gz") else content
    if file == "summary.json":
        content = json.dumps(
            json.loads(content) | {"resources": "times", "written": "a date"}
        ).encode()
    return content.replace(bytes(project.folder), b"").replace(b"'", b"")


def recorded_here(scratch: Path) -> dict:
    """The record, as this machine would have written it.

    Another processor or library rounds differently, so there the commit that last renewed the
    record takes its fingerprints again. That needs the project's history, and fails without it.
    """
    recorded = json.loads(RECORD.read_text())
    if recorded["arithmetic"] == arithmetic():
        return recorded
    log = run(shutil.which("git"), "log", "-1", "--format=%H", "--", RECORD, cwd=ROOT)
    (scratch / "then").mkdir()
    then = check_out(log.stdout.strip(), scratch / "then")
    environment = os.environ | {"PYTHONPATH": str(then / "src")}
    run(
        sys.executable,
        "-m",
        "tests.workflow.fingerprints",
        "--unchecked",
        cwd=then,
        env=environment,
    )
    return json.loads((then / RECORD.relative_to(ROOT)).read_text())


def unversioned_change(recorded: dict, taken: dict) -> str | None:
    """The first stage whose output changed while its version, and those it follows, did not."""
    excused = set()
    for rule, (version, fingerprint) in taken["stages"].items():
        old_version, old_fingerprint = recorded["stages"].get(rule, (None, None))
        if version != old_version or excused & taken["follows"][rule]:
            excused.add(rule)
        elif fingerprint != old_fingerprint:
            return rule
    return None


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        taken = take_fingerprints(scratch)
        if "--unchecked" not in sys.argv and (
            rule := unversioned_change(recorded_here(scratch), taken)
        ):
            sys.exit(f"The output of {rule} has changed. Raise its Stage's version first.")
    del taken["follows"]
    RECORD.write_text(json.dumps(taken, indent=1) + "\n")

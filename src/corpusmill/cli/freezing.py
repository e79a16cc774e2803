"""Copying what a build has learned to frozen/."""

import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from corpusmill.corpora.speech import splits
from corpusmill.errors import UserError
from corpusmill.files import atomic, copy_folder, read_json, write_json
from corpusmill.formats import speakers
from corpusmill.formats.decisions import audio_mark
from corpusmill.hashing import file_digest
from corpusmill.records import Clip
from corpusmill.speech.align.realignment.publish import publish_aligner
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.planning.frozen import HEADER, TRAINED_ON, VERSION, Frozen, settings_of
from corpusmill.workflow.planning.jobs import RECORDS_KEY
from corpusmill.workflow.planning.plan import Plan, load_plan
from corpusmill.workflow.receipts.lock import lock_output_dir
from corpusmill.workflow.receipts.receipt import Receipt, all_receipts

Copier = Callable[[Path], object]


def freeze_build(output_dir: Path) -> str:
    """Parts that are frozen already stay as they are. Returns what to tell the user."""
    layout = Layout(output_dir)
    if not layout.plan.exists():
        raise UserError(f"{output_dir} holds no build to freeze. Build it first.")
    with lock_output_dir(layout):
        plan = load_plan(output_dir)
        frozen, build = Frozen(layout), _Build(plan, layout)
        parts = {part: find() for part, find in build.parts.items() if part not in frozen.settings}
        new = {part: copy for part, copy in parts.items() if copy}
        if not new and not frozen.settings:
            raise UserError(f"The build in {output_dir} has learned nothing yet. Build it first.")
        config = plan.config.model_dump(mode="json")
        settings = frozen.settings | {part: settings_of(part, config) for part in new}
        shards = build.members() if "speakers" in new else sorted(frozen.shards)
        # A part counts only once it is there, so the header can come first.
        write_json(
            frozen.folder / HEADER, {"version": VERSION, "settings": settings, "shards": shards}
        )
        if marks := build.trained_on(new):
            earlier = {part: sorted(own) for part, own in frozen.trained_on().items()}
            write_json(frozen.folder / TRAINED_ON, {"version": VERSION} | earlier | marks)
        for part, copy in new.items():
            with atomic(frozen.folder / part) as draft:
                copy(draft)
    said = [f"Froze {_names(new)} in {frozen.folder}."] * bool(new)
    said += [f"Frozen before, and kept as it was: {_names(frozen.settings)}."] * bool(
        frozen.settings
    )
    return "\n".join([*said, "Later builds use them. Delete that folder to learn them anew."])


class _Build:
    """What is there, even if the corpus has changed since: that is what must not move."""

    def __init__(self, plan: Plan, layout: Layout) -> None:
        self._root, self._receipts = layout.output_dir, all_receipts(layout)
        self._layout, self._text = layout, plan.config.text.corpora.values()
        self._planned = {job.name for job in plan.jobs}
        self._splits, self._split = layout.provenance / splits.FILE, plan.config.speech.split
        self.parts: dict[str, Callable[[], Copier | None]] = {
            "aligner": self._aligner,
            "speakers": self._speakers,
            "tokenizers": self._tokenizers,
            "recogniser": partial(self._folder, "publish_recogniser"),
            "analyzer": partial(self._folder, "train_analyzer"),
            "vocab": partial(self._folder, "build_vocabularies"),
            "text_tokenizer": partial(self._folder, "train_text_tokenizer"),
            splits.FILE: self._partition,
        }

    def members(self) -> list[str]:
        return sorted(receipt.identity["members"] for receipt in self._done("align"))

    def trained_on(self, parts: Iterable[str]) -> dict[str, list[str]]:
        """For those that learn from speech, the audio that was in `train` and in no other split."""
        train, held = set[str](), set[str]()
        for name in self._planned & self._receipts.keys():
            if name.startswith(("cut_pieces/", "list_pieces/")):
                clips, listed = (self._records(name, key) for key in ("clips", "listed"))
                for clip, (_, _, split, _) in zip(clips, listed, strict=True):
                    (train if split == "train" else held).add(audio_mark(Clip(**clip)))
        reads_speech = any(corpus.format == "transcripts" for corpus in self._text)
        learners = (
            "aligner",
            "tokenizers",
            "recogniser",
            *("analyzer", "vocab", "text_tokenizer") * reads_speech,
        )
        return {part: sorted(train - held) for part in parts if part in learners}

    def _records(self, job: str, argument: str) -> Any:
        (name,) = self._receipts[job].identity[argument][RECORDS_KEY]
        return read_json(self._layout.records(name))

    def _aligner(self) -> Copier | None:
        networks = sorted(self._outputs("train_network"), key=lambda path: (len(path.name), path))
        return next(
            (partial(publish_aligner, hmm, networks) for hmm in self._outputs("train_aligner")),
            None,
        )

    def _speakers(self) -> Copier | None:
        shards = self._outputs("align")
        if any("members" not in receipt.identity for receipt in self._done("align")):
            raise UserError(
                "The alignments lack the statistics of their speakers. Build again first."
            )

        def join(draft: Path) -> None:
            draft.mkdir()
            for shard in shards:
                with (draft / f"{shard.parents[2].name}.jsonl").open("ab") as file:
                    file.write((shard / speakers.FILE).read_bytes())

        return join if shards else None

    def _tokenizers(self) -> Copier | None:
        kinds = self._outputs("train_tokenizer")

        def copy(draft: Path) -> None:
            for kind in kinds:
                copy_folder(kind, draft / kind.name)

        return copy if kinds else None

    def _partition(self) -> Copier | None:
        is_carved = (self._split.dev or self._split.test) and self._splits.exists()
        return partial(shutil.copyfile, self._splits) if is_carved else None

    def _folder(self, rule: str) -> Copier | None:
        return next((partial(copy_folder, folder) for folder in self._outputs(rule)), None)

    def _done(self, rule: str) -> list[Receipt]:
        """A shard that the plan has since lost may still have the times that are in the outputs."""
        own = [r for name, r in self._receipts.items() if name.partition("/")[0] == rule]
        if stale := [r.job for r in own if r.job in self._planned and not self._is_sound(r)]:
            raise UserError(f"The job {stale[0]} is not up to date. Build again first.")
        return [r for r in own if r.job in self._planned or (rule == "align" and self._is_sound(r))]

    def _outputs(self, rule: str) -> list[Path]:
        return [self._root / receipt.outputs[0] for receipt in self._done(rule)]

    def _is_sound(self, receipt: Receipt) -> bool:
        """Whether what it learned is whole, and goes with the other models that are there now."""
        learned = (
            (self._root / file, digest)
            for file, (_, digest) in receipt.files.items()
            if not receipt.job.startswith("align/") or file.endswith(speakers.FILE)
        )
        models = (self._receipts.get(name) for name in receipt.after if name.startswith("train_"))
        return (
            receipt.finished
            and all(path.is_file() and file_digest(path) == digest for path, digest in learned)
            and all(m and m.digest_of(m.outputs) == receipt.after[m.job] for m in models)
        )


def _names(parts: Iterable[str]) -> str:
    return ", ".join(part.removesuffix(".json") for part in parts)

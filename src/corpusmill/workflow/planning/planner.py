"""What each stage's planner sees, and how it adds jobs."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from corpusmill.config.root import Config
from corpusmill.corpora.cache import ScanCache
from corpusmill.corpora.corrections.gather import gather_corrections
from corpusmill.corpora.decisions.applying import decisions_by_corpus, strays
from corpusmill.corpora.speech.scan import scan_speech
from corpusmill.corpora.speech.splits import assign_splits, describe_splits
from corpusmill.corpora.text.shards import scan_text_corpora
from corpusmill.formats.rejections import check_rejected_share
from corpusmill.hashing import digest
from corpusmill.records import Split, TextShard
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.planning.costs import NOTHING, PYTHON, Cost
from corpusmill.workflow.planning.jobs import RECORDS_KEY, Job, Stage, job_name
from corpusmill.workflow.planning.shards import SpeechShard, cut_shards
from corpusmill.workflow.receipts.adoption import edited_outputs


@dataclass(frozen=True)
class Argument:
    """A value for a stage's function, and what stands for it in the job's identity."""

    value: object
    identity: object = None
    """None if it cannot change the result, as where a corpus happens to lie."""


class Planner:
    """The scanned corpora, and the jobs planned so far."""

    def __init__(self, config: Config, cache: ScanCache) -> None:
        self.config = config
        self.cache = cache
        self.jobs: list[Job] = []
        self.stored_records: dict[str, bytes] = {}
        self.notes: list[str] = []
        """Lines for the summary that opens a build."""
        decisions = decisions_by_corpus(config.output_dir)
        self.notes += strays(decisions, config.speech.corpora)
        self.audio_scans = {
            name: scan_speech(c, cache, config.output_dir, decisions=decisions[name])
            for name, c in config.speech.corpora.items()
        }
        edited = edited_outputs(Layout(config.output_dir), self.audio_scans, cache)
        self.corrections = gather_corrections(config, self.audio_scans, edited, cache)
        self.notes += self.corrections.notes
        self.audio_shards: dict[str, list[SpeechShard]] = {}
        for name, scan in self.audio_scans.items():
            kept = len(scan.utterances)
            check_rejected_share(name, scan.rejections, kept, config.max_rejected_share)
            self.audio_shards[name] = cut_shards(name, scan.utterances, config.speech.shard_size)
        self.untranscribed = [n for n, c in config.speech.corpora.items() if not c.has_transcripts]
        self.scans = {n: s for n, s in self.audio_scans.items() if n not in self.untranscribed}
        """Of the corpora that have transcripts, as `shards` are."""
        self.shards = {name: self.audio_shards[name] for name in self.scans}
        self.carving, warnings = assign_splits(
            config, self.scans, Layout(config.output_dir).carving
        )
        self.notes += describe_splits(self.scans.values(), self.carving) + warnings
        self.held_out: dict[str, dict[str, Split]] = {
            name: {u.id: u.split for u in scan.utterances if u.split != "train"}
            for name, scan in self.audio_scans.items()
        }
        """By corpus, the split of each utterance that is not `train`."""
        self.text_shards = scan_text_corpora(config, self.scans, cache)

    @property
    def all_shards(self) -> list[SpeechShard]:
        return [shard for shards in self.shards.values() for shard in shards]

    def hours(self, corpus: str) -> float:
        return sum(shard.hours for shard in self.audio_shards[corpus])

    def jobs_of(self, rule: str) -> list[Job]:
        return [job for job in self.jobs if job.stage.rule == rule]

    def add(
        self,
        stage: Stage,
        wildcards: Mapping[str, object],
        arguments: Mapping[str, Any] | None = None,
        cost: Cost = NOTHING,
    ) -> None:
        """Plan a job. Its rule says what it takes from other jobs.

        It is stale when an argument changes, so pass only what matters, or an `Argument`.
        """
        given = {
            key: value if isinstance(value, Argument) else Argument(value, value)
            for key, value in (arguments or {}).items()
        }
        identity = {key: one.identity for key, one in given.items() if one.identity is not None}
        identity["code version"] = stage.version
        if stage.holds_paths:
            identity["output_dir"] = self.config.output_dir
        values = {key: one.value for key, one in given.items()}
        named = {key: str(value) for key, value in wildcards.items()}
        name = job_name(stage.rule, named)
        self.jobs.append(Job(name, stage, named, _plain(values), _plain(identity), PYTHON + cost))

    def records(self, records: object, identity: object = None) -> Argument:
        """Bulky records or their JSON, stored once however many jobs take them.

        A dry-run names the records that changed, by their `id` or `path`.
        """
        stored = self._store(records)
        return Argument(stored, stored if identity is None else self._store(identity))

    def content(self, value: object, files: Iterable[Path]) -> Argument:
        """A value that leads to files, such as a model's folder. Only their content counts."""
        return Argument(value, {"content": [*map(self.cache.content_digest, files)]})

    def text(self, corpus: str, shard: TextShard) -> Argument:
        """A shard of a text corpus, wherever that lies."""
        content = to_json(shard)
        root = self.config.text.corpora[corpus].path
        return self.records(content, without_path(content, root) if root else None)

    def _store(self, records: object) -> dict[str, str]:
        content = records if isinstance(records, bytes) else to_json(records)
        name = digest(content)
        self.stored_records[name] = content
        return {RECORDS_KEY: name}


def without_path(content: bytes, root: Path) -> bytes:
    """JSON with `.` in place of a folder or file, so that its digest outlasts a move."""
    return content.replace(to_json(root).strip(b'"'), b".")


def _plain(value: object) -> Any:
    return json.loads(to_json(value))

"""What each stage's planner sees, and how it adds jobs."""

import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from pydantic_core import to_json

from corpusmill.config.root import Config
from corpusmill.corpora.cache import ScanCache
from corpusmill.corpora.scan import scan_speech
from corpusmill.corpora.text_shards import scan_text_corpora
from corpusmill.formats.rejections import check_rejected_share
from corpusmill.hashing import digest
from corpusmill.speech.align.hmm.sample import choose_sample
from corpusmill.workflow.jobs import RECORDS_KEY, Cost, Job, Spec, Stage
from corpusmill.workflow.shards import SpeechShard, cut_shards


class Planner:
    """The scanned corpora, and the jobs planned so far."""

    def __init__(self, config: Config, cache: ScanCache) -> None:
        self.config = config
        self.cache = cache
        self.jobs: list[Job] = []
        self.stored_records: dict[str, bytes] = {}
        self.notes: list[str] = []
        """Lines for the summary that opens a build."""
        self.rounds = 0
        """How many realignment rounds there are; set by their planner."""
        self.scans = {
            name: scan_speech(c, cache, config.output_dir)
            for name, c in config.speech.corpora.items()
        }
        self.shards: dict[str, list[SpeechShard]] = {}
        for name, scan in self.scans.items():
            kept = len(scan.utterances)
            check_rejected_share(name, scan.rejections, kept, config.max_rejected_share)
            self.shards[name] = cut_shards(name, scan.utterances, config.speech.shard_size)
        self.text_shards = scan_text_corpora(config, self.scans, cache)

    @property
    def all_shards(self) -> list[SpeechShard]:
        return [shard for shards in self.shards.values() for shard in shards]

    @cached_property
    def training_sample(self) -> dict[str, str]:
        """An argument that says what to train on, with an entry for each of `all_shards`."""
        shards = [(shard.corpus, shard.utterances) for shard in self.all_shards]
        return self.records(choose_sample(shards, self.config.seed))

    def add(
        self,
        stage: Stage,
        wildcards: Mapping[str, object],
        arguments: Mapping[str, Any] | None = None,
        *,
        sources: Iterable[str] = (),
        cost: Cost = Cost(),  # noqa: B008 - frozen
    ) -> None:
        """Plan a job. It is stale when `arguments` or `sources` change, so pass only what matters.

        What it takes from other jobs is known from its rule.
        """
        values = {key: str(value) for key, value in wildcards.items()}
        name = "/".join([stage.rule, *values.values()])
        plain = json.loads(to_json(arguments or {}))
        spec = Spec(name, stage, self.config.output_dir, plain, list(sources))
        self.jobs.append(Job(spec, values, cost))

    def records(self, records: object) -> dict[str, str]:
        """An argument for bulky records or their JSON, stored once however many jobs take them."""
        content = records if isinstance(records, bytes) else to_json(records)
        name = digest(content)
        self.stored_records[name] = content
        return {RECORDS_KEY: name}

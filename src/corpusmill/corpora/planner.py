"""What each stage's planner sees of the corpora, and the plan that they make together."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from corpusmill.config.root import Config
from corpusmill.corpora.corrections.gather import gather_corrections
from corpusmill.corpora.decisions.pairing import divide_and_pair
from corpusmill.corpora.speech import splits
from corpusmill.corpora.speech.shards import SpeechShard
from corpusmill.corpora.text.shards import scan_text_corpora
from corpusmill.formats.rejections import SKIPPED_FILE, check_rejected_share
from corpusmill.hashing import digest
from corpusmill.records import Clip, Split, TextShard, Utterance
from corpusmill.stages import STAGES
from corpusmill.wording import count, duration, size
from corpusmill.workflow.planning.cache import ScanCache
from corpusmill.workflow.planning.frozen import Frozen
from corpusmill.workflow.planning.plan import Plan
from corpusmill.workflow.planning.planner import Argument, Planner, as_json, joined, without_path

OfUtterances = Callable[..., Any]
"""A module's own function, of a shard's utterances and further arguments, and of nothing else."""


class CorpusPlanner(Planner):
    """The plan holds audio, ids, speakers and splits. Transcripts are a job's output."""

    def __init__(self, config: Config, cache: ScanCache) -> None:
        super().__init__(config, cache)
        self.frozen = Frozen(self.plan.layout)
        division, self.decisions = divide_and_pair(config, cache)
        self.corpora = division.corpora
        for name, corpus in self.corpora.items():
            if (others := self.decisions[name].others).not_applied:
                self.plan.warnings.append(others.warning)
            check_rejected_share(name, corpus.rejections, corpus.size, config.max_rejected_share)
        self.audio_shards = {name: corpus.shards for name, corpus in self.corpora.items()}
        self.untranscribed = [n for n, c in config.speech.corpora.items() if not c.has_transcripts]
        self.shards = {n: s for n, s in self.audio_shards.items() if n not in self.untranscribed}
        """Of the corpora that have transcripts."""
        self.corrected = gather_corrections(self.plan, self.shards, self.decisions, cache)
        self.notes += division.notes
        if division.partition:
            self.plan.files[self.plan.layout.provenance / splits.FILE] = division.partition.encode()
        self.text_shards = scan_text_corpora(config, self.shards, cache)
        self.text_mb = sum(s.size_bytes for own in self.text_shards.values() for s in own) / 1e6

    @property
    def all_shards(self) -> list[SpeechShard]:
        return [shard for shards in self.shards.values() for shard in shards]

    @property
    def fixed_aligner(self) -> Path | None:
        """The saved or the frozen one, if none is to be trained."""
        return self.config.speech.align.saved_aligner or self.frozen.find("aligner")

    def hours(self, corpus: str) -> float:
        return self.corpora[corpus].hours

    def fact(self, shard: SpeechShard, function: OfUtterances, *arguments: object) -> Any:
        """`function(utterances, *arguments)` as plain JSON, remembered while the shard stays."""
        return shard.fact(self.cache, function, *arguments)

    def shard_records(
        self, shard: SpeechShard, function: OfUtterances, *arguments: object
    ) -> Argument:
        """Likewise as `records`, of which only the digest is remembered."""
        name = self.fact(shard, _digest_of, function, *arguments)
        stored = self.later(name, lambda: as_json(function(shard.load(), *arguments)))
        return Argument(stored, stored)

    def corpus_records(self, corpus: str, function: OfUtterances, *arguments: object) -> Argument:
        """Those of all its shards, joined."""
        return joined(
            self.shard_records(s, function, *arguments) for s in self.audio_shards[corpus]
        )

    def audio(self, shard: SpeechShard) -> Argument:
        """A shard's clips, known by their content and not by where their files lie."""
        clips, identity = (self.shard_records(shard, one).value for one in (clips_of, samples_of))
        return Argument(clips, identity)

    def held_out(self, corpus: str) -> Argument:
        """The split of each utterance that is not `train`."""
        return self.corpus_records(corpus, held_out_of)

    def text(self, corpus: str, shard: TextShard) -> Argument:
        """A shard of a text corpus, wherever that lies."""
        if shard.speech:
            return self.records(
                TextShard(shard.name, shard.format, split_sentences=shard.split_sentences)
            )
        root = self.config.text.corpora[corpus].path
        return self.records(shard, without_path(shard, root) if root else None)


def make_plan(config: Config, cache: ScanCache) -> Plan:
    """Scan the corpora and plan every job. Nothing is written to `output_dir`."""
    planner = CorpusPlanner(config, cache)
    corpora = {"audio": planner.corpora, "speech": planner.shards, "text": planner.text_shards}
    for module, needed in STAGES.items():
        if needed is None or corpora[needed]:
            import_module(module).add_jobs(planner)
    planner.notes[:0] = _describe_corpora(planner)
    planner.notes += planner.frozen.notes(config)
    return planner.plan


def clips_of(utterances: list[Utterance]) -> list[Clip]:
    return [utterance.clip for utterance in utterances]


def samples_of(utterances: list[Utterance]) -> list[dict[str, str]]:
    """What each clip's samples depend on."""
    return [
        {"id": c.id, "audio": f"{c.digest} {c.offset_s} {c.duration_s} {c.channel} {c.speed}"}
        for c in clips_of(utterances)
    ]


def training_ids(utterances: list[Utterance]) -> list[str]:
    return [u.id for u in utterances if u.split == "train"]


def held_out_of(utterances: list[Utterance]) -> dict[str, Split]:
    return {u.id: u.split for u in utterances if u.split != "train"}


def _digest_of(utterances: list[Utterance], function: OfUtterances, *arguments: object) -> str:
    return digest(as_json(function(utterances, *arguments)))


def _describe_corpora(planner: CorpusPlanner) -> list[str]:
    lines = []
    for name, corpus in planner.corpora.items():
        rejected = sum(row.reason != SKIPPED_FILE for row in corpus.rejections)
        decisions = planner.decisions[name].total
        lines.append(
            f"Speech corpus {name}: {count(corpus.size, 'utterance')}, "
            f"{duration(3600 * corpus.hours)}, {count(corpus.speakers, 'speaker')}, "
            f"{count(len(corpus.shards), 'shard')}, {rejected:,} rejected so far"
            + f", {count(decisions, 'decision')}"
            * bool(decisions)
        )
        if corpus.gaps:
            lines.append(
                f"  The model looks for speech in {count(corpus.gaps, 'unannotated gap')}."
            )
        lines += [f"  {note}" for note in corpus.notes]
    for name, shards in planner.text_shards.items():
        length = size(sum(shard.size_bytes for shard in shards))
        lines.append(f"Text corpus {name}: {length}, {count(len(shards), 'shard')}")
    return lines

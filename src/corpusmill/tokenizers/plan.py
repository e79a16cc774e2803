"""Planning tokenizers."""

import math
from collections.abc import Iterator
from dataclasses import replace

from corpusmill.records import TextShard
from corpusmill.tokenizers.subwords import require_subwords
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Planner
from corpusmill.workflow.planning.shards import FIRST_SHARD

SAMPLE = Stage("sample_text", f"{__package__}.sample:sample_text", 2, "tokenizers")
TRAIN = Stage("train_tokenizer", f"{__package__}.train:train_tokenizer", 1, "tokenizers")

_READING_PER_MB = Cost(mem_mb=10, seconds=0.5)
_SAMPLE_PER_MB = Cost(disk_mb=1 / 3)
_MODEL = Cost(seconds=2, disk_mb=0.2)
_TRAINING_PER_MB = Cost(mem_mb=40, seconds=4)
_SETTINGS_OF = {
    "char": {"chars_to_ignore"},
    "sentencepiece": {"vocab_size", "algorithm"},
    "youtokentome": {"vocab_size"},
}
_TREEBANK_TEXT_SHARE = 0.1  # The rest of a CoNLL-U file is annotation.


def add_jobs(planner: Planner) -> None:
    settings = planner.config.tokenizers
    corpora = list(_corpora(planner)) if settings.kinds else []
    if not corpora:
        return
    sampled_mb = sum(_add_samples(planner, *corpus) for corpus in corpora)
    for kind in dict.fromkeys(settings.kinds):
        if kind != "char":
            require_subwords(kind)
        planner.add(
            TRAIN,
            {"kind": kind},
            {"kind": kind, **settings.model_dump(include=_SETTINGS_OF[kind])},
            _MODEL + _TRAINING_PER_MB * sampled_mb,
        )


def _corpora(planner: Planner) -> Iterator[tuple[str, str, list[TextShard]]]:
    """The section, name and shards of each corpus that has running text."""
    spoken: set[str] = set()
    for name, scan in planner.scans.items():
        # Not the speech shards, whose bounds can move when only the audio changes.
        lines = tuple(sorted(u.text for u in scan.utterances if u.split == "train"))
        spoken.update(lines)
        if lines:
            shard = TextShard(FIRST_SHARD, "transcripts", lines=lines, split_sentences=False)
            yield "speech", name, [shard]
    for name, shards in planner.text_shards.items():
        unspoken = (
            replace(shard, lines=tuple(line for line in shard.lines if line not in spoken))
            for shard in shards
            if shard.format != "parsed"
        )
        if with_text := [shard for shard in unspoken if shard.size_bytes]:
            yield "text", name, with_text


def _add_samples(planner: Planner, section: str, corpus: str, shards: list[TextShard]) -> float:
    """Plan the sampling of a corpus, and return the sample's size in MB."""
    settings = planner.config.tokenizers
    text_share = _TREEBANK_TEXT_SHARE if shards[0].format == "conllu" else 1
    total_mb = text_share * sum(shard.size_bytes for shard in shards) / 1e6
    # A power of two, so that a growing corpus seldom has all of its shards sampled again.
    share = 0.5 ** max(0, math.ceil(math.log2(total_mb / settings.training_mb)))
    arguments: dict[str, object] = {
        "share": share,
        "seed": planner.config.seed,
        "chars_to_ignore": settings.chars_to_ignore,
    }
    if (cleaning := planner.config.speech.normalize).changes_text:
        arguments["cleaning"] = cleaning.model_dump(exclude={"notes"})
    for shard in shards:
        mb = shard.size_bytes / 1e6
        text = planner.text(corpus, shard) if section == "text" else planner.records(shard)
        planner.add(
            SAMPLE,
            {"section": section, "corpus": corpus, "shard": shard.name},
            {"shard": text, **arguments},
            _READING_PER_MB * mb + _SAMPLE_PER_MB * (share * mb),
        )
    return share * total_mb

"""Planning tokenizers."""

import math
from collections.abc import Iterator
from dataclasses import replace

from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.corpora.speech.shards import FIRST_SHARD
from corpusmill.corpora.text.shards import speech_as_text
from corpusmill.records import TextShard
from corpusmill.tokenizers.subwords import require_subwords
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument

GATHER = Stage(
    "gather_transcripts", "corpusmill.speech.export.spoken:gather_transcripts", 2, "tokenizers"
)
SAMPLE = Stage("sample_text", f"{__package__}.sample:sample_text", 4, "tokenizers")
TRAIN = Stage("train_tokenizer", f"{__package__}.train:train_tokenizer", 1, "tokenizers")

_REUSE = f"{__package__}.train:reuse_tokenizer"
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


def add_jobs(planner: CorpusPlanner) -> None:
    settings = planner.config.tokenizers
    corpora = list(_corpora(planner)) if settings.kinds else []
    if not corpora:
        return
    sampled_mb = sum(_add_samples(planner, *corpus) for corpus in corpora)
    for kind in dict.fromkeys(settings.kinds):
        if kind != "char":
            require_subwords(kind)
        if frozen := planner.frozen.find(f"tokenizers/{kind}"):
            copy = {"kind": kind, "frozen": planner.content(frozen, [frozen])}
            planner.add(replace(TRAIN, function=_REUSE), {"kind": kind}, copy, _MODEL)
            continue
        planner.add(
            TRAIN,
            {"kind": kind},
            {"kind": kind, **settings.model_dump(include=_SETTINGS_OF[kind])},
            _MODEL + _TRAINING_PER_MB * sampled_mb,
        )


def add_gathering(planner: CorpusPlanner, wildcards: dict[str, str], shard: TextShard) -> None:
    """If the shard's text is transcripts, plan the job that gathers them."""
    if shard.format == "transcripts":
        sources = [{"corpus": corpus, "shard": name} for corpus, name in shard.speech]
        arguments: dict[str, object] = {
            "selection": planner.config.speech.selection,
            "speech": Argument(..., sources),  # Its rule reads their pieces.
        }
        arguments |= {"lines": planner.records(shard.lines)} if shard.lines else {}
        arguments |= {"normalized": True} if _is_spelled(planner, wildcards["section"]) else {}
        stage = replace(GATHER, target="vocab") if wildcards["section"] == "text" else GATHER
        planner.add(stage, wildcards, arguments, _SAMPLE_PER_MB * (3 * shard.size_bytes / 1e6))


def _is_spelled(planner: CorpusPlanner, section: str) -> bool:
    """Then the selection normalises the text, since it alone knows how each number was spoken."""
    return section == "speech" and planner.config.speech.normalize.numbers == "spell"


def _corpora(planner: CorpusPlanner) -> Iterator[tuple[str, str, list[TextShard]]]:
    """The section, name and shards of each corpus that has running text."""
    for name, speech in planner.shards.items():
        if train := [shard for shard in speech if "train" in shard.seconds]:
            yield "speech", name, [speech_as_text(FIRST_SHARD, train, split_sentences=False)]
    for name, shards in planner.text_shards.items():
        if written := [s for s in shards if s.format != "parsed" and s.size_bytes and not s.speech]:
            yield "text", name, written


def _add_samples(
    planner: CorpusPlanner, section: str, corpus: str, shards: list[TextShard]
) -> float:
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
    cleaning = planner.config.speech.normalize
    if cleaning.changes_text and not _is_spelled(planner, section):
        arguments["cleaning"] = cleaning.model_dump(exclude={"notes", "numbers"})
    for shard in shards:
        mb = shard.size_bytes / 1e6
        wildcards = {"section": section, "corpus": corpus, "shard": shard.name}
        if section == "speech":  # A text corpus has planned its own.
            add_gathering(planner, wildcards, shard)
        planner.add(
            SAMPLE,
            wildcards,
            {"shard": planner.text(corpus, shard), **arguments},
            _READING_PER_MB * mb + _SAMPLE_PER_MB * (share * mb),
        )
    return share * total_mb

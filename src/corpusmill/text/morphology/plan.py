"""Planning the analysis of text."""

from itertools import chain, zip_longest
from pathlib import Path

from corpusmill.config.analyzer import LearningSettings
from corpusmill.errors import UserError
from corpusmill.hashing import stable_int
from corpusmill.records import TextShard
from corpusmill.text.morphology.header import HEADER, check_saved
from corpusmill.text.morphology.loading import source_files
from corpusmill.tokenizers.subwords import require_subwords
from corpusmill.workflow.jobs import Cost, Stage
from corpusmill.workflow.planner import Planner

COUNT = Stage("count_words", "corpusmill.text.morphology.train:count_words", 1, "vocab")
TRAIN = Stage(
    "train_analyzer",
    "corpusmill.text.morphology.train:train_analyzer",
    2,
    "vocab",
    repeatable=False,
)
ANALYSE = Stage("analyse_text", "corpusmill.text.morphology.analyse:analyse_text", 1, "vocab")

_RAW_FORMATS = ("raw", "transcripts")


def add_jobs(planner: Planner) -> None:
    raw = {
        corpus: shards
        for corpus, shards in planner.text_shards.items()
        if shards and shards[0].format in _RAW_FORMATS
    }
    given, sources = given_analyzer(planner) if raw else ({}, [])
    if raw and not given:
        _add_training(planner, raw)
    for corpus, shards in planner.text_shards.items():
        for shard in shards:
            if corpus in raw:
                _add_analysis(planner, corpus, shard, given, sources)
            elif shard.format == "conllu":
                _add_analysis(planner, corpus, shard, {}, [])


def given_analyzer(planner: Planner) -> tuple[dict[str, Path], list[str]]:
    """The argument that names an analyzer which the build does not learn, and its digests."""
    settings, vocab = planner.config.text.analyzer, planner.config.text.vocab.dir
    has_raw = any(corpus.format in _RAW_FORMATS for corpus in planner.config.text.corpora.values())
    if settings.import_path:
        if missing := [path for path in settings.reads if not path.exists()]:
            raise UserError(f"text.analyzer.reads: {missing[0]} does not exist.")
        files = [*source_files(settings.import_path), *settings.reads]
        return {"import_path": settings.import_path}, [*map(planner.cache.content_digest, files)]
    model = settings.model or (_analyzer_beside(vocab) if vocab and has_raw else None)
    if not model:
        return {}, []
    if model.is_relative_to(planner.config.output_dir):
        raise UserError(
            f"The analyzer {model} lies inside output_dir, where a build replaces it. "
            "Choose another output_dir, or copy the analyzer elsewhere."
        )
    check_saved(model)
    return {"model": model}, [planner.cache.content_digest(model)]


def _analyzer_beside(vocab: Path) -> Path:
    folder = vocab.with_name("analyzer")
    if not (folder / HEADER).exists():
        raise UserError(
            f"Raw text needs the analyzer that the vocabularies in {vocab} were built with, and "
            f"there is none at {folder}. Name it as text.analyzer.model or .import_path."
        )
    return folder


def _add_training(planner: Planner, raw: dict[str, list[TextShard]]) -> None:
    settings = planner.config.text.analyzer
    total_mb = 0.0
    for corpus, shard in _in_training_order(raw):
        if total_mb >= settings.training_mb:
            break
        mb = shard.size_bytes / 1e6
        total_mb += mb
        planner.add(
            COUNT,
            {"corpus": corpus, "shard": shard.name},
            {"shard": planner.records(shard)},
            cost=Cost(mem_mb=400 + 20 * mb, seconds=2 + mb, disk_mb=min(mb, 20)),
        )
    words = min(settings.max_words, 30_000 * total_mb)
    require_subwords(settings.subwords)
    learning = settings.model_dump(include=set(LearningSettings.model_fields))
    planner.add(
        TRAIN,
        {},
        {"settings": learning, "seed": planner.config.seed},
        cost=Cost(
            mem_mb=500 + words / 100 + 3 * min(total_mb, 300),
            seconds=5 + words / 1500 + total_mb / 10,
            disk_mb=words / 20_000,
        ),
    )


def _in_training_order(raw: dict[str, list[TextShard]]) -> list[tuple[str, TextShard]]:
    """The corpora take turns, each giving its shards in an order that their names fix."""
    queues = [
        [(corpus, shard) for shard in sorted(shards, key=lambda shard: stable_int(shard.name))]
        for corpus, shards in sorted(raw.items())
    ]
    return [turn for turn in chain(*zip_longest(*queues)) if turn]


def _add_analysis(
    planner: Planner, corpus: str, shard: TextShard, analyzer: dict[str, Path], sources: list[str]
) -> None:
    mb = shard.size_bytes / 1e6
    planner.add(
        ANALYSE,
        {"corpus": corpus, "shard": shard.name},
        {"shard": planner.records(shard), **analyzer},
        sources=sources,
        cost=Cost(mem_mb=500 + 20 * mb, seconds=3 + 2 * mb, disk_mb=mb),
    )

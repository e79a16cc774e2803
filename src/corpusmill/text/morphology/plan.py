"""Planning the analysis of text."""

from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

from corpusmill.config.text.analyzer import LearningSettings
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.errors import UserError
from corpusmill.hashing import stable_int
from corpusmill.records import TextShard
from corpusmill.text.morphology.header import HEADER, check_saved
from corpusmill.text.morphology.loading import source_files
from corpusmill.tokenizers.plan import add_gathering
from corpusmill.tokenizers.subwords import require_subwords
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.frozen import COPY_FROZEN
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument

COUNT = Stage("count_words", f"{__package__}.train:count_words", 3, "vocab")
TRAIN = Stage("train_analyzer", f"{__package__}.train:train_analyzer", 2, "vocab")
ANALYSE = Stage("analyse_text", f"{__package__}.analyse:analyse_text", 5, "vocab")

_COUNTING_PER_MB = Cost(mem_mb=20, seconds=1, disk_mb=2)
_TRAINING = Cost(mem_mb=100, seconds=4)  # SciPy, and the subword model.
_TRAINING_PER_MB = Cost(mem_mb=3, seconds=0.1)
_TRAINING_PER_WORD = Cost(mem_mb=1 / 100, seconds=1 / 1500, disk_mb=1 / 20_000)
_MOST_DISTINCT_WORDS_PER_MB = 30_000
_ANALYSIS_PER_MB = Cost(mem_mb=20, seconds=4, disk_mb=2)
_RAW_FORMATS = ("raw", "transcripts")


def add_jobs(planner: CorpusPlanner) -> None:
    raw = {
        corpus: shards
        for corpus, shards in planner.text_shards.items()
        if shards and shards[0].format in _RAW_FORMATS
    }
    given = given_analyzer(planner) if raw else {}
    if raw and not given and (frozen := planner.frozen.find("analyzer")):
        copy = {"frozen": planner.content(frozen, [frozen])}
        planner.add(replace(TRAIN, function=COPY_FROZEN), {}, copy)
    elif raw and not given:
        _add_training(planner, raw)
    for corpus, shards in planner.text_shards.items():
        for shard in shards:
            add_gathering(
                planner, {"section": "text", "corpus": corpus, "shard": shard.name}, shard
            )
            if corpus in raw:
                _add_analysis(planner, corpus, shard, given)
            elif shard.format == "conllu":
                _add_analysis(planner, corpus, shard, {})


def given_analyzer(planner: CorpusPlanner) -> dict[str, Argument]:
    """The argument that names an analyzer which the build does not learn, if there is one."""
    settings, vocab = planner.config.text.analyzer, planner.config.text.vocab.dir
    has_raw = any(corpus.format in _RAW_FORMATS for corpus in planner.config.text.corpora.values())
    if settings.import_path:
        if missing := [path for path in settings.reads if not path.exists()]:
            raise UserError(f"text.analyzer.reads: {missing[0]} does not exist.")
        files = [*source_files(settings.import_path), *settings.reads]
        code = planner.content(settings.import_path, files)
        return {"import_path": Argument(code.value, [settings.import_path.name, code.identity])}
    model = settings.model or (_analyzer_beside(vocab) if vocab and has_raw else None)
    if not model:
        return {}
    if model.is_relative_to(planner.config.output_dir):
        raise UserError(
            f"The analyzer {model} lies inside output_dir, where a build replaces it. "
            "Choose another output_dir, or copy the analyzer elsewhere."
        )
    check_saved(model)
    return {"model": planner.content(model, [model])}


def _analyzer_beside(vocab: Path) -> Path:
    folder = vocab.with_name("analyzer")
    if not (folder / HEADER).exists():
        raise UserError(
            f"Raw text needs the analyzer that the vocabularies in {vocab} were built with, and "
            f"there is none at {folder}. Name it as text.analyzer.model or .import_path."
        )
    return folder


def _add_training(planner: CorpusPlanner, raw: dict[str, list[TextShard]]) -> None:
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
            {"shard": planner.text(corpus, shard)},
            _COUNTING_PER_MB * mb,
        )
    words = min(settings.max_words, _MOST_DISTINCT_WORDS_PER_MB * total_mb)
    require_subwords(settings.subwords)
    learning = settings.model_dump(include=set(LearningSettings.model_fields))
    planner.add(
        TRAIN,
        {},
        {"settings": learning, "seed": planner.config.seed},
        _TRAINING + _TRAINING_PER_MB * total_mb + _TRAINING_PER_WORD * words,
    )


def _in_training_order(raw: dict[str, list[TextShard]]) -> list[tuple[str, TextShard]]:
    """The corpora take turns, each giving its shards in an order that their names fix."""
    queues = [
        [(corpus, shard) for shard in sorted(shards, key=lambda shard: stable_int(shard.name))]
        for corpus, shards in sorted(raw.items())
    ]
    return [turn for turn in chain(*zip_longest(*queues)) if turn]


def _add_analysis(
    planner: CorpusPlanner, corpus: str, shard: TextShard, analyzer: dict[str, Argument]
) -> None:
    root = Argument(planner.config.text.corpora[corpus].path)
    planner.add(
        ANALYSE,
        {"corpus": corpus, "shard": shard.name},
        {"shard": planner.text(corpus, shard), "corpus_path": root, **analyzer},
        _ANALYSIS_PER_MB * (shard.size_bytes / 1e6),
    )

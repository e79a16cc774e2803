"""Planning vocabularies."""

from collections.abc import Iterable

from corpusmill.config.text.section import VocabSettings
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.errors import UserError
from corpusmill.records import TextShard
from corpusmill.text.vocab.tables import find_tables
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument

READ = Stage("read_parsed", f"{__package__}.read:read_parsed", 1, "vocab")
LIST = Stage("list_text_rejections", f"{__package__}.count:list_text_rejections", 1, "vocab")
MERGE = Stage("merge_counts", f"{__package__}.count:merge_counts", 3, "vocab")
BUILD = Stage("build_vocabularies", f"{__package__}.build:build_vocabularies", 1, "vocab")
EXPORT = Stage("export_parsed", f"{__package__}.export:export_parsed", 1, "vocab")

_READING_PER_MB = Cost(mem_mb=2, seconds=1 / 40, disk_mb=0.4)
_MERGING_PER_SHARD = Cost(seconds=0.25)
_NAMES_OF_A_MILLION_POSITIONS = Cost(mem_mb=100, seconds=1)
_EXPORT = Cost(mem_mb=500)  # One shard's lines.
_EXPORT_PER_MILLION_POSITIONS = Cost(seconds=2, disk_mb=20)
_POSITIONS_PER_MB = {"parsed": 50_000, "conllu": 20_000}
_POSITIONS_PER_RAW_MB = 220_000


def million_positions(shards: Iterable[TextShard]) -> float:
    """An estimate, from the size of the files."""
    per_mb = _POSITIONS_PER_MB.get
    return sum(s.size_bytes * per_mb(s.format, _POSITIONS_PER_RAW_MB) for s in shards) / 1e12


def vocabulary_cost(planner: CorpusPlanner) -> Cost:
    """Of holding the names, whose number grows roughly with the square root of the text."""
    millions = sum(map(million_positions, planner.text_shards.values()))
    return _NAMES_OF_A_MILLION_POSITIONS * millions**0.5


def add_jobs(planner: CorpusPlanner) -> None:
    config, names = planner.config, vocabulary_cost(planner)
    for corpus, shards in planner.text_shards.items():
        _add_counts(planner, corpus, shards)
    settings = config.text.vocab
    without_paths = settings.model_dump(exclude={"dir": True, "affix_sets": {"dictionary", "map"}})
    frozen = _frozen_digests(planner)
    identity = without_paths | {"dir": {"content": frozen} if frozen else None}
    arguments = {"settings": Argument(settings, identity)}
    if kept := planner.frozen.find("vocab"):
        arguments = {
            "settings": planner.content(VocabSettings(dir=kept), [kept]),
            "is_kept": Argument(True),
        }
    planner.add(BUILD, {}, arguments, names)
    parsed = config.text.parsed
    for corpus, shards in planner.text_shards.items() if parsed.write else ():
        planner.add(
            EXPORT,
            {"corpus": corpus},
            {"tfidf_range": parsed.tfidf_range if parsed.tfidf else None},
            names + _EXPORT + _EXPORT_PER_MILLION_POSITIONS * million_positions(shards),
        )


def _add_counts(planner: CorpusPlanner, corpus: str, shards: list[TextShard]) -> None:
    config = planner.config
    path = config.text.corpora[corpus].path
    for shard in shards:
        if shard.format == "parsed":
            planner.add(
                READ,
                {"corpus": corpus, "shard": shard.name},
                {"shard": planner.text(corpus, shard), "corpus_path": Argument(path)},
                _READING_PER_MB * (shard.size_bytes / 1e6),
            )
    cost = vocabulary_cost(planner) + _MERGING_PER_SHARD * len(shards)
    planner.add(LIST, {"corpus": corpus}, {"corpus_path": path}, cost)
    arguments = {
        "corpus": corpus,
        "max_rejected_share": config.max_rejected_share,
        "corpus_path": Argument(path),
    }
    planner.add(MERGE, {"corpus": corpus}, arguments, cost)


def _frozen_digests(planner: CorpusPlanner) -> list[str]:
    text = planner.config.text
    folder, sets = text.vocab.dir, text.vocab.affix_sets
    if folder:
        if folder.is_relative_to(planner.config.output_dir / "text"):
            raise UserError(
                f"text.vocab.dir: {folder} lies where this build writes. "
                "Choose another output_dir, or copy the vocabularies elsewhere."
            )
        files = find_tables(folder, sets.dictionary, sets.map)
        return [f"{name} {planner.cache.content_digest(path)}" for name, path in files.items()]
    if sets.dictionary or sets.map:
        raise UserError("text.vocab.affix_sets names files of affix ids, so set text.vocab.dir.")
    if len({corpus.format == "parsed" for corpus in text.corpora.values()}) > 1:
        raise UserError(
            "A `parsed` corpus holds ids and the other text corpora hold words. To mix them, set "
            "text.vocab.dir to the vocabularies that the parsed corpus was written with."
        )
    return []

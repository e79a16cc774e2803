"""Planning the sifting of sentences."""

from pathlib import Path

from corpusmill.config.corpora import TextCorpus
from corpusmill.corpora.files.walk import check_corpus_path
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.corpora.text.files import scan_text_files
from corpusmill.errors import UserError
from corpusmill.records import TextShard
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import without_path

SIFT = Stage("sift_sentences", f"{__package__}.sift:sift_sentences", 3, "vocab")

_ONE_BUCKET = Cost(mem_mb=200, seconds=3)
_PER_MB = Cost(mem_mb=0.1, seconds=0.3, disk_mb=0.2)
_SETTINGS = {"boilerplate", "language", "max_dropped_share"}
_SAMPLE_SPAN_BYTES = 64_000_000


def add_jobs(planner: CorpusPlanner) -> None:
    text = planner.config.text
    if not text.is_sifted:
        return
    share, raw = text.mlm.held_out, [n for n, one in text.corpora.items() if one.format == "raw"]
    sieve = {
        "deduplicate": text.deduplicate,
        "held_out": share,
        "seed": planner.config.seed if share else 0,
        "cleaning": dict.fromkeys(raw, text.clean.model_dump(include=_SETTINGS))
        if text.clean
        else {},
    }
    arguments: dict[str, object] = {"sieve": sieve, "corpora": list(planner.text_shards)}
    if text.clean and text.clean.language and text.clean.language_sample:
        arguments["language_sample"] = _language_sample(planner, text.clean.language_sample)
    planner.add(SIFT, {}, arguments, _ONE_BUCKET + _PER_MB * planner.text_mb)


def _language_sample(planner: CorpusPlanner, path: Path) -> object:
    """The name of a text corpus, which the config has made into a path, or else a shard."""
    config = planner.config
    named = config.text.corpora.get(path.name)
    if named and named.format != "parsed" and (path == named.path or not path.exists()):
        return path.name
    if not path.exists():
        raise UserError(f"text.clean.language_sample: {path} is no file, folder or text corpus.")
    check_corpus_path(path, config.output_dir)
    corpus = TextCorpus(path=path)
    spans, _ = scan_text_files(path, corpus, _SAMPLE_SPAN_BYTES, planner.cache, config.output_dir)
    shards = [TextShard("sample", "raw", tuple(spans))]
    return planner.records(shards, without_path(shards, path))

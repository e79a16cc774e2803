"""Planning the cleaning of text."""

from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.corpora.text.symptoms import describe_symptoms
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument

CLEAN = Stage("clean_text", f"{__package__}.clean:clean_text", 1, "vocab")

_PER_MB = Cost(mem_mb=0.2, seconds=0.5, disk_mb=1)
_STEPS_IN_A_SHARD = {"mojibake", "markup", "addresses", "junk"}


def add_jobs(planner: CorpusPlanner) -> None:
    for name, shards in planner.text_shards.items():
        corpus, settings = planner.config.text.corpora[name], planner.config.text.clean
        arguments: dict[str, object] = {"corpus_path": Argument(corpus.path)}
        if corpus.format == "raw" and settings:
            arguments["settings"] = settings.model_dump(include=_STEPS_IN_A_SHARD)
        elif corpus.format == "raw":
            _warn_of_symptoms(planner, name)
        for shard in shards if planner.config.text.is_sifted and corpus.format != "parsed" else ():
            planner.add(
                CLEAN,
                {"corpus": name, "shard": shard.name},
                {"shard": planner.text(name, shard), **arguments},
                _PER_MB * (shard.size_bytes / 1e6),
            )


def _warn_of_symptoms(planner: CorpusPlanner, name: str) -> None:
    paths = dict.fromkeys(span.path for shard in planner.text_shards[name] for span in shard.spans)
    encoding = planner.config.text.corpora[name].encoding
    if seen := describe_symptoms([*paths], encoding, planner.cache):
        planner.plan.warnings.append(f"Text corpus {name} has {seen}. Set `text.clean: true`.")

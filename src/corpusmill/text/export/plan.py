"""Planning the export of text."""

from dataclasses import replace

from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.workflow.planning.costs import Cost
from corpusmill.workflow.planning.frozen import COPY_FROZEN
from corpusmill.workflow.planning.jobs import Stage
from corpusmill.workflow.planning.planner import Argument

JSONL = Stage("export_text", f"{__package__}.jsonl:export_text", 1, "datasets")
TRAIN = Stage(
    "train_text_tokenizer", f"{__package__}.tokenizer:train_text_tokenizer", 1, "datasets"
)
TOKENS = Stage("export_tokens", f"{__package__}.tokens:export_tokens", 1, "datasets")

_JSONL_PER_MB = Cost(seconds=0.05, disk_mb=0.45)
_TRAINING_PER_MB = Cost(mem_mb=30, seconds=0.7)
_READING_PER_MB = Cost(seconds=0.04)
_PACKING = Cost(mem_mb=300, seconds=1)
_PACKING_PER_MB = Cost(seconds=0.2, disk_mb=0.5)


def add_jobs(planner: CorpusPlanner) -> None:
    text, mb = planner.config.text, planner.text_mb
    share, paths = planner.config.max_rejected_share, {n: c.path for n, c in text.corpora.items()}
    limits = {"limits": Argument({"max_share": share, "corpus_paths": paths}, share)}
    if "jsonl" in text.export.formats:
        planner.add(JSONL, {}, limits, _JSONL_PER_MB * mb)
    if "tokens" not in text.export.formats:
        return
    if frozen := planner.frozen.find("text_tokenizer"):
        copy = {"frozen": planner.content(frozen, [frozen])}
        planner.add(replace(TRAIN, function=COPY_FROZEN), {}, copy)
    else:
        cost = _TRAINING_PER_MB * min(mb, text.export.training_mb) + _READING_PER_MB * mb
        planner.add(TRAIN, {}, text.export.model_dump(include={"vocab_size", "training_mb"}), cost)
    arguments = {"max_seq_len": text.mlm.max_seq_len, **limits}
    planner.add(TOKENS, {}, arguments, _PACKING + _PACKING_PER_MB * mb)

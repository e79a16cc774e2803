"""The peers of web_text.py, each on 2 processes: python web_text_peer.py clean|map FOLDER"""

import html
import re
import sys
from itertools import chain

_ROW = 512
_TASKS = 2
_LANGUAGE = "kin"


def clean(folder: str) -> None:
    """datatrove's repairs, quality filter, and deduplication of lines and of documents.

    It identifies no language here, because that takes a downloaded model.
    """
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline import dedup, filters, formatters
    from datatrove.pipeline.dedup.minhash import MinhashConfig
    from datatrove.pipeline.dedup.sentence_dedup import SentDedupConfig
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.writers import JsonlWriter

    work, bands = f"{folder}/datatrove", MinhashConfig().num_buckets
    lines = SentDedupConfig(1, split_sentences=False, min_doc_words=0, min_num_sentences=0)
    quality = {"min_doc_words": None, "min_stop_words": None, "max_non_alpha_words_ratio": 0.5}
    cleaning = [
        JsonlReader(f"{folder}/documents"),
        formatters.FTFYFormatter(),
        filters.LambdaFilter(_strip_markup),
        formatters.PIIFormatter(),
        filters.GopherQualityFilter(**quality, language=_LANGUAGE),
        JsonlWriter(f"{work}/clean", compression=None),
        dedup.MinhashDedupSignature(f"{work}/signatures", language=_LANGUAGE),
    ]
    documents = [
        JsonlReader(f"{work}/clean"),
        dedup.MinhashDedupFilter(f"{work}/remove"),
        JsonlWriter(f"{work}/unique", compression=None),
        dedup.SentenceDedupSignature(f"{work}/lines", config=lines, language=_LANGUAGE),
    ]
    writing = [
        JsonlReader(f"{work}/unique"),
        dedup.SentenceDedupFilter(f"{work}/repeats", config=lines, language=_LANGUAGE),
        JsonlWriter(f"{work}/output"),
    ]
    stages = [
        (cleaning, _TASKS),
        ([dedup.MinhashDedupBuckets(f"{work}/signatures", f"{work}/buckets")], bands),
        ([dedup.MinhashDedupCluster(f"{work}/buckets", f"{work}/remove")], 1),
        (documents, _TASKS),
        ([dedup.SentenceFindDedups(f"{work}/lines", f"{work}/repeats", config=lines)], 1),
        (writing, _TASKS),
    ]
    for number, (steps, tasks) in enumerate(stages):
        options = {"logging_dir": f"{work}/logs/{number}", "start_method": "fork"}
        LocalPipelineExecutor(steps, tasks, min(tasks, _TASKS), **options).run()


def tokenize_and_group(folder: str) -> None:
    """As transformers' own example does it, with the text and the tokenizer of our build."""
    from datasets import load_dataset
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(f"{folder}/results/datasets/text/tokenizer")
    data = load_dataset(f"{folder}/results/datasets/text/jsonl", cache_dir=f"{folder}/cache")

    def tokenize(batch: dict[str, list[str]]) -> dict[str, list[list[int]]]:
        return {"input_ids": tokenizer(batch["text"])["input_ids"]}

    def group(batch: dict[str, list[list[int]]]) -> dict[str, list[list[int]]]:
        ids = list(chain.from_iterable(batch["input_ids"]))
        return {"input_ids": [ids[start : start + _ROW] for start in range(0, len(ids), _ROW)]}

    data = data.map(tokenize, batched=True, num_proc=_TASKS, remove_columns=["text"])
    data.map(group, batched=True, num_proc=_TASKS)


def _strip_markup(document: object) -> bool:
    """datatrove has no step for the tags in plain text, so this is the cheapest that would do."""
    document.text = re.sub("<[^<>]*>", "", html.unescape(document.text))
    return True


if __name__ == "__main__":
    {"clean": clean, "map": tokenize_and_group}[sys.argv[1]](sys.argv[2])

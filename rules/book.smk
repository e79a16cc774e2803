"""Features and a corpus's `book` to the passage that each untranscribed recording reads.

Writes each shard's passages.jsonl.
"""


use rule job as find_passages with:
    """Find what one shard's untranscribed recordings read from the book."""
    input:
        plan=plan_of("find_passages"),
        features=aligner_features,
    output:
        passages=out("speech/{corpus}/shards/{shard}/passages.jsonl"),
    log:
        log_of("find_passages/{corpus}/{shard}"),
    threads: 4

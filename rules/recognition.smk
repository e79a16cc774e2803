"""Audio with no transcript to text.

Writes each shard's recognised-first.jsonl and, with a second model, recognised-second.jsonl.
"""


use rule job as recognise with:
    """Find the speech in one shard's untranscribed recordings, and recognise it."""
    input:
        plan=plan_of("recognise"),
        own=own_recogniser,
    output:
        hypotheses=out("speech/{corpus}/shards/{shard}/recognised-{opinion}.jsonl"),
    log:
        log_of("recognise/{corpus}/{shard}/{opinion}"),
    threads: 4

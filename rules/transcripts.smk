"""A corpus's text, decisions and corrections to the transcripts that every later stage reads.

Writes each shard's transcripts.jsonl, resolution.json, origins.jsonl and utterances.jsonl.
"""


use rule job as resolve_transcripts with:
    """Apply a person's decisions and corrections to one shard's text."""
    input:
        plan=plan_of("resolve_transcripts"),
        first=planned("recognise", opinion="first"),
        second=planned("recognise", opinion="second"),
        passages=planned("find_passages"),
    output:
        transcripts=out("speech/{corpus}/shards/{shard}/transcripts.jsonl"),
        resolution=out("speech/{corpus}/shards/{shard}/resolution.json"),
        utterances=out("speech/{corpus}/shards/{shard}/utterances.jsonl"),
        origins=out("speech/{corpus}/shards/{shard}/origins.jsonl"),
    log:
        log_of("resolve_transcripts/{corpus}/{shard}"),


use rule job as gather_transcripts with:
    """Write the selected text of `train` as plain text, for the stages that learn from text."""
    input:
        plan=plan_of("gather_transcripts"),
        pieces=pieces_to_gather,
    output:
        text=out("{section}/{corpus}/shards/{shard}/spoken.txt"),
    log:
        log_of("gather_transcripts/{section}/{corpus}/{shard}"),

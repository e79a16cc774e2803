"""Audio and transcripts to first word times, or seeds, for the HMM.

Writes speech/{corpus}/shards/{shard}/seeds, unless `align.method` is `hmm`.
"""


use rule job as seed_words with:
    """Find one shard's words with a CTC model, a transducer or the cuts' own alignments."""
    input:
        plan=plan_of("seed_words"),
        transcripts=transcripts,
    output:
        seeds=directory(out("speech/{corpus}/shards/{shard}/seeds")),
    log:
        log_of("seed_words/{corpus}/{shard}"),
    threads: 4

"""Features and transcripts to an aligner, and to the first alignment.

Writes speech/training/hmm, unless `align.model` names a saved aligner, and
speech/{corpus}/shards/{shard}/round0.
"""


use rule job as gather_sample with:
    """Copy out the half hour of speech that the aligner learns from."""
    input:
        plan=plan_of("gather_sample"),
        transcripts=by_people(transcripts),
        features=by_people(aligner_features),
        seeds=by_people(planned("seed_words")),
        encoded=by_people(planned("encode_audio")),
    output:
        sample=directory(out("speech/training/sample")),
    log:
        log_of("gather_sample"),


use rule job as train_aligner with:
    """Train one HMM on the sample."""
    input:
        plan=plan_of("train_aligner"),
        sample=planned("gather_sample"),
    output:
        aligner=directory(out("speech/training/hmm")),
    log:
        log_of("train_aligner"),
    threads: 4


use rule job as align with:
    """Find one shard's words, and the pdf of each frame."""
    input:
        plan=plan_of("align"),
        transcripts=transcripts,
        aligner=planned("train_aligner"),
        features=aligner_features,
        seeds=planned("seed_words"),
        encoded=planned("encode_audio"),
    output:
        alignments=directory(out("speech/{corpus}/shards/{shard}/round0")),
    log:
        log_of("align/{corpus}/{shard}"),
    threads: 4

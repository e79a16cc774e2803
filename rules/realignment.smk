"""Each round trains a frame classifier on the last alignment, and aligns again with it.

Writes speech/{corpus}/shards/{shard}/round{round}, and speech/aligner unless `align.model` names one.
"""


use rule job as train_network with:
    """Train a frame classifier on spliced frames, with the previous round's labels."""
    input:
        plan=plan_of("train_network"),
        aligner=planned("train_aligner"),
        sample=planned("gather_sample"),
        previous=previous_network,
    output:
        network=directory(out("speech/training/round{round}")),
    log:
        log_of("train_network/{round}"),


use rule job as realign with:
    """Align one shard with the round's network."""
    input:
        plan=plan_of("realign"),
        transcripts=transcripts,
        aligner=planned("train_aligner"),
        network=planned("train_network"),
        features=aligner_features,
        seeds=planned("seed_words"),
        encoded=planned("encode_audio"),
        previous=previous_alignments,
    output:
        alignments=directory(out("speech/{corpus}/shards/{shard}/round{round}")),
    log:
        log_of("realign/{corpus}/{shard}/{round}"),
    threads: 4


use rule job as publish_aligner with:
    """Gather the HMM and the networks into the folder that `align.model` takes."""
    input:
        plan=plan_of("publish_aligner"),
        aligner=planned("train_aligner"),
        networks=planned("train_network"),
    output:
        aligner=directory(out("speech/aligner")),
    log:
        log_of("publish_aligner"),

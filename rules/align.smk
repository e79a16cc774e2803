"""Features and transcripts to an aligner, and to the first alignment.

Writes speech/training/hmm, unless `align.model` names a saved aligner, and
speech/{corpus}/shards/{shard}/round0.
"""


rule train_aligner:
    """Train one HMM on a sample of every speech corpus."""
    input:
        spec=spec("train_aligner"),
        features=planned(rules.extract_features),
        seeds=planned(rules.seed_words),
    output:
        aligner=directory(out("speech/training/hmm")),
    log:
        log_of("train_aligner"),
    conda:
        build.environment
    threads: 4
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --features {input.features:q} \
            --seeds {input.seeds:q} \
            --threads {threads} \
            --output {output.aligner:q}
        """


rule align:
    """Find one shard's words, and the pdf of each frame."""
    input:
        spec=spec("align/{corpus}/{shard}"),
        aligner=planned(rules.train_aligner),
        features=rules.extract_features.output.features,
        seeds=planned(rules.seed_words),
    output:
        alignments=directory(out("speech/{corpus}/shards/{shard}/round0")),
    log:
        log_of("align/{corpus}/{shard}"),
    conda:
        build.environment
    threads: 4
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --aligner {input.aligner:q} \
            --features {input.features:q} \
            --seeds {input.seeds:q} \
            --threads {threads} \
            --output {output.alignments:q}
        """

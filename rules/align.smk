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


# A saved aligner is compared by its content, in each job's spec, and never by its age.
saved_aligner = build.plan.config.speech.align.saved_aligner
aligner = ancient(str(saved_aligner)) if saved_aligner else rules.train_aligner.output.aligner


rule align:
    """Find one shard's words, and the pdf of each frame."""
    input:
        spec=spec("align/{corpus}/{shard}"),
        aligner=aligner,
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

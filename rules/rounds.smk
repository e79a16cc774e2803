"""Each round trains a frame classifier on the last alignment, and aligns again with it.

Writes speech/{corpus}/shards/{shard}/round{round}, and speech/aligner unless `align.model` names one.
"""


rule train_network:
    """Train a frame classifier on spliced frames, with the previous round's labels."""
    input:
        spec=spec("train_network/{round}"),
        aligner=planned(rules.train_aligner),
        features=planned(rules.extract_features),
        alignments=previous_alignments,
    output:
        network=directory(out("speech/training/round{round}")),
    log:
        log_of("train_network/{round}"),
    conda:
        build.network_environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
        gpu=build.gpus,
    params:
        device=build.device,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --aligner {input.aligner:q} \
            --features {input.features:q} \
            --alignments {input.alignments:q} \
            --device {params.device:q} \
            --output {output.network:q}
        """


rule realign:
    """Align one shard with the round's network."""
    input:
        spec=spec("realign/{corpus}/{shard}/{round}"),
        aligner=planned(rules.train_aligner),
        network=planned(rules.train_network),
        features=rules.extract_features.output.features,
        seeds=planned(rules.seed_words),
        previous=previous_alignments,
    output:
        alignments=directory(out("speech/{corpus}/shards/{shard}/round{round}")),
    log:
        log_of("realign/{corpus}/{shard}/{round}"),
    conda:
        build.network_environment
    threads: 4
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
        gpu=build.gpus,
    params:
        device=build.device,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --aligner {input.aligner:q} \
            --network {input.network:q} \
            --features {input.features:q} \
            --seeds {input.seeds:q} \
            --previous {input.previous:q} \
            --device {params.device:q} \
            --threads {threads} \
            --output {output.alignments:q}
        """


rule publish_aligner:
    """Gather the HMM and the networks into the folder that `align.model` takes."""
    input:
        spec=spec("publish_aligner"),
        aligner=planned(rules.train_aligner),
        networks=planned(rules.train_network),
    output:
        aligner=directory(out("speech/aligner")),
    log:
        log_of("publish_aligner"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --aligner {input.aligner:q} \
            --networks {input.networks:q} \
            --output {output.aligner:q}
        """

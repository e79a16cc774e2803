"""Audio and transcripts to first word times, for the methods that seed the HMM.

Writes speech/{corpus}/shards/{shard}/seeds, unless `align.method` is `hmm`.
"""

from corpusmill.speech.align.pretrained.plan import runs_network


rule seed_words:
    """Find one shard's words with a CTC model, a transducer or the cuts' own alignments."""
    input:
        spec=spec("seed_words/{corpus}/{shard}"),
    output:
        seeds=directory(out("speech/{corpus}/shards/{shard}/seeds")),
    log:
        log_of("seed_words/{corpus}/{shard}"),
    conda:
        build.network_environment
    threads: 4
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
        gpu=build.gpus * runs_network(build.plan.config),
    params:
        device=build.device,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --device {params.device:q} \
            --threads {threads} \
            --output {output.seeds:q}
        """

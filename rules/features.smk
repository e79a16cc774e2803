"""Audio to filterbanks.

Writes speech/{corpus}/feats.scp.
"""


rule extract_features:
    """Compute one shard's filterbanks."""
    input:
        spec=spec("extract_features/{corpus}/{shard}"),
    output:
        features=directory(out("speech/{corpus}/shards/{shard}/features")),
    log:
        log_of("extract_features/{corpus}/{shard}"),
    conda:
        build.environment
    threads: 4
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --threads {threads} \
            --output {output.features:q}
        """


rule index_features:
    """List every utterance's features in one Kaldi script file."""
    input:
        spec=spec("index_features/{corpus}"),
        features=planned(rules.extract_features),
    output:
        scp=out("speech/{corpus}/feats.scp"),
    log:
        log_of("index_features/{corpus}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --features {input.features:q} \
            --output {output.scp:q}
        """


rule features:
    """Target: filterbanks."""
    input:
        planned(rules.index_features),

"""Features to spliced frames.

Writes speech/{corpus}/spliced.scp.
"""


rule splice_features:
    """Join each frame of one shard with its neighbours."""
    input:
        spec=spec("splice_features/{corpus}/{shard}"),
        features=rules.extract_features.output.features,
    output:
        spliced=directory(out("speech/{corpus}/shards/{shard}/spliced")),
    log:
        log_of("splice_features/{corpus}/{shard}"),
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
            --output {output.spliced:q}
        """


rule index_spliced:
    """List every utterance's spliced features in one Kaldi script file."""
    input:
        spec=spec("index_spliced/{corpus}"),
        spliced=planned(rules.splice_features),
    output:
        scp=out("speech/{corpus}/spliced.scp"),
    log:
        log_of("index_spliced/{corpus}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --spliced {input.spliced:q} \
            --output {output.scp:q}
        """


rule splice:
    """Target: spliced features, with the plain ones."""
    input:
        planned(rules.index_features),
        planned(rules.index_spliced),

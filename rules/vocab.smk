"""Analysed text to vocabularies.

Writes text/vocab/ and text/{corpus}/rejected.tsv; on request, text/{corpus}/parsed.txt.
"""


rule read_parsed:
    """Read one shard of a corpus in KinyaBERT's format."""
    input:
        spec=spec("read_parsed/{corpus}/{shard}"),
    output:
        analyses=directory(out("text/{corpus}/shards/{shard}/parsed")),
    log:
        log_of("read_parsed/{corpus}/{shard}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --output {output.analyses:q}
        """


rule merge_counts:
    """Add up a corpus's counts and list its rejected lines."""
    input:
        spec=spec("merge_counts/{corpus}"),
        analyses=analysed_shards,
    output:
        counts=directory(out("text/counts/{corpus}")),
        rejected=out("text/{corpus}/rejected.tsv"),
    log:
        log_of("merge_counts/{corpus}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --analyses {input.analyses:q} \
            --output {output.counts:q} \
            --rejected-out {output.rejected:q}
        """


rule build_vocabularies:
    """Number the names, reduce the stems and choose the affix sets."""
    input:
        spec=spec("build_vocabularies"),
        counts=planned(rules.merge_counts, "counts"),
    output:
        vocab=directory(out("text/vocab")),
    log:
        log_of("build_vocabularies"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --counts {input.counts:q} \
            --output {output.vocab:q}
        """


rule export_parsed:
    """Write a corpus in KinyaBERT's format."""
    input:
        spec=spec("export_parsed/{corpus}"),
        analyses=analysed_shards,
        vocab=rules.build_vocabularies.output.vocab,
    output:
        parsed=out("text/{corpus}/parsed.txt"),
    log:
        log_of("export_parsed/{corpus}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --analyses {input.analyses:q} \
            --vocab {input.vocab:q} \
            --output {output.parsed:q}
        """


rule vocab:
    """Target: vocabularies."""
    input:
        planned(rules.merge_counts),
        planned(rules.build_vocabularies),
        planned(rules.export_parsed),

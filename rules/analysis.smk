"""Raw text and treebanks to tags, stems and affixes.

Writes text/analyzer/ and each shard's analyses.
"""


rule count_words:
    """Count one shard's words and pairs of neighbours."""
    input:
        spec=spec("count_words/{corpus}/{shard}"),
    output:
        counts=out("text/{corpus}/shards/{shard}/words.json"),
    log:
        log_of("count_words/{corpus}/{shard}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --output {output.counts:q}
        """


rule train_analyzer:
    """Learn morphemes, word classes and subwords from the counts."""
    input:
        spec=spec("train_analyzer"),
        counts=planned(rules.count_words),
    output:
        analyzer=directory(out("text/analyzer")),
    log:
        log_of("train_analyzer"),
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
            --output {output.analyzer:q}
        """


# A treebank brings its own analyses, so it neither waits for the analyzer nor follows it.
is_treebank = lambda wildcards: build.plan.config.text.corpora[wildcards.corpus].format == "conllu"


rule analyse_text:
    """Give each word of one shard a tag, stems and affixes."""
    input:
        spec=spec("analyse_text/{corpus}/{shard}"),
        analyzer=branch(is_treebank, then=[], otherwise=planned(rules.train_analyzer)),
    output:
        analyses=directory(out("text/{corpus}/shards/{shard}/analyses")),
    log:
        log_of("analyse_text/{corpus}/{shard}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --trained {input.analyzer:q} \
            --output {output.analyses:q}
        """

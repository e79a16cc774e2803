"""Analysed text and vocabularies to packed, masked items.

Writes text/mlm/.
"""


rule pack_items:
    """Pack one shard's sentences into items."""
    input:
        spec=spec("pack_items/{corpus}/{shard}"),
        analyses=analysed_shards,
        counts=rules.merge_counts.output.counts,
        vocab=rules.build_vocabularies.output.vocab,
    output:
        packed=directory(out("text/mlm/items/{corpus}/{shard}")),
    log:
        log_of("pack_items/{corpus}/{shard}"),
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
            --counts {input.counts:q} \
            --vocab {input.vocab:q} \
            --output {output.packed:q}
        """


rule mask_items:
    """Number the items and store their masks."""
    input:
        spec=spec("mask_items"),
        packed=planned(rules.pack_items),
        vocab=rules.build_vocabularies.output.vocab,
    output:
        masks=directory(out("text/mlm/masks")),
        vocab=directory(out("text/mlm/vocab")),
        summary=out("text/mlm/summary.json"),
        index_json=out("text/mlm/index.json"),
    log:
        log_of("mask_items"),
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
            --items {input.packed:q} \
            --vocab {input.vocab:q} \
            --masks-out {output.masks:q} \
            --vocab-out {output.vocab:q} \
            --summary-out {output.summary:q} \
            --index-out {output.index_json:q}
        """


rule mlm:
    """Target: masked-LM data."""
    input:
        rules.vocab.input,
        planned(rules.pack_items),
        planned(rules.mask_items),

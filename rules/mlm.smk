"""Analysed text and vocabularies to packed, masked items.

Writes text/mlm/.
"""


use rule job as pack_items with:
    """Pack one shard's sentences into items."""
    input:
        plan=plan_of("pack_items"),
        analyses=analysed_shards,
        sifted=sifted,
        vocab=planned("build_vocabularies"),
    output:
        packed=directory(out("text/mlm/items/{corpus}/{shard}")),
    log:
        log_of("pack_items/{corpus}/{shard}"),


use rule job as mask_items with:
    """Number the items and store their masks."""
    input:
        plan=plan_of("mask_items"),
        packed=planned("pack_items"),
        vocab=planned("build_vocabularies"),
    output:
        masks=directory(out("text/mlm/masks")),
        vocab=directory(out("text/mlm/vocab")),
        summary=out("text/mlm/summary.json"),
        index_json=out("text/mlm/index.json"),
    log:
        log_of("mask_items"),
    threads: 4


rule mlm:
    """Target: masked-LM data, with its vocabularies."""
    input:
        build.target("mlm"),
    message:
        "target mlm"

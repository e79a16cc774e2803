"""Analysed text to vocabularies.

Writes text/vocab/ and text/{corpus}/rejected.tsv; on request, text/{corpus}/parsed.txt.
"""


use rule job as read_parsed with:
    """Read one shard of a corpus in KinyaBERT's format."""
    input:
        plan=plan_of("read_parsed"),
    output:
        analyses=directory(out("text/{corpus}/shards/{shard}/parsed")),
    log:
        log_of("read_parsed/{corpus}/{shard}"),


use rule job as list_text_rejections with:
    """List a corpus's rejected lines."""
    input:
        plan=plan_of("list_text_rejections"),
        analyses=analysed_shards,
    output:
        rejected=out("text/{corpus}/rejected.tsv"),
    log:
        log_of("list_text_rejections/{corpus}"),


use rule job as merge_counts with:
    """Add up a corpus's counts, and fail if too much was rejected."""
    input:
        plan=plan_of("merge_counts"),
        analyses=analysed_shards,
        sifted=sifted,
    output:
        counts=directory(out("text/counts/{corpus}")),
    log:
        log_of("merge_counts/{corpus}"),


use rule job as build_vocabularies with:
    """Number the names, reduce the stems and choose the affix sets."""
    input:
        plan=plan_of("build_vocabularies"),
        counts=planned("merge_counts"),
    output:
        vocab=directory(out("text/vocab")),
    log:
        log_of("build_vocabularies"),


use rule job as export_parsed with:
    """Write a corpus in KinyaBERT's format."""
    input:
        plan=plan_of("export_parsed"),
        analyses=analysed_shards,
        sifted=sifted,
        vocab=planned("build_vocabularies"),
    output:
        parsed=out("text/{corpus}/parsed.txt"),
    log:
        log_of("export_parsed/{corpus}"),


rule vocab:
    """Target: vocabularies."""
    input:
        build.target("vocab"),
    message:
        "target vocab"

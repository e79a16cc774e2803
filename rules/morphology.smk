"""Raw text and treebanks to tags, stems and affixes.

Writes text/analyzer/ and each shard's analyses.
"""


use rule job as count_words with:
    """Count one shard's words and pairs of neighbours."""
    input:
        plan=plan_of("count_words"),
        spoken=planned("gather_transcripts", section="text"),
        sentences=planned("clean_text"),
        sifted=sifted,
    output:
        counts=out("text/{corpus}/shards/{shard}/words.json"),
    log:
        log_of("count_words/{corpus}/{shard}"),


use rule job as train_analyzer with:
    """Learn morphemes, word classes and subwords from the counts."""
    input:
        plan=plan_of("train_analyzer"),
        counts=planned("count_words"),
    output:
        analyzer=directory(out("text/analyzer")),
    log:
        log_of("train_analyzer"),


use rule job as analyse_text with:
    """Give each word of one shard a tag, stems and affixes."""
    input:
        plan=plan_of("analyse_text"),
        spoken=planned("gather_transcripts", section="text"),
        sentences=planned("clean_text"),
        trained=trained_analyzer,
    output:
        analyses=directory(out("text/{corpus}/shards/{shard}/analyses")),
    log:
        log_of("analyse_text/{corpus}/{shard}"),

"""Transcripts and text to tokenizers.

Writes tokenizers/{kind}/ for each of `tokenizers.kinds`.
"""


use rule job as sample_text with:
    """Find one shard's alphabet, and count the words of a sample of its lines."""
    input:
        plan=plan_of("sample_text"),
        spoken=planned("gather_transcripts"),
        sentences=of_text(planned("clean_text")),
        sifted=of_text(sifted),
    output:
        sample=out("{section}/{corpus}/shards/{shard}/tokenizer_sample.json"),
    log:
        log_of("sample_text/{section}/{corpus}/{shard}"),


use rule job as train_tokenizer with:
    """Train one kind of tokenizer."""
    input:
        plan=plan_of("train_tokenizer"),
        samples=planned("sample_text"),
    output:
        tokenizer=directory(out("tokenizers/{kind}")),
    log:
        log_of("train_tokenizer/{kind}"),


rule tokenizers:
    """Target: tokenizers."""
    input:
        build.target("tokenizers"),
    message:
        "target tokenizers"

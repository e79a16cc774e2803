"""Transcripts and text to tokenizers.

Writes tokenizers/{kind}/ for each of `tokenizers.kinds`.
"""


rule sample_text:
    """Find one shard's alphabet, and count the words of a sample of its lines."""
    input:
        spec=spec("sample_text/{section}/{corpus}/{shard}"),
    output:
        sample=out("{section}/{corpus}/shards/{shard}/tokenizer_sample.json"),
    log:
        log_of("sample_text/{section}/{corpus}/{shard}"),
    wildcard_constraints:
        section="speech|text",
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --output {output.sample:q}
        """


rule train_tokenizer:
    """Train one kind of tokenizer."""
    input:
        spec=spec("train_tokenizer/{kind}"),
        samples=planned(rules.sample_text),
    output:
        tokenizer=directory(out("tokenizers/{kind}")),
    log:
        log_of("train_tokenizer/{kind}"),
    wildcard_constraints:
        kind="[a-z]+",
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --samples {input.samples:q} \
            --output {output.tokenizer:q}
        """


rule tokenizers:
    """Target: tokenizers."""
    input:
        planned(rules.train_tokenizer),

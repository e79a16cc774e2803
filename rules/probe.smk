"""A small model trained on the masked-LM data, to show that it can be learned from.

Writes text/probe/.
"""


rule train_probe:
    """Train the model briefly, and score it beside a unigram baseline."""
    input:
        spec=spec("train_probe"),
        packed=planned(rules.pack_items),
        index_json=rules.mask_items.output.index_json,
    output:
        network=directory(out("text/probe/model")),
        result=out("text/probe/result.json"),
    log:
        log_of("train_probe"),
    conda:
        build.network_environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
        gpu=build.gpus,
    params:
        device=build.device,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --index {input.index_json:q} \
            --device {params.device:q} \
            --model-out {output.network:q} \
            --result-out {output.result:q}
        """


rule fill_masks:
    """Guess the hidden words of `text.probe.sentence`."""
    input:
        spec=spec("fill_masks"),
        network=rules.train_probe.output.network,
        vocab=rules.mask_items.output.vocab,
        analyzer=planned(rules.train_analyzer),
    output:
        filled=out("text/probe/filled.json"),
    log:
        log_of("fill_masks"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --network {input.network:q} \
            --output {output.filled:q}
        """


rule probe:
    """Target: the probe."""
    input:
        rules.mlm.input,
        planned(rules.train_probe),
        planned(rules.fill_masks),

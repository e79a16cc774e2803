"""A small model trained on the masked-LM data, to show that it can be learned from.

Writes text/probe/.
"""


use rule job as train_probe with:
    """Train the model briefly, and score it beside a unigram baseline."""
    input:
        plan=plan_of("train_probe"),
        after=masked_items,
        mlm_index=planned("mask_items", "index_json"),
        trained=planned("train_analyzer"),
    output:
        network=directory(out("text/probe/model")),
        result=out("text/probe/result.json"),
    log:
        log_of("train_probe"),


use rule job as compare_with_subwords with:
    """Train it and a subword model on the same sentences, and give both the same test."""
    input:
        plan=plan_of("compare_with_subwords"),
        after=masked_items,
        mlm_index=planned("mask_items", "index_json"),
        trained=planned("train_analyzer"),
        sentences=planned("clean_text"),
        sifted=sifted,
    output:
        comparison=out("text/probe/comparison.json"),
    log:
        log_of("compare_with_subwords"),


use rule job as fill_masks with:
    """Guess the hidden words of `text.probe.sentence`."""
    input:
        plan=plan_of("fill_masks"),
        network=planned("train_probe", "network"),
    output:
        filled=out("text/probe/filled.json"),
    log:
        log_of("fill_masks"),


rule probe:
    """Target: the probe, with its data."""
    input:
        build.target("probe"),
    message:
        "target probe"

"""What the other targets made, to a page and its figures.

Writes report.html and summary.json.
"""


rule write_report:
    """Gather the figures, and draw them on a page with samples to listen to."""
    input:
        [getattr(rules, target).input for target in described_targets],
        spec=spec("write_report"),
        speech_rejected=described("words", planned(rules.list_rejections)),
        pieces=described("words", planned(rules.cut_pieces)),
        hmm=described("words", planned(rules.train_aligner)),
        networks=described("words", planned(rules.train_network)),
        realigned=described("words", planned(rules.realign)),
        tokenizers=described("tokenizers", planned(rules.train_tokenizer)),
        text_rejected=described("vocab", planned(rules.merge_counts, "rejected")),
        analyses=described("vocab", analysed_shards),
        vocab=described("vocab", planned(rules.build_vocabularies)),
        mlm_index=described("mlm", planned(rules.mask_items, "index_json")),
        probe=described("probe", planned(rules.train_probe, "result")),
    output:
        page=out("report.html"),
        summary=out("summary.json"),
    log:
        log_of("write_report"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --speech-rejected {input.speech_rejected:q} \
            --pieces {input.pieces:q} \
            --hmm {input.hmm:q} \
            --networks {input.networks:q} \
            --realigned {input.realigned:q} \
            --tokenizers {input.tokenizers:q} \
            --text-rejected {input.text_rejected:q} \
            --analyses {input.analyses:q} \
            --vocab {input.vocab:q} \
            --mlm-index {input.mlm_index:q} \
            --probe {input.probe:q} \
            --page-out {output.page:q} \
            --summary-out {output.summary:q}
        """


rule report:
    """Target: the report, with all that it describes."""
    input:
        planned(rules.write_report),

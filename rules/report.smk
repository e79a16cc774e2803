"""What the other targets made, to a page and its figures.

Writes report.html and summary.json.
"""


use rule job as write_report with:
    """Gather the figures, and draw them on a page with samples to listen to."""
    input:
        plan=plan_of("write_report"),
        after=build.results(*described_targets),
        speech_rejected=described("words", planned("list_rejections")),
        audio_rejected=described("features", planned("list_audio_rejections")),
        indexes=described("features", planned("index_features")),
        pieces=described("words", planned("cut_pieces")),
        hmm=described("words", planned("train_aligner")),
        networks=described("words", planned("train_network")),
        realigned=described("words", planned("realign")),
        datasets=described("datasets", planned("summarise_datasets", "summary")),
        left_out=described("datasets", planned("summarise_datasets", "left_out")),
        recogniser=described("recogniser", planned("publish_recogniser")),
        tokenizers=described("tokenizers", planned("train_tokenizer")),
        text_rejected=described("vocab", planned("list_text_rejections")),
        sifted=described("vocab", sifted) if "datasets" not in described_targets else sifted,
        analyses=described("vocab", analysed_shards),
        vocab=described("vocab", planned("build_vocabularies")),
        mlm_index=described("mlm", planned("mask_items", "index_json")),
        packed=described("mlm", planned("pack_items")),
        probe=described("probe", planned("train_probe", "result")),
        comparison=described("probe", planned("compare_with_subwords")),
    output:
        page=out("report.html"),
        summary=out("summary.json"),
    log:
        log_of("write_report"),


rule report:
    """Target: the report, with all that it describes."""
    input:
        build.target("report"),
    message:
        "target report"

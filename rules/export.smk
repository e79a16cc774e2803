"""The final alignments to word timings, and to the pieces that training sets are selected from.

Writes, under speech/{corpus}: words.jsonl, words.ctm, rejected.tsv, left_out.tsv and summary.json.
"""


use rule job as cut_pieces with:
    """Time one shard's words in their audio files, and cut long recordings into segments."""
    input:
        plan=plan_of("cut_pieces"),
        transcripts=transcripts,
        resolution=resolutions,
        origins=origins,
        features=planned("extract_features"),
        heard=planned("extract_aligner_features"),
        seeds=planned("seed_words"),
        alignments=final_alignments,
    output:
        pieces=directory(out("speech/{corpus}/shards/{shard}/pieces")),
    log:
        log_of("cut_pieces/{corpus}/{shard}"),


use rule job as export_words with:
    """Write the word timings as JSON lines."""
    input:
        plan=plan_of("export_words"),
        pieces=planned("cut_pieces"),
    output:
        words=out("speech/{corpus}/words.jsonl"),
    log:
        log_of("export_words/{corpus}"),


use rule job as export_ctm with:
    """Write them as CTM."""
    input:
        plan=plan_of("export_ctm"),
        pieces=planned("cut_pieces"),
    output:
        ctm=out("speech/{corpus}/words.ctm"),
    log:
        log_of("export_ctm/{corpus}"),


use rule job as list_rejections with:
    """List the records that any stage left out."""
    input:
        plan=plan_of("list_rejections"),
        resolutions=resolutions,
        shards=either("cut_pieces", "extract_features"),
    output:
        rejected=out("speech/{corpus}/rejected.tsv"),
    log:
        log_of("list_rejections/{corpus}"),


use rule job as check_rejections with:
    """Count what was kept, and fail if too much was rejected."""
    input:
        plan=plan_of("check_rejections"),
        resolutions=resolutions,
        rejected=planned("list_rejections"),
        pieces=planned("cut_pieces"),
    output:
        summary=out("speech/{corpus}/summary.json"),
        left_out=out("speech/{corpus}/left_out.tsv"),
    log:
        log_of("check_rejections/{corpus}"),


rule words:
    """Target: word timings and aligned cuts."""
    input:
        build.target("words"),
    message:
        "target words"

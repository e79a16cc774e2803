"""The final alignments to word timings and training manifests.

Writes, under speech/{corpus}: words.jsonl and words.ctm; cuts.jsonl.gz with its
recordings, supervisions and tokens.txt; kaldi; nemo.jsonl; rejected.tsv and summary.json.
"""


use rule job as cut_pieces with:
    """Time one shard's words in their audio files, and cut long recordings into segments."""
    input:
        plan=plan_of("cut_pieces"),
        transcripts=transcripts,
        resolution=resolutions,
        features=planned("extract_features"),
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


use rule job as export_lhotse with:
    """Write Lhotse cuts with features and alignments."""
    input:
        plan=plan_of("export_lhotse"),
        pieces=planned("cut_pieces"),
    output:
        cuts=out("speech/{corpus}/cuts.jsonl.gz"),
        recordings=out("speech/{corpus}/recordings.jsonl.gz"),
        supervisions=out("speech/{corpus}/supervisions.jsonl.gz"),
        tokens=out("speech/{corpus}/tokens.txt"),
    log:
        log_of("export_lhotse/{corpus}"),


use rule job as export_kaldi with:
    """Write a Kaldi data folder."""
    input:
        plan=plan_of("export_kaldi"),
        pieces=planned("cut_pieces"),
    output:
        kaldi=directory(out("speech/{corpus}/kaldi")),
    log:
        log_of("export_kaldi/{corpus}"),


use rule job as export_nemo with:
    """Write a NeMo manifest."""
    input:
        plan=plan_of("export_nemo"),
        pieces=planned("cut_pieces"),
    output:
        nemo=out("speech/{corpus}/nemo.jsonl"),
    log:
        log_of("export_nemo/{corpus}"),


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
    log:
        log_of("check_rejections/{corpus}"),


rule words:
    """Target: word timings and aligned cuts."""
    input:
        build.target("words"),

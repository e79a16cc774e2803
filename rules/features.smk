"""Audio to filterbanks.

Writes speech/{corpus}/feats.scp, and rejected_audio.tsv.
"""


use rule job as extract_features with:
    """Compute one shard's filterbanks."""
    input:
        plan=plan_of("extract_features"),
    output:
        features=directory(out("speech/{corpus}/shards/{shard}/features")),
    log:
        log_of("extract_features/{corpus}/{shard}"),
    threads: build.requests.threads


use rule job as extract_aligner_features with:
    """Compute the filterbanks that the aligner knows, where another preset is stored."""
    input:
        plan=plan_of("extract_aligner_features"),
    output:
        features=directory(out("speech/{corpus}/shards/{shard}/aligner_features")),
    log:
        log_of("extract_aligner_features/{corpus}/{shard}"),
    threads: build.requests.threads


use rule job as list_audio_rejections with:
    """List the records that have no features or no text."""
    input:
        plan=plan_of("list_audio_rejections"),
        resolutions=resolutions,
        shards=planned("extract_features"),
    output:
        rejected=out("speech/{corpus}/rejected_audio.tsv"),
    log:
        log_of("list_audio_rejections/{corpus}"),


use rule job as index_features with:
    """List every utterance's features in one Kaldi script file."""
    input:
        plan=plan_of("index_features"),
        resolutions=resolutions,
        features=planned("extract_features"),
        rejected=planned("list_audio_rejections"),
    output:
        scp=out("speech/{corpus}/feats.scp"),
    log:
        log_of("index_features/{corpus}"),


rule features:
    """Target: filterbanks."""
    input:
        build.target("features"),
    message:
        "target features"

"""Features to spliced frames.

Writes speech/{corpus}/spliced.scp.
"""


use rule job as splice_features with:
    """Join each frame of one shard with its neighbours."""
    input:
        plan=plan_of("splice_features"),
        features=planned("extract_features"),
    output:
        spliced=directory(out("speech/{corpus}/shards/{shard}/spliced")),
    log:
        log_of("splice_features/{corpus}/{shard}"),


use rule job as index_spliced with:
    """List every utterance's spliced features in one Kaldi script file."""
    input:
        plan=plan_of("index_spliced"),
        resolutions=resolutions,
        spliced=planned("splice_features"),
    output:
        scp=out("speech/{corpus}/spliced.scp"),
    log:
        log_of("index_spliced/{corpus}"),


rule splice:
    """Target: spliced features, with the plain ones."""
    input:
        build.target("splice"),
    message:
        "target splice"

"""Audio to a pretrained encoder's features, for the HMM.

Writes speech/{corpus}/shards/{shard}/encoded, if `align.encoder` or the saved aligner names one.
"""


use rule job as encode_audio with:
    """Run one shard's audio through the lower half of the encoder."""
    input:
        plan=plan_of("encode_audio"),
        # If a command's missing program appears, both must read its audio again.
        after=planned("extract_features"),
    output:
        encoded=directory(out("speech/{corpus}/shards/{shard}/encoded")),
    log:
        log_of("encode_audio/{corpus}/{shard}"),
    threads: 4

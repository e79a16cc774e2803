"""Text corpora to sentences, each of which is trained on, held out or dropped.

Writes text/dropped.tsv.
"""


use rule job as clean_text with:
    """Write one shard's sentences, repaired if the config sets `text.clean`."""
    input:
        plan=plan_of("clean_text"),
        spoken=planned("gather_transcripts", section="text"),
    output:
        sentences=directory(out("text/{corpus}/shards/{shard}/sentences")),
    log:
        log_of("clean_text/{corpus}/{shard}"),


use rule job as sift_sentences with:
    """Find other languages, boilerplate and repeats, and choose the sentences to hold out."""
    input:
        plan=plan_of("sift_sentences"),
        sentences=planned("clean_text"),
        parsed=planned("read_parsed"),
    output:
        sifted=directory(out("text/mlm/sifted")),
        dropped=out("text/dropped.tsv"),
    log:
        log_of("sift_sentences"),

"""People's transcripts to a recogniser.

Writes speech/recogniser, with scores.json.
"""


use rule job as prepare_examples with:
    """Compute the network's input for what people transcribed in one shard."""
    input:
        plan=plan_of("prepare_examples"),
        pieces=by_people(pieces_to_select),
    output:
        train=directory(out("speech/{corpus}/shards/{shard}/train_examples")),
        held_out=directory(out("speech/{corpus}/shards/{shard}/held_out_examples")),
    log:
        log_of("prepare_examples/{corpus}/{shard}"),
    threads: build.requests.threads


use rule job as copy_characters with:
    """Take the alphabet of the character tokenizer."""
    input:
        plan=plan_of("copy_characters"),
        tokenizer=planned("train_tokenizer", kind="char"),
    output:
        characters=directory(out("speech/training/characters")),
    log:
        log_of("copy_characters"),


use rule job as train_recogniser with:
    """Train the network, going on from its last checkpoint."""
    input:
        plan=plan_of("train_recogniser"),
        examples=planned("prepare_examples", "train"),
        characters=planned("copy_characters"),
    output:
        network=directory(out("speech/training/recogniser")),
    log:
        log_of("train_recogniser"),
    threads: 4


use rule job as publish_recogniser with:
    """Add the language model, and score the recogniser on held-out speech."""
    input:
        plan=plan_of("publish_recogniser"),
        network=planned("train_recogniser"),
        examples=planned("prepare_examples", "train"),
        held_out=planned("prepare_examples", "held_out"),
        sentences=planned("clean_text"),
        sifted=sifted,
    output:
        recogniser=directory(out("speech/recogniser")),
    log:
        log_of("publish_recogniser"),
    threads: 4


rule recogniser:
    """Target: a recogniser for the corpora's language, and its scores."""
    input:
        build.target("recogniser"),
    message:
        "target recogniser"

"""Features and alignments to Kaldi examples, cut once and relabelled after the last round.

Writes speech/{corpus}/ali.scp and egs.scp, cmvn.scp with utt2spk to normalise the features, and
topo, tree and phones.txt to make a model.
"""

# Without a round, the examples stay as they were cut.
final_egs = planned("relabel_egs" if build.jobs("relabel_egs") else "cut_egs")


use rule job as cut_egs with:
    """Cut one shard's examples, labelled with the first alignment."""
    input:
        plan=plan_of("cut_egs"),
        features=planned("extract_features"),
        alignments=planned("align"),
    output:
        egs=directory(out("speech/{corpus}/shards/{shard}/egs")),
    log:
        log_of("cut_egs/{corpus}/{shard}"),
    threads: 2


use rule job as relabel_egs with:
    """Give one shard's examples the last round's labels."""
    input:
        plan=plan_of("relabel_egs"),
        egs=planned("cut_egs"),
        alignments=final_alignments,
    output:
        egs=directory(out("speech/{corpus}/shards/{shard}/relabelled_egs")),
    log:
        log_of("relabel_egs/{corpus}/{shard}"),


use rule job as index_alignments with:
    """List the final alignments in one Kaldi script file."""
    input:
        plan=plan_of("index_alignments"),
        pieces=planned("cut_pieces"),
        alignments=final_alignments,
    output:
        scp=out("speech/{corpus}/ali.scp"),
    log:
        log_of("index_alignments/{corpus}"),


use rule job as index_held_out_alignments with:
    """List those of `dev` or `test` apart."""
    input:
        plan=plan_of("index_held_out_alignments"),
        pieces=planned("cut_pieces"),
        alignments=final_alignments,
    output:
        scp=out("speech/{corpus}/{held_out}/ali.scp"),
    log:
        log_of("index_held_out_alignments/{corpus}/{held_out}"),


use rule job as shuffle_egs with:
    """Shuffle the training examples across archives."""
    input:
        plan=plan_of("shuffle_egs"),
        pieces=planned("cut_pieces"),
        egs=final_egs,
    output:
        egs=directory(out("speech/{corpus}/shuffled_egs")),
    log:
        log_of("shuffle_egs/{corpus}"),


use rule job as index_egs with:
    """List the training examples."""
    input:
        plan=plan_of("index_egs"),
        pieces=planned("cut_pieces"),
        egs=final_egs,
        shuffled=planned("shuffle_egs"),
    output:
        scp=out("speech/{corpus}/egs.scp"),
    log:
        log_of("index_egs/{corpus}"),


use rule job as index_valid_egs with:
    """List the held-out speakers' examples and utterances."""
    input:
        plan=plan_of("index_valid_egs"),
        pieces=planned("cut_pieces"),
        egs=final_egs,
        alignments=final_alignments,
    output:
        scp=out("speech/{corpus}/valid_egs.scp"),
        ali=out("speech/{corpus}/valid_ali.scp"),
        utterances=out("speech/{corpus}/valid_uttlist"),
    log:
        log_of("index_valid_egs/{corpus}"),


use rule job as sum_cmvn with:
    """Sum one shard's features and their squares, by speaker."""
    input:
        plan=plan_of("sum_cmvn"),
        resolution=resolutions,
        features=planned("extract_features"),
    output:
        cmvn=directory(out("speech/{corpus}/shards/{shard}/cmvn")),
    log:
        log_of("sum_cmvn/{corpus}/{shard}"),


use rule job as merge_cmvn with:
    """Add up each speaker's statistics over the shards."""
    input:
        plan=plan_of("merge_cmvn"),
        shards=planned("sum_cmvn"),
    output:
        archive=out("speech/{corpus}/cmvn.ark"),
        utt2spk=out("speech/{corpus}/utt2spk"),
    log:
        log_of("merge_cmvn/{corpus}"),


use rule job as index_cmvn with:
    """List the speakers' statistics in a Kaldi script file."""
    input:
        plan=plan_of("index_cmvn"),
        archive=planned("merge_cmvn", "archive"),
    output:
        scp=out("speech/{corpus}/cmvn.scp"),
    log:
        log_of("index_cmvn/{corpus}"),


use rule job as write_topology with:
    """Describe the aligner's pdfs to Kaldi."""
    input:
        plan=plan_of("write_topology"),
        aligner=planned("train_aligner"),
    output:
        phones=out("speech/{corpus}/phones.txt"),
        topo=out("speech/{corpus}/topo"),
        tree=out("speech/{corpus}/tree"),
    log:
        log_of("write_topology/{corpus}"),


rule egs:
    """Target: Kaldi examples, with the features and alignments that they come from."""
    input:
        build.target("egs"),
    message:
        "target egs"

"""Features and alignments to Kaldi examples, cut once and relabelled after the last round.

Writes speech/{corpus}/ali.scp and egs.scp, and cmvn.scp with utt2spk to normalise the features.
"""


rule cut_egs:
    """Cut one shard's examples, labelled with the first alignment."""
    input:
        spec=spec("cut_egs/{corpus}/{shard}"),
        features=rules.extract_features.output.features,
        alignments=planned(rules.align),
    output:
        egs=directory(out("speech/{corpus}/shards/{shard}/egs")),
    log:
        log_of("cut_egs/{corpus}/{shard}"),
    conda:
        build.environment
    threads: 2
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --features {input.features:q} \
            --alignments {input.alignments:q} \
            --threads {threads} \
            --output {output.egs:q}
        """


rule relabel_egs:
    """Give one shard's examples the last round's labels."""
    input:
        spec=spec("relabel_egs/{corpus}/{shard}"),
        egs=rules.cut_egs.output.egs,
        alignments=final_alignments,
    output:
        egs=directory(out("speech/{corpus}/shards/{shard}/relabelled_egs")),
    log:
        log_of("relabel_egs/{corpus}/{shard}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --egs {input.egs:q} \
            --alignments {input.alignments:q} \
            --output {output.egs:q}
        """


# Without a round, the examples stay as they were cut.
final_egs = planned(rules.relabel_egs if build.jobs("relabel_egs") else rules.cut_egs)


rule index_alignments:
    """List the final alignments in one Kaldi script file."""
    input:
        spec=spec("index_alignments/{corpus}"),
        alignments=final_alignments,
    output:
        scp=out("speech/{corpus}/ali.scp"),
    log:
        log_of("index_alignments/{corpus}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --alignments {input.alignments:q} \
            --output {output.scp:q}
        """


rule shuffle_egs:
    """Shuffle the training examples across archives."""
    input:
        spec=spec("shuffle_egs/{corpus}"),
        ali=rules.index_alignments.output.scp,
        egs=final_egs,
    output:
        egs=directory(out("speech/{corpus}/shuffled_egs")),
    log:
        log_of("shuffle_egs/{corpus}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --ali {input.ali:q} \
            --egs {input.egs:q} \
            --output {output.egs:q}
        """


rule index_egs:
    """List the training examples."""
    input:
        spec=spec("index_egs/{corpus}"),
        ali=rules.index_alignments.output.scp,
        egs=final_egs,
        shuffled=planned(rules.shuffle_egs),
    output:
        scp=out("speech/{corpus}/egs.scp"),
    log:
        log_of("index_egs/{corpus}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --ali {input.ali:q} \
            --egs {input.egs:q} \
            --shuffled {input.shuffled:q} \
            --output {output.scp:q}
        """


rule index_valid_egs:
    """List the held-out speakers' examples and utterances."""
    input:
        spec=spec("index_valid_egs/{corpus}"),
        ali=rules.index_alignments.output.scp,
        egs=final_egs,
    output:
        scp=out("speech/{corpus}/valid_egs.scp"),
        utterances=out("speech/{corpus}/valid_uttlist"),
    log:
        log_of("index_valid_egs/{corpus}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --ali {input.ali:q} \
            --egs {input.egs:q} \
            --output {output.scp:q} \
            --utterances-out {output.utterances:q}
        """


rule sum_cmvn:
    """Sum one shard's features and their squares, by speaker."""
    input:
        spec=spec("sum_cmvn/{corpus}/{shard}"),
        features=rules.extract_features.output.features,
    output:
        cmvn=directory(out("speech/{corpus}/shards/{shard}/cmvn")),
    log:
        log_of("sum_cmvn/{corpus}/{shard}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --features {input.features:q} \
            --output {output.cmvn:q}
        """


rule merge_cmvn:
    """Add up each speaker's statistics over the shards."""
    input:
        spec=spec("merge_cmvn/{corpus}"),
        shards=planned(rules.sum_cmvn),
    output:
        ark=out("speech/{corpus}/cmvn.ark"),
        scp=out("speech/{corpus}/cmvn.scp"),
        utt2spk=out("speech/{corpus}/utt2spk"),
    log:
        log_of("merge_cmvn/{corpus}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --shards {input.shards:q} \
            --archive {output.ark:q} \
            --archive-out {output.ark:q} \
            --script-out {output.scp:q} \
            --utt2spk-out {output.utt2spk:q}
        """


rule egs:
    """Target: Kaldi examples, with the features and alignments that they come from."""
    input:
        planned(rules.index_features),
        planned(rules.merge_cmvn),
        planned(rules.index_alignments),
        planned(rules.index_egs),
        planned(rules.index_valid_egs),

"""The final alignments to word timings and training manifests.

Writes, under speech/{corpus}: words.jsonl, words.ctm and textgrids; cuts.jsonl.gz with its
recordings, supervisions and tokens.txt; kaldi; nemo.jsonl; rejected.tsv and summary.json.
"""


rule cut_pieces:
    """Time one shard's words in their audio files, and cut long recordings into segments."""
    input:
        spec=spec("cut_pieces/{corpus}/{shard}"),
        features=rules.extract_features.output.features,
        seeds=planned(rules.seed_words),
        alignments=final_alignments,
    output:
        pieces=directory(out("speech/{corpus}/shards/{shard}/pieces")),
    log:
        log_of("cut_pieces/{corpus}/{shard}"),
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
            --seeds {input.seeds:q} \
            --alignments {input.alignments:q} \
            --output {output.pieces:q}
        """


rule export_timings:
    """Write the word timings as JSON lines, CTM and TextGrids."""
    input:
        spec=spec("export_timings/{corpus}"),
        pieces=planned(rules.cut_pieces),
    output:
        jsonl=out("speech/{corpus}/words.jsonl"),
        ctm=out("speech/{corpus}/words.ctm"),
        textgrids=directory(out("speech/{corpus}/textgrids")),
    log:
        log_of("export_timings/{corpus}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --pieces {input.pieces:q} \
            --jsonl-out {output.jsonl:q} \
            --ctm-out {output.ctm:q} \
            --textgrids-out {output.textgrids:q}
        """


rule export_manifests:
    """Write the aligned corpus for Lhotse, Kaldi and NeMo."""
    input:
        spec=spec("export_manifests/{corpus}"),
        pieces=planned(rules.cut_pieces),
    output:
        cuts=out("speech/{corpus}/cuts.jsonl.gz"),
        recordings=out("speech/{corpus}/recordings.jsonl.gz"),
        supervisions=out("speech/{corpus}/supervisions.jsonl.gz"),
        tokens=out("speech/{corpus}/tokens.txt"),
        kaldi=directory(out("speech/{corpus}/kaldi")),
        nemo=out("speech/{corpus}/nemo.jsonl"),
    log:
        log_of("export_manifests/{corpus}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --pieces {input.pieces:q} \
            --cuts-out {output.cuts:q} \
            --recordings-out {output.recordings:q} \
            --supervisions-out {output.supervisions:q} \
            --tokens-out {output.tokens:q} \
            --kaldi-out {output.kaldi:q} \
            --nemo-out {output.nemo:q}
        """


rule list_rejections:
    """List the records that any stage left out."""
    input:
        spec=spec("list_rejections/{corpus}"),
        pieces=planned(rules.cut_pieces),
    output:
        rejected=out("speech/{corpus}/rejected.tsv"),
    log:
        log_of("list_rejections/{corpus}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --pieces {input.pieces:q} \
            --output {output.rejected:q}
        """


rule check_rejections:
    """Count what was kept, and fail if too much was rejected."""
    input:
        spec=spec("check_rejections/{corpus}"),
        rejected=rules.list_rejections.output.rejected,
        pieces=planned(rules.cut_pieces),
    output:
        summary=out("speech/{corpus}/summary.json"),
    log:
        log_of("check_rejections/{corpus}"),
    conda:
        build.environment
    threads: 1
    resources:
        mem_mb=build.mem_mb,
        runtime=build.runtime,
    shell:
        """
        corpusmill job {input.spec:q} --log {log:q} \
            --rejected {input.rejected:q} \
            --pieces {input.pieces:q} \
            --output {output.summary:q}
        """


rule words:
    """Target: word timings and aligned cuts."""
    input:
        planned(rules.export_timings),
        planned(rules.export_manifests),
        planned(rules.list_rejections),
        planned(rules.check_rejections),
        planned(rules.publish_aligner),

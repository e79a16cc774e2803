"""Pieces to training sets.

Writes datasets/summary.json and left_out.tsv, and the outputs that corpusmill.config.writers lists.
"""

from corpusmill.config.writers import WRITERS


use rule job as perturb_features with:
    """Compute one shard's filterbanks at every speed."""
    input:
        plan=plan_of("perturb_features"),
    output:
        features=directory(out("speech/{corpus}/shards/{shard}/perturbed")),
    log:
        log_of("perturb_features/{corpus}/{shard}"),
    threads: build.requests.threads


use rule job as list_pieces with:
    """List one shard's utterances as pieces, where nothing asks for the aligner."""
    input:
        plan=plan_of("list_pieces"),
        transcripts=transcripts,
        resolution=resolutions,
        origins=origins,
        features=either("perturb_features", "extract_features"),
    output:
        pieces=directory(out("speech/{corpus}/shards/{shard}/unaligned")),
    log:
        log_of("list_pieces/{corpus}/{shard}"),


use rule job as summarise_datasets with:
    """Count what was kept and what the splits share, and fail if one is empty."""
    input:
        plan=plan_of("summarise_datasets"),
        pieces=pieces_to_select,
    output:
        summary=out("datasets/summary.json"),
        left_out=out("datasets/left_out.tsv"),
    log:
        log_of("summarise_datasets"),


# `use rule` takes only a literal name, so this repeats what rules/job.smk gives the others.
for writer in WRITERS:

    rule:
        name:
            writer.rule
        input:
            **inputs_of(writer),
        output:
            **outputs_of(writer),
        log:
            log_of(writer.job),
        conda:
            build.requests.environment
        threads: build.requests.threads if writer.clip_bytes else 1
        resources:
            **build.requests.placement(),
            mem_mb=build.requests.mem_mb,
            runtime=build.requests.runtime,
            gpu=build.requests.gpus,
        params:
            python=build.python,
            spec=build.spec,
            name=build.name,
        message:
            "{params.name}"
        shell:
            "{params.python:q} -P -m corpusmill job {params.spec:q} --threads {threads}"


rule datasets:
    """Target: training sets, in the formats of `speech.export` and `text.export`."""
    input:
        build.target("datasets"),
    message:
        "target datasets"

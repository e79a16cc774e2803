"""Features, transcripts and, where they are needed, word timings to training sets.

Writes, under datasets/: summary.json and left_out.tsv; lhotse and lang_bpe; huggingface; ljspeech.
"""


use rule job as perturb_features with:
    """Compute one shard's filterbanks at every speed."""
    input:
        plan=plan_of("perturb_features"),
    output:
        features=directory(out("speech/{corpus}/shards/{shard}/perturbed")),
    log:
        log_of("perturb_features/{corpus}/{shard}"),
    threads: build.requests.threads


use rule job as select_examples with:
    """Filter one shard's utterances, and normalise their text."""
    input:
        plan=plan_of("select_examples"),
        transcripts=transcripts,
        resolution=resolutions,
        features=features_to_select,
        pieces=pieces_to_select,
    output:
        examples=directory(out("speech/{corpus}/shards/{shard}/examples")),
    log:
        log_of("select_examples/{corpus}/{shard}"),


use rule job as summarise_datasets with:
    """Count what was kept and what the splits share, and fail if one is empty."""
    input:
        plan=plan_of("summarise_datasets"),
        examples=planned("select_examples"),
    output:
        summary=out("datasets/summary.json"),
        left_out=out("datasets/left_out.tsv"),
    log:
        log_of("summarise_datasets"),


use rule job as write_cuts with:
    """Describe one shard's examples as Lhotse cuts."""
    input:
        plan=plan_of("write_cuts"),
        examples=planned("select_examples"),
        features=features_at_every_speed,
    output:
        cuts=directory(out("speech/{corpus}/shards/{shard}/cuts")),
    log:
        log_of("write_cuts/{corpus}/{shard}"),


use rule job as join_cuts with:
    """Join the cuts of each split, and shuffle those of `train`."""
    input:
        plan=plan_of("join_cuts"),
        after=planned("summarise_datasets"),
        shards=planned("write_cuts"),
    output:
        cuts=directory(out("datasets/lhotse")),
    log:
        log_of("join_cuts"),


use rule job as write_lang with:
    """Spell the words of `train` in subwords, as icefall keeps them."""
    input:
        plan=plan_of("write_lang"),
        after=planned("summarise_datasets"),
        tokenizer=planned("train_tokenizer", kind="sentencepiece"),
        examples=planned("select_examples"),
    output:
        lang=directory(out("datasets/lang_bpe")),
    log:
        log_of("write_lang"),


use rule job as write_parquet with:
    """Write the clips of one split in one shard, with their text."""
    input:
        plan=plan_of("write_parquet"),
        examples=planned("select_examples"),
    output:
        parquet=out("datasets/huggingface/data/{split}-{corpus}-{shard}.parquet"),
    log:
        log_of("write_parquet/{corpus}/{shard}/{split}"),
    threads: build.requests.threads


use rule job as write_card with:
    """Write the dataset card."""
    input:
        plan=plan_of("write_card"),
        parquet=planned("write_parquet"),
        summary=planned("summarise_datasets", "summary"),
    output:
        card=out("datasets/huggingface/README.md"),
    log:
        log_of("write_card"),


use rule job as write_wavs with:
    """Cut one shard's clips."""
    input:
        plan=plan_of("write_wavs"),
        examples=planned("select_examples"),
    output:
        wavs=directory(out("speech/{corpus}/shards/{shard}/wavs")),
    log:
        log_of("write_wavs/{corpus}/{shard}"),
    threads: build.requests.threads


use rule job as gather_wavs with:
    """Link every shard's clips into one folder."""
    input:
        plan=plan_of("gather_wavs"),
        after=planned("summarise_datasets"),
        shards=planned("write_wavs"),
    output:
        wavs=directory(out("datasets/ljspeech/wavs")),
    log:
        log_of("gather_wavs"),


use rule job as list_wavs with:
    """List the clips with their text: all of them, or one split."""
    input:
        plan=plan_of("list_wavs"),
        after=planned("summarise_datasets"),
        examples=planned("select_examples"),
    output:
        metadata=out("datasets/ljspeech/{listing}.csv"),
    log:
        log_of("list_wavs/{listing}"),


rule datasets:
    """Target: training sets, in the formats of `speech.export`."""
    input:
        build.target("datasets"),

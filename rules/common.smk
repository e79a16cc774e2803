"""The names that rules use to ask the plan for paths, and the inputs that several rules share."""

out, log_of, plan_of, planned = build.out, build.log_of, build.plan_of, build.planned
described_targets = build.jobs("write_report")[0].arguments["targets"]


transcripts = planned("resolve_transcripts", "transcripts")
resolutions = planned("resolve_transcripts", "resolution")


def transcripts_to_gather(wildcards):
    [job] = build.jobs("gather_transcripts", wildcards) or [None]
    return [
        path for shard in (job.arguments["speech"] if job else ()) for path in transcripts(shard)
    ]


def masked_items(wildcards):
    return planned("pack_items")(wildcards) + planned("mask_items")(wildcards)


def previous_network(wildcards):
    return planned("train_network", round=int(wildcards["round"]) - 1)(wildcards)


def alignments_of(number, wildcards):
    """Round 0 is the HMM's own alignment."""
    return (planned("realign", round=number) if number else planned("align"))(wildcards)


def previous_alignments(wildcards):
    return alignments_of(int(wildcards["round"]) - 1, wildcards)


def final_alignments(wildcards):
    realignments = build.jobs("realign")
    return alignments_of(realignments[-1].wildcards["round"] if realignments else 0, wildcards)


def either(rule, other):
    """An input: the outputs of `rule` or, where it is not planned, of `other`."""
    return lambda wildcards: planned(rule)(wildcards) or planned(other)(wildcards)


aligner_features = either("extract_aligner_features", "extract_features")
features_at_every_speed = either("perturb_features", "extract_features")
aligned_for_datasets = {
    job.wildcards["corpus"]
    for job in build.jobs("select_examples")
    if job.arguments["rules"]["aligned"]
}


def pieces_to_select(wildcards):
    return planned("cut_pieces")(wildcards) if wildcards["corpus"] in aligned_for_datasets else []


def features_to_select(wildcards):
    """Whichever are made anyway. Any of them has each utterance's length."""
    is_aligned = wildcards["corpus"] in aligned_for_datasets
    return (planned("extract_features") if is_aligned else features_at_every_speed)(wildcards)


def trained_analyzer(wildcards):
    """A treebank brings its own analyses, so it neither waits for the analyzer nor follows it."""
    corpus = build.plan.config.text.corpora.get(wildcards["corpus"])
    return [] if corpus and corpus.format == "conllu" else planned("train_analyzer")(wildcards)


def analysed_shards(wildcards):
    """A corpus is either analysed here or comes parsed."""
    return planned("analyse_text")(wildcards) + planned("read_parsed")(wildcards)


def described(target, files):
    """An input that the report has only if it describes `target`."""
    return files if target in described_targets else lambda wildcards: []

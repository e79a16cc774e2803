"""The names that rules use to ask the plan for paths, and the inputs that several rules share."""

out, spec, log_of, planned = build.out, build.spec, build.log, build.planned
described_targets = build.jobs("write_report")[0].spec.arguments["targets"]


def alignments_of(number, wildcards):
    """Round 0 is the HMM's own alignment."""
    return (planned(rules.realign, round=number) if number else planned(rules.align))(wildcards)


def previous_alignments(wildcards):
    return alignments_of(int(wildcards.round) - 1, wildcards)


def final_alignments(wildcards):
    realignments = build.jobs("realign")
    return alignments_of(realignments[-1].wildcards["round"] if realignments else 0, wildcards)


def analysed_shards(wildcards):
    """A corpus is either analysed here or comes parsed."""
    return planned(rules.analyse_text)(wildcards) + planned(rules.read_parsed)(wildcards)


def described(target, files):
    """An input that the report has only if it describes `target`."""
    return files if target in described_targets else []

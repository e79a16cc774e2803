"""The names that rules use to ask the plan for paths, and the inputs that several rules share."""

import re
from pathlib import Path

out, log_of, plan_of, planned = build.out, build.log_of, build.plan_of, build.planned
described_targets = build.jobs("write_report")[0].arguments["targets"]


transcripts = planned("resolve_transcripts", "transcripts")
origins = planned("resolve_transcripts", "origins")
resolutions = planned("resolve_transcripts", "resolution")
sifted = planned("sift_sentences", "sifted")

own_shards = {
    out("speech/{corpus}/shards/{shard}".format(**job.wildcards))
    for job in build.jobs("recognise")
    if build.plan.config.speech.transcribe.is_own
}


def by_people(files):
    """An input without the shards that the build's own recogniser transcribes, which follow it."""
    return lambda wildcards: [p for p in files(wildcards) if str(Path(p).parent) not in own_shards]


def own_recogniser(wildcards):
    jobs = build.jobs("recognise", wildcards)
    return planned("publish_recogniser")({}) if jobs and "model" not in jobs[0].arguments else []


def pieces_to_gather(wildcards):
    [job] = build.jobs("gather_transcripts", wildcards) or [None]
    return [
        path
        for shard in (job.identity["speech"] if job else ())
        for path in by_people(pieces_to_select)(shard)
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


def either(*rules):
    """An input: the outputs of the first of these rules that is planned."""
    return lambda wildcards: next(filter(None, (planned(r)(wildcards) for r in rules)), [])


aligner_features = either("extract_aligner_features", "extract_features")


def pieces_to_select(wildcards):
    """Each corpus's are the aligner's, unless nothing in the config asks for those."""
    listed = planned("list_pieces")(wildcards)
    shards = {path.rpartition("/")[0] for path in listed}
    cut = planned("cut_pieces")(wildcards)
    return [path for path in cut if path.rpartition("/")[0] not in shards] + listed


def inputs_of(writer):
    inputs = {"plan": plan_of(writer.rule)}
    if "selection" in writer.takes:
        inputs["pieces"] = pieces_to_select if writer.format else planned("cut_pieces")
    for name, rules in (pair.split("=") for pair in writer.inputs.split()):
        inputs[name] = either(*rules.split("|"))
    return inputs


def outputs_of(writer):
    """Each is named by the first word of its file's name."""
    return {
        re.search("[A-Za-z]+", Path(path).name)[0]: (
            directory(out(path[:-1])) if path.endswith("/") else out(path)
        )
        for path in writer.paths.split()
    }


def trained_analyzer(wildcards):
    """A treebank brings its own analyses, so it neither waits for the analyzer nor follows it."""
    corpus = build.plan.config.text.corpora.get(wildcards["corpus"])
    return [] if corpus and corpus.format == "conllu" else planned("train_analyzer")(wildcards)


def analysed_shards(wildcards):
    """A corpus is either analysed here or comes parsed."""
    return planned("analyse_text")(wildcards) + planned("read_parsed")(wildcards)


def of_text(files):
    """An input that only a job of the section `text` has."""
    return lambda wildcards: files(wildcards) if wildcards["section"] == "text" else []


def described(target, files):
    """An input that the report has only if it describes `target`."""
    return files if target in described_targets else lambda wildcards: []

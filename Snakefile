"""corpusmill: make for speech and text training data.

snakemake --cores N --configfile my.yaml [TARGET ...]

Without a config file it builds the demo, config.yaml. docs/architecture.md explains the plan, and
docs/module.md how to use this workflow in your own.
"""

from snakemake.utils import min_version

from corpusmill.corpora.planner import make_plan
from corpusmill.workflow.snakemake.build import build_of

min_version("9.27")

build = build_of(workflow, config, make_plan)


envvars:
    build.variable,


wildcard_constraints:
    section="speech|text",
    corpus=build.corpora,
    shard="[0-9a-f]+",
    round="[1-9][0-9]*",
    kind="[a-z]+",
    opinion="first|second",
    split="train|dev|test",
    held_out="dev|test",


rule all:
    """Target: the config's `targets`, or all that its corpora allow."""
    input:
        build.target(*build.plan.default_targets),
    message:
        "target all"


include: "rules/common.smk"
include: "rules/job.smk"
include: "rules/recognition.smk"
include: "rules/book.smk"
include: "rules/transcripts.smk"
include: "rules/features.smk"
include: "rules/pretrained.smk"
include: "rules/encoder.smk"
include: "rules/hmm.smk"
include: "rules/realignment.smk"
include: "rules/export.smk"
include: "rules/documents.smk"
include: "rules/egs.smk"
include: "rules/splice.smk"
include: "rules/cleaning.smk"
include: "rules/morphology.smk"
include: "rules/vocab.smk"
include: "rules/mlm.smk"
include: "rules/probe.smk"
include: "rules/text_export.smk"
include: "rules/tokenizers.smk"
include: "rules/recogniser.smk"
include: "rules/datasets.smk"
include: "rules/report.smk"


build.connect(rules)


include: "rules/relative.smk"


onstart:
    build.session.start()


onsuccess:
    build.session.succeed()


onerror:
    build.session.fail()

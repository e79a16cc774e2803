"""corpusmill: make for speech and text training data.

snakemake --cores N --configfile my.yaml [TARGET ...]

Without a config file it builds the demo, config.yaml. docs/architecture.md explains the plan.
"""

from snakemake.utils import min_version

from corpusmill.workflow.build import Build

min_version("9.27")

build = Build(workflow)


wildcard_constraints:
    corpus="[^/]+",
    shard="[0-9a-f]+",
    round="[1-9][0-9]*",


include: "rules/common.smk"
include: "rules/features.smk"
include: "rules/seeds.smk"
include: "rules/align.smk"
include: "rules/rounds.smk"
include: "rules/words.smk"
include: "rules/egs.smk"
include: "rules/splice.smk"
include: "rules/analysis.smk"
include: "rules/tokenizers.smk"
include: "rules/vocab.smk"
include: "rules/mlm.smk"
include: "rules/probe.smk"
include: "rules/report.smk"


# The config's `targets`, or all that its corpora allow.
rule all:
    default_target: True
    input:
        [getattr(rules, target).input for target in build.targets],


build.refuse_impossible_targets()
build.find_stale_jobs()


include: "rules/plan.smk"


build.place_on_cluster()


onstart:
    build.start()


onsuccess:
    build.succeed()


onerror:
    build.fail()

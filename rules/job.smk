"""What the rules of all stages share. Each takes this one, and adds its inputs and outputs.

The command reads the job's spec, which names the stage's function and holds its settings and the
rule's files. docs/architecture.md explains the plan.
"""


rule job:
    """The base of every stage's rule. It is no target."""
    input:
        plan=plan_of("job"),
    log:
        log_of("job"),
    conda:
        build.requests.environment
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


rule tidy:
    """Give Snakemake a job when all that is left to do is to remove what the config has dropped."""
    output:
        touch(build.tidied),
    localrule: True

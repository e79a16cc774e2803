"""The link between the plan and Snakemake: a stale job gets a new spec, and so runs again.

With orphans to remove, every target asks for this rule, so that the build starts.
"""

if build.stale_specs or build.has_orphans:

    rule issue_specs:
        """Write the spec of each job whose receipt does not match the plan."""
        input:
            clock=build.clock,
        output:
            specs=build.stale_specs,
            stamp=touch(build.plan.layout.issued),
        log:
            log_of("issue_specs"),
        localrule: True
        conda:
            build.environment
        threads: 1
        resources:
            mem_mb=500,
            runtime=10,
        params:
            plan=build.plan.layout.plan,
        shell:
            "corpusmill issue-specs {params.plan:q} 2>&1 | tee {log:q}"

import re
import sys
from collections import deque
from itertools import chain

from corpusmill.config.writers import WRITERS
from corpusmill.workflow.running.specs import read_spec
from tests import support
from tests.support import ROOT
from tests.workflow.fingerprints import (
    from_recordings_and_text,
    recorded_here,
    take_fingerprints,
    unversioned_change,
)

RULES = "".join(file.read_text() for file in ROOT.glob("rules/*.smk"))
JOB_RULES = {*re.findall(r"use rule job as (\w+)", RULES), *(writer.rule for writer in WRITERS)}


def versions(record):
    return {rule: version for rule, (version, _) in record["stages"].items()}


def test_no_stages_output_changes_while_its_version_stays(tmp_path):
    recorded, taken = recorded_here(tmp_path), take_fingerprints(tmp_path)
    assert unversioned_change(recorded, taken) is None, "raise that Stage's version"
    assert set(taken["stages"]) == JOB_RULES
    assert versions(taken) == versions(recorded), "run python -m tests.workflow.fingerprints"


def test_a_job_reads_no_output_that_its_rule_does_not_declare(tmp_path, monkeypatch):
    """Or it would be skipped when that output changes."""
    opened, undeclared, run_job = [], set(), support.run_job
    sys.addaudithook(lambda event, given: event == "open" and opened.append(str(given[0])))

    def watched(file, threads):
        opened.clear()
        run_job(file, threads)
        spec = read_spec(file)
        own = (
            *chain(*spec.inputs.values()),
            *(f"{spec.output_dir}/{f}" for f in ("provenance", "logs")),
        )
        read = (path for path in opened if path.startswith(str(spec.output_dir)))
        undeclared.update((spec.receipt.job, path) for path in read if not path.startswith(own))

    monkeypatch.setattr(support, "run_job", watched)
    from_recordings_and_text(tmp_path)
    opened = deque(maxlen=0)  # A hook cannot be removed.
    assert not undeclared


def test_a_change_is_caught_unless_a_version_accounts_for_it():
    recorded = {"arithmetic": "a", "stages": {"first": [1, "x"], "second": [1, "y"]}}

    def check(second_follows=("first",), **stages):
        follows = {"first": set(), "second": set(second_follows)}
        taken = {"arithmetic": "a", "stages": stages, "follows": follows}
        return unversioned_change(recorded, taken)

    assert check(first=[1, "x"], second=[1, "changed"]) == "second"
    assert check(first=[1, "changed"], second=[2, "changed"]) == "first"
    assert check(first=[2, "changed"], second=[1, "changed"]) is None
    assert check((), first=[2, "changed"], second=[1, "changed"]) == "second"

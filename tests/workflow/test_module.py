"""corpusmill inside another workflow, with Snakemake's default settings."""

import json

from tests.support import ROOT, jobs_in, run
from tests.workflow.hosting import host_project

HOST = f"""
configfile: "config.yaml"

rule copy:
    input: "a.txt", b="b.txt"
    output: "copy.txt"
    shell: "cp {{input[0]}} {{output}}"

onstart:
    shell("touch started")

onsuccess:
    mill.onsuccess()

module mill:
    snakefile: "{ROOT}/Snakefile"
    config: config["mill"]

use rule * from mill as mill_*

use rule extract_features from mill as mill_extract_features with:
    threads: 1

rule count:
    input: rules.mill_features.input
    output: "count.txt"
    shell: "cat {{input}} | wc -l > {{output}}"
"""


def snakemake(folder, *arguments):
    return run("snakemake", "--cores", 2, *arguments, cwd=folder)


def test_edits_and_removals_reach_the_examples_own_rule(tmp_path):
    counts = host_project(tmp_path)
    snakemake(tmp_path)
    said = [w for file in tmp_path.glob("audio/*/*.txt") for w in file.read_text().split()]
    assert sum(map(int, counts.read_text().split()[::2])) == len(said)
    assert "Nothing to be done" in snakemake(tmp_path).stderr

    (tmp_path / "audio/john/john-02.txt").write_text("Quite unheard of.")
    assert "extract_features" not in jobs_in(snakemake(tmp_path))
    assert "unheard" in counts.read_text()

    for file in tmp_path.glob("audio/john/john-02.*"):
        file.unlink()
    snakemake(tmp_path)
    assert "unheard" not in counts.read_text()


def test_the_hosts_rules_handlers_and_default_target_are_left_alone(tmp_path):
    host_project(tmp_path)
    (tmp_path / "Snakefile").write_text(HOST)
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(name)
    snakemake(tmp_path)
    assert (tmp_path / "copy.txt").read_text() == "a"
    assert not (tmp_path / "results").exists()

    (tmp_path / "started").unlink()
    log = snakemake(tmp_path, "count").stderr
    assert log.count("Estimated disk use") == 1 and "threads: 2" not in log
    assert (tmp_path / "count.txt").read_text() == "8\n"
    assert (tmp_path / "started").exists()
    assert "8 utterances kept, 0 rejected" in log
    provenance = json.loads((tmp_path / "results/provenance/build.json").read_text())
    assert provenance["config_file"] == str(tmp_path / "config.yaml")


LATE_HOST = f"""
module mill:
    snakefile: "{ROOT}/Snakefile"
    config: {{"speech": {{"corpora": {{"c": {{"path": "audio"}}}}}}}}

use rule * from mill as mill_*

checkpoint choose:
    output: touch("chosen")

rule copy:
    input: lambda _: checkpoints.choose.get() and "results/speech/c/feats.scp"
    output: "copy.scp"
    shell: "cp {{input}} {{output}}"
"""


def test_a_host_with_a_checkpoint_no_config_file_and_a_link_for_results(tmp_path):
    host_project(tmp_path)
    (tmp_path / "Snakefile").write_text(LATE_HOST)
    (tmp_path / "disk").mkdir()
    (tmp_path / "results").symlink_to("disk")
    snakemake(tmp_path, "copy")
    assert len((tmp_path / "copy.scp").read_text().splitlines()) == 8

    again = LATE_HOST.partition("checkpoint")[0].replace(" mill", " other")
    (tmp_path / "Snakefile").write_text(LATE_HOST + again)
    refused = run("snakemake", "-n", cwd=tmp_path, check=False)
    assert "Two modules have the `output_dir`" in refused.stderr

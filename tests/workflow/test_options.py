"""Snakemake's own options either work or are refused with a reason."""

import shutil

from tests.support import jobs_in


def test_the_rule_graph_is_whole_whatever_is_missing(finished):
    def edges():
        return finished.ask_snakemake("--rulegraph").count("->")

    whole = edges()
    shutil.rmtree(next(finished.results.glob("speech/talk/shards/*/features")))
    assert edges() == whole > 50


def test_touch_is_refused_and_changes_nothing(finished):
    finished.settings["speech"]["splice"] = {"left_context": 1}
    stale = finished.plan()
    result = finished.snakemake("--touch", check=False)
    assert result.returncode and "receipts decide what is stale" in result.stderr
    assert finished.plan() == stale


def test_the_summary_lists_outputs_and_their_state(finished):
    (finished.results / "speech/talk/words.ctm").unlink()
    rows = [line.split("\t") for line in finished.ask_snakemake("--summary").splitlines()[1:]]
    assert not [row for row in rows if "provenance" in row[0]]
    pending = [row[0] for row in rows if row[-1] == "update pending"]
    assert pending == [str(finished.results / "speech/talk/words.ctm")]


def test_snakemakes_report_knows_every_file(finished):
    shutil.rmtree(finished.results)
    finished.snakemake("features")
    result = finished.snakemake("features", "--report", "snakemake.html")
    assert "Missing metadata" not in result.stderr
    assert "extract_features" in (finished.folder / "snakemake.html").read_text()


def test_a_result_can_be_named_from_the_working_folder(finished):
    finished.settings["speech"]["align"]["drop_suspect"] = False
    result = finished.snakemake("results/speech/talk/nemo.jsonl", "results/speech/talk/kaldi")
    assert jobs_in(result) == {"export_nemo": 1, "export_kaldi": 1}
    assert set(finished.plan("words")) == {"export_lhotse", "check_rejections"}


def test_the_working_folder_may_have_braces(finished):
    (finished.folder / "a {b}").mkdir()
    assert "Nothing to be done" in finished.snakemake("-n", cwd=finished.folder / "a {b}").stdout

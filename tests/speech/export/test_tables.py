"""A new measure, or a new format, is a function and a line in a table."""

import json
import os

import pyarrow.parquet as pq
import pytest
import soundfile

from tests.speech.export.exporting import lines_of
from tests.workflow.corpus import small_project

# Python imports this as it starts, which stands for editing the tables.
ADDITIONS = """
import sys
from pathlib import Path

from corpusmill.config import measures, writers

def peak(piece, audio):
    assert len(audio.features) == piece.frames
    return abs(audio.samples).max()

def write_ids(selection, pieces: list[Path], output):
    output.write_text(" ".join(piece.id for piece in selection.read(pieces)))

measures.MEASURES["peak"] = measures.Measure("sitecustomize:peak", "highest sample", "1", "faint")
line = writers.Writer("ids", "ids:write_ids", 1, "datasets/ids/{split}.txt")
writers.WRITERS += (line,)

from corpusmill.speech.selection.select import Selection

write_ids.__annotations__["selection"] = Selection
sys.modules["corpusmill.speech.export.ids"] = sys.modules[__name__]
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = small_project(folder := tmp_path_factory.mktemp("tables"), text=False)
    samples, rate = soundfile.read(loud := folder / "audio/john/john-01.opus")
    soundfile.write(loud.with_suffix(".wav"), 0.05 * samples / abs(samples).max(), rate)
    loud.unlink()
    (folder / "sitecustomize.py").write_text(ADDITIONS)
    formats = ["huggingface", "ids"]
    project.settings["speech"] |= {"filter": {"min_peak": 0.1}, "export": {"formats": formats}}
    project.settings["targets"] = ["words", "datasets", "report"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", f"{folder}:{os.environ.get('PYTHONPATH', '')}")
        project.snakemake()
    return project


def test_a_new_measure_reaches_the_timings_the_filters_the_report_and_parquet(project):
    talk = project.results / "speech/talk"
    peaks = {line["id"]: line["measures"]["peak"] for line in lines_of(talk / "words.jsonl")}
    assert peaks.pop("john-01") == pytest.approx(0.05, abs=0.001)
    assert "john-01\tfaint" in (talk / "left_out.tsv").read_text()
    assert {line["id"] for line in lines_of(talk / "nemo.jsonl")} == peaks.keys()
    rows = pq.read_table(project.results / "datasets/huggingface/data").to_pylist()
    assert {row["id"]: row["peak"] for row in rows} == peaks
    figures = json.loads((project.results / "summary.json").read_bytes())["speech"]["talk"]
    assert sum(figures["measures"]["peak"]["counts"]) == 8
    assert "<b>Highest sample</b>" in (project.results / "report.html").read_text("utf-8")


def test_a_new_format_is_planned_and_written_from_the_same_selection(project):
    ids = {line["id"] for line in lines_of(project.results / "speech/talk/nemo.jsonl")}
    assert set((project.results / "datasets/ids/train.txt").read_text().split()) == ids
    assert len(ids) == 7

import json

import pytest

from tests.workflow.corpus import small_project


def word_edges(project):
    lines = (project.results / "speech/talk/words.jsonl").read_text().splitlines()
    return [
        w[edge] for line in lines for w in json.loads(line)["words"] for edge in ("start", "end")
    ]


@pytest.mark.cuda
def test_a_round_trains_on_the_gpu_and_its_network_aligns_alike_on_the_cpu(tmp_path):
    project = small_project(tmp_path, text=False, rounds=1)
    project.settings["device"] = "cuda"
    assert "gpu=1" in project.snakemake("words").stderr
    assert "on cuda" in (project.results / "logs/train_network/1.log").read_text()
    on_gpu = word_edges(project)

    project.settings["device"] = "cpu"
    project.settings["speech"]["align"]["model"] = "results/speech/aligner"
    assert project.build_with_snakemake("words")["realign"] == 1
    assert word_edges(project) == pytest.approx(on_gpu, abs=0.011)

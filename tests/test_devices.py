"""Choosing a device, with stand-ins for the GPU."""

from types import SimpleNamespace

import pytest
import torch
from snakemake_executor_plugin_slurm.utils import set_gres_string
from snakemake_interface_common.exceptions import WorkflowError

from corpusmill.config.compute import ComputeSettings
from corpusmill.errors import UserError
from corpusmill.runtime.devices import resolve_device
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.receipt import read_receipt
from tests.support import ROOT, Project


def pretend(monkeypatch, gpu):
    def ones(size, device):
        if gpu == "old":
            raise RuntimeError("CUDA error: no kernel image is available\nCompile with ...")
        return torch.zeros(size)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu != "none")
    monkeypatch.setattr(torch, "ones", ones)


@pytest.mark.parametrize(
    ("gpu", "device", "chosen", "warning"),
    [
        ("good", "auto", "cuda", None),
        ("good", "reserved", "cuda", None),
        ("good", "cpu", "cpu", None),
        ("none", "auto", "cpu", None),
        ("none", "reserved", "cpu", "reserved a GPU but runs on the CPU"),
        ("old", "auto", "cpu", "cannot use this GPU (CUDA error: no kernel image is available)"),
    ],
)
def test_a_gpu_is_tried_before_it_is_trusted(monkeypatch, caplog, gpu, device, chosen, warning):
    pretend(monkeypatch, gpu)
    assert resolve_device(device).type == chosen
    assert warning in caplog.text if warning else not caplog.text


@pytest.mark.parametrize(("gpu", "cause"), [("none", "finds no GPU"), ("old", "no kernel image")])
def test_cuda_never_falls_back(monkeypatch, gpu, cause):
    pretend(monkeypatch, gpu)
    with pytest.raises(UserError, match=cause):
        resolve_device("cuda")


@pytest.mark.parametrize("model", ["a100", "a100_3g.20gb", "v100-32", "'a100'", "a100:2"])
def test_the_config_refuses_the_gpu_models_that_the_slurm_plugin_would(model):
    try:
        set_gres_string(SimpleNamespace(resources={"gpu": 1, "gpu_model": model}))
    except WorkflowError:
        with pytest.raises(ValueError, match="SLURM plugin refuses"):
            ComputeSettings(gpu_model=model)
    else:
        assert ComputeSettings(gpu_model=model).gpu_model == model


@pytest.mark.parametrize("request_gpu", [True, False])
def test_a_job_that_reserved_a_gpu_leaves_its_warning(tmp_path, monkeypatch, request_gpu):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    text = {"corpora": {"t": {"path": str(ROOT / "demo/text/mill.txt")}}, "probe": {"steps": 1}}
    project = Project(tmp_path, {"text": text, "compute": {"request_gpu": request_gpu}})
    project.build("probe")
    warnings = read_receipt(Layout(project.results).receipt("train_probe")).warnings
    assert any("reserved a GPU" in warning for warning in warnings) == request_gpu

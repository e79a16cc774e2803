"""Whisper on a machine with a GPU, whose PyTorch has brought another cuBLAS than it needs."""

import shutil
import sys
from pathlib import Path

import ctranslate2
import pytest
from regex import _regex

from corpusmill.errors import UserError
from corpusmill.runtime.devices import takes_gpu
from corpusmill.speech.recognition import cublas, plan
from tests.corpora.writing import write


def takes(device):
    return takes_gpu(device, "CTranslate2", lambda: 1, cublas.load_cublas)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The only folder of packages. No machine has the library itself."""
    monkeypatch.setattr(cublas, "_LIBRARY", "libcublas.so.0")
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    return tmp_path


@pytest.mark.skipif(sys.platform != "linux", reason="other builds have no CUDA")
def test_it_is_the_version_that_ctranslate2_asks_for():
    [library] = Path(ctranslate2.__file__).parents[1].glob("ctranslate2.libs/libctranslate2*")
    assert f"{cublas._LIBRARY}\0".encode() in library.read_bytes()


def test_without_it_a_job_takes_the_cpu_or_stops_and_names_the_extra(site, caplog):
    assert not takes("reserved")
    assert "corpusmill[transcribe-cuda]" in caplog.text
    with pytest.raises(UserError, match=r"corpusmill\[transcribe-cuda\]"):
        takes("cuda")


def test_it_is_loaded_from_where_pip_puts_it(site):
    (folder := site / "nvidia/cublas/lib").mkdir(parents=True)
    shutil.copy(_regex.__file__, folder / cublas._LIBRARY)
    assert takes("auto")


@pytest.mark.parametrize("with_gpus", [True, False])
def test_run_installs_it_only_for_a_build_that_asks_for_gpus(site, monkeypatch, with_gpus):
    script = write(site / "run", f'#!/bin/sh\necho "$@" >"{site}/asked"\n')
    script.chmod(0o755)
    (site / "asked").touch()
    monkeypatch.setenv("CORPUSMILL_RUN", str(script))
    monkeypatch.delitem(sys.modules, "nvidia", raising=False)
    monkeypatch.setattr(plan, "converted", lambda model: None)
    plan.prepare_model("whisper", None, with_gpus, {"name": "whisper", "revision": "0"})
    assert (site / "asked").read_text() == "--install transcribe-cuda\n" * with_gpus

"""Programs written against a release keep working, and what it stored opens whole."""

import copy
import importlib
import json
import runpy
import shutil
import tarfile

import pytest
from filelock import FileLock

from tests.compatibility.observe import observe
from tests.compatibility.store import FOLDER, HERE, SETTINGS
from tests.speech.export.exporting import lines_of
from tests.support import Project, run
from tests.workflow.corpus import contents

RELEASED_NAMES = {
    "mlm": "MlmDataset collate Batch Item Encoder Schema",
    "vocab": "Vocabularies write_tfidf",
    "morphology": "Analysis Analyzer load_analyzer",
    "probe": "Probe Guess TwoTierModel",
    "tokenizers": "CharTokenizer Subwords load_subwords train_subwords",
    "seeds": "word_start_frames",
    "splice": "splice context_for boundary_flags class_id_type read_htk",
    "splice.dataset": "SplicedFrames StoredUtterance Location Normalization",
    "egs.dataset": "EgsDataset",
    "errors": "UserError",
}


@pytest.fixture(params=sorted(HERE.glob("*.tar.xz")), ids=lambda path: path.name[:7])
def project(request):
    with FileLock(f"{FOLDER}.lock"), tarfile.open(request.param) as archive:
        shutil.rmtree(FOLDER, ignore_errors=True)
        archive.extractall(FOLDER, filter="data")
        yield Project(FOLDER, copy.deepcopy(SETTINGS))
        shutil.rmtree(FOLDER)


@pytest.mark.parametrize(("module", "names"), RELEASED_NAMES.items())
def test_the_released_names_import(module, names):
    found = importlib.import_module(f"corpusmill.{module}")
    assert all(callable(getattr(found, name)) for name in names.split())


def test_the_releases_python_examples_run_unchanged_on_what_it_stored(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    (project.folder / "probed").symlink_to("results")
    pages = sorted((project.folder / "manual").iterdir())
    assert len(pages) == 7
    for page in pages:
        runpy.run_path(str(page))


def test_the_stored_formats_read_as_they_did(project):
    assert observe(project.results) == json.loads((project.folder / "observed.json").read_text())
    scored = run("corpusmill", "evaluate", "results", "results/speech/demo/textgrids", cwd=FOLDER)
    assert "100" in scored.stdout


def test_a_stored_aligner_aligns_about_as_a_new_one_does(project):
    def edges(results):
        lines = lines_of(results / "speech/demo/words.jsonl")
        return [word[edge] for line in lines for word in line["words"] for edge in ("start", "end")]

    speech = SETTINGS["speech"] | {"align": {"model": "results/speech/aligner"}}
    reuse = Project(FOLDER, {"output_dir": "reused", "device": "cpu", "speech": speech})
    assert reuse.build("words")["realign"] == 1
    new = Project(FOLDER, reuse.settings | {"output_dir": "new", "speech": speech | {"align": {}}})
    new.build("words")
    errors = [abs(a - b) for a, b in zip(edges(reuse.results), edges(new.results), strict=True)]
    assert sum(errors) / len(errors) < 0.02


def test_a_stored_build_updates_in_place_to_what_a_clean_build_gives(project):
    project.build("features")
    assert (project.results / "speech/demo/words.jsonl").exists()
    project.build("all", "probe")
    assert not project.plan("all", "probe")
    assert not list(project.results.glob("provenance/*/export_timings"))
    updated = contents(project.results)

    shutil.rmtree(project.results)
    project.build("all", "probe")
    assert updated == contents(project.results)


def test_a_textgrid_corrected_under_the_release_is_not_replaced(project):
    grid = project.results / "speech/demo/textgrids/john/john-01.TextGrid"
    grid.write_text(corrected := grid.read_text().replace("xmin = 0", "xmin = 1", 1))
    with pytest.raises(SystemExit, match=r"john-01\.TextGrid \(changed since it was written"):
        project.build("words")
    assert grid.read_text() == corrected

    index = project.results / "speech/demo/feats.scp"
    index.write_text(edited := index.read_text().replace("john-01", "JOHN-01"))
    project.build("features")
    (copy,) = project.results.glob("provenance/damaged/speech/demo/feats.scp.*")
    assert copy.read_text() == edited

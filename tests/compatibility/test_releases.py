"""Programs written against a release keep working, and what it stored opens whole."""

import importlib
import json
import runpy
import shutil
import tarfile
from contextlib import chdir

import lhotse
import pytest
import yaml
from filelock import FileLock

from corpusmill.errors import UserError
from corpusmill.files import read_json, remove
from corpusmill.review.view import Review
from tests.compatibility.observe import observe
from tests.compatibility.store import FOLDER, HERE
from tests.review.client import Page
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


PAGES_WITH_EXAMPLES = {"1b9b3d8": 7, "3f69f3a": 10}
with_users_work = pytest.mark.parametrize("release", ["3f69f3a"])


@pytest.fixture(params=PAGES_WITH_EXAMPLES)
def release(request):
    return request.param


@pytest.fixture
def project(release):
    with FileLock(f"{FOLDER}.lock"), tarfile.open(HERE / f"{release}.tar.xz") as archive:
        shutil.rmtree(FOLDER, ignore_errors=True)
        archive.extractall(FOLDER, filter="data")
        yield Project(FOLDER, yaml.safe_load((FOLDER / "my.yaml").read_text()))
        shutil.rmtree(FOLDER)


def run_examples(project, release):
    pages = sorted((project.folder / "manual").iterdir())
    assert len(pages) == PAGES_WITH_EXAMPLES[release]
    for other_output_dir in ("probed", "asr"):
        (project.folder / other_output_dir).symlink_to("results")
    lhotse.close_cached_file_handles()  # Another build has been at the same paths.
    with chdir(project.folder):
        for page in pages:
            runpy.run_path(str(page))


@pytest.mark.parametrize(("module", "names"), RELEASED_NAMES.items())
def test_the_released_names_import(module, names):
    found = importlib.import_module(f"corpusmill.{module}")
    assert all(callable(getattr(found, name)) for name in names.split())


def test_the_releases_python_examples_run_unchanged_on_what_it_stored(project, release):
    run_examples(project, release)


def test_the_stored_formats_read_as_they_did(project):
    assert observe(project.results) == json.loads((project.folder / "observed.json").read_text())
    scored = run("corpusmill", "evaluate", "results", "results/speech/demo/textgrids", cwd=FOLDER)
    assert "100" in scored.stdout


def test_a_stored_aligner_aligns_about_as_a_new_one_does(project):
    def edges(results):
        lines = lines_of(results / "speech/demo/words.jsonl")
        return [word[edge] for line in lines for word in line["words"] for edge in ("start", "end")]

    speech = {"corpora": project.settings["speech"]["corpora"]}
    speech["align"] = {"model": "results/speech/aligner"}
    reuse = Project(FOLDER, {"output_dir": "reused", "device": "cpu", "speech": speech})
    assert reuse.build("words")["realign"] == 1
    new = Project(FOLDER, reuse.settings | {"output_dir": "new", "speech": speech | {"align": {}}})
    new.build("words")
    errors = [abs(a - b) for a, b in zip(edges(reuse.results), edges(new.results), strict=True)]
    assert sum(errors) / len(errors) < 0.02


def test_a_stored_build_updates_in_place_to_what_a_clean_build_gives(project, release):
    with pytest.raises(UserError, match="earlier release does, and one build updates it"):
        Review(project.results)
    project.build("features")
    assert (project.results / "speech/demo/words.jsonl").exists()
    project.build("all", "probe")
    assert not project.plan("all", "probe")
    assert not list(project.results.glob("provenance/*/export_timings"))
    assert not (project.results / "provenance/damaged").exists()
    assert Page(project.results).seconds_heard("cori-01") == pytest.approx(2.879, abs=0.001)
    updated = contents(project.results)
    run_examples(project, release)

    for path in [*project.results.iterdir(), *project.results.glob("provenance/*")]:
        if path.name not in ("corrections", "provenance", "splits.json"):  # Carved splits stay.
            remove(path)
    project.build("all", "probe")
    assert updated == contents(project.results)


def feature_archives(project):
    found = contents(project.results)
    return {name: found[name] for name in found if name.endswith("/features/feats.ark")}


@with_users_work
def test_an_update_keeps_and_applies_all_corrections_decisions_and_splits(project):
    def splits():
        return {line["utterance"]: line["split"] for line in lines_of(folder / "words.jsonl")}

    folder, corrections = project.results / "speech/demo", project.results / "corrections"
    before, kept = splits(), contents(corrections)
    in_place = (folder / "textgrids/cori/cori-01.TextGrid").read_bytes()

    # A dropped recording now has features too, so its shard's archive alone changes.
    archives = feature_archives(project)
    project.plan()
    assert "clips changed: john-02 (new)" in project.explanation
    project.build()
    assert len(feature_archives(project).items() - archives.items()) == 1 < len(archives)

    assert kept.items() < contents(corrections).items()
    assert (corrections / "demo/cori/cori-01.TextGrid").read_bytes() == in_place
    assert splits() == before and set(before.values()) == {"train", "dev", "test"}
    words = [word for line in lines_of(folder / "words.jsonl") for word in line["words"]]
    corrected = [[w["start"], w["end"], w["word"]] for w in words if w.get("corrected")]
    assert sorted(corrected) == sorted(read_json(project.folder / "corrected.json"))
    said = {word["word"] for word in words}
    assert {"fishers", "Water", "bell", "rivers."} <= said
    assert said.isdisjoint({"harvest", "fishermen", "jug.", "bells"})
    assert read_json(folder / "summary.json")["decisions"] == {
        "applied": {"keep": 2, "drop": 2, "retype": 4},
        "not_applied": [],
    }
    rows = Page(project.results).rows(decision="any")
    assert {(row["parts"][0].split()[0], row["decision"]) for row in rows} >= {
        *(("A", "drop"), ("I", "keep"), ("The", "retype"), ("Water", "retype")),
        *(("Snow", "keep"), ("He", "drop"), ("Can", "retype")),
    }


@pytest.mark.parametrize("release", ["1b9b3d8"])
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


@with_users_work
def test_an_update_adds_levels_and_changes_no_features_where_no_recording_was_dropped(project):
    for file in project.folder.glob("demo/speech/john/john-02.*"):
        file.unlink()
    archives = feature_archives(project)
    project.build("features")
    assert feature_archives(project) == archives
    assert all((project.results / name).with_name("levels.bin").exists() for name in archives)

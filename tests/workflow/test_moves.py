"""After a move or a copy, only the files that hold paths are written again."""

import gzip
import shutil

import pytest

from corpusmill.formats.rejections import read_rejections
from tests.support import Project
from tests.workflow.corpus import contents

POINT_INTO_OUTPUTS = {
    *("index_features", "index_spliced", "index_cmvn", "index_alignments", "index_egs"),
    *("export_lhotse", "export_kaldi", "export_nemo"),
}
POINT_INTO_CORPORA = {
    "resolve_transcripts",
    *("export_words", "export_nemo", "export_lhotse", "export_kaldi", "list_text_rejections"),
    *("list_audio_rejections", "list_rejections"),
}


def files_that_hold(path, results):
    def text(file):
        content = (results / file).read_bytes()
        return gzip.decompress(content) if file.endswith(".gz") else content

    return [file for file in contents(results) if bytes(path) in text(file)]


@pytest.fixture
def project(finished):
    """With shuffled egs, a lexicon, and a line of text that is rejected."""
    with (finished.folder / "pages.txt").open("ab") as file:
        file.write(b"\nnot UTF-8: \xff\n")
    (finished.folder / "lexicon.txt").write_text("the DH AH\n")
    finished.settings["speech"]["egs"] = {"shuffle": True}
    finished.settings["speech"]["align"]["lexicon"] = "lexicon.txt"
    finished.build()
    return finished


def test_a_moved_output_dir(project):
    old, project.results = project.results, project.results.rename(project.folder / "moved")
    project.settings["output_dir"] = "moved"
    assert set(project.build()) == POINT_INTO_OUTPUTS
    assert not files_that_hold(old, project.results)
    assert not project.plan()


def test_a_copied_project_ends_as_a_clean_build_there(project, tmp_path):
    folder = shutil.copytree(project.folder, tmp_path / "copy", copy_function=shutil.copyfile)
    copy = Project(folder, project.settings)
    assert set(copy.build()) == POINT_INTO_OUTPUTS | POINT_INTO_CORPORA
    assert not files_that_hold(project.folder, copy.results)
    (rejection,) = read_rejections(copy.results / "text/pages/rejected.tsv")
    assert rejection.source.startswith(f"{folder}/pages.txt:")
    copied = contents(copy.results)

    shutil.rmtree(copy.results)
    copy.build()
    assert copied == contents(copy.results)


def test_a_moved_corpus(finished):
    (finished.folder / "audio").rename(finished.folder / "recordings")
    (finished.folder / "pages.txt").rename(finished.folder / "book.txt")
    finished.settings["speech"]["corpora"]["talk"]["path"] = "recordings"
    finished.settings["text"]["corpora"]["pages"]["path"] = "book.txt"
    assert set(finished.build()) == POINT_INTO_CORPORA
    assert not files_that_hold(finished.folder / "audio", finished.results)


def test_a_moved_project_keeps_what_its_other_config_built(finished, tmp_path):
    other = Project(finished.folder, {"speech": {"corpora": {"other": {"path": "audio"}}}})
    other.config = finished.folder / "other.yaml"
    other.build("features")
    moved = Project(finished.folder.rename(tmp_path / "moved"), finished.settings)
    del moved.settings["text"], moved.settings["targets"]
    moved.build("features", "tokenizers")
    assert (moved.results / "speech/other/feats.scp").exists()
    assert not (moved.results / "text").exists()

"""No build and no command destroys a user's work."""

import gzip
import random
import re
from contextlib import suppress

import pyarrow.parquet as pq
import pytest
import soundfile

from corpusmill.cli.commands.check import check
from corpusmill.errors import UserError
from corpusmill.workflow.receipts.ownership import is_editable
from corpusmill.workflow.receipts.verification import verify_outputs
from tests.workflow.corpus import contents, small_project

GRID = "speech/talk/textgrids/john/john-01.TextGrid"


@pytest.mark.parametrize(
    "name",
    ["summary.json", "report.html", "speech/talk/textgrids/.notes", "speech/talk/kaldi/conf/a"],
)
def test_a_file_that_no_build_wrote_stops_the_build_that_would_replace_it(tmp_path, name):
    project = small_project(tmp_path, text=False)
    mine = project.results / name
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    project.plan()
    assert f"{mine} (no build wrote it)" in project.explanation
    with pytest.raises(SystemExit, match=re.escape(f"{mine} (no build wrote it)")):
        project.build()
    assert mine.read_text() == "mine"


def test_an_unreadable_textgrid_is_kept_and_stops_only_the_build_that_would_replace_it(finished):
    grid = finished.results / GRID
    grid.write_text(corrected := grid.read_text().replace("xmin = 0", "xmin = zero", 1))
    assert f"Keeping 1 file that changed after the build: {GRID}" in (finished.snakemake().stderr)
    for options in (["--forcerun", "export_textgrids", "--no-hooks"], ["--delete-all-output"]):
        assert f"{grid} (changed since" in finished.snakemake(*options, check=False).stderr
        assert grid.read_text() == corrected

    grid.unlink()
    assert finished.build() == {"export_textgrids": 1}


def test_a_removed_corpus_leaves_only_the_users_files(finished):
    (finished.results / GRID).write_text("corrected\n")
    (finished.results / "speech/talk/kaldi/notes").write_text("mine")
    finished.settings = {"text": finished.settings["text"], "tokenizers": {"kinds": ["char"]}}
    finished.build("tokenizers")
    left = contents(finished.results / "speech")
    assert left.keys() == {GRID.removeprefix("speech/"), "talk/kaldi/notes"}


def test_an_index_that_lost_lines_is_written_again_and_its_remains_are_named(finished, capsys):
    index = finished.results / "speech/talk/feats.scp"
    whole = index.read_text()
    index.write_text(remains := whole.splitlines(True)[0])
    assert finished.build() == {"index_features": 1}
    assert index.read_text() == whole
    assert "provenance/damaged: speech/talk/feats.scp" in capsys.readouterr().err
    (copy,) = finished.results.glob("provenance/damaged/speech/talk/*")
    assert copy.read_text() == remains


def filter_cuts(path):
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()).splitlines(True)[0]))


def filter_rows(path):
    pq.write_table(pq.read_table(path).slice(0, 1), path)


def trim(path):
    soundfile.write(path, soundfile.read(path)[0][:999], 22050)


@pytest.mark.parametrize(
    ("pattern", "edit"),
    [("**/cuts.jsonl.gz", filter_cuts), ("**/*.parquet", filter_rows), ("datasets/**/*.wav", trim)],
)
def test_a_binary_result_that_was_changed_in_place_is_the_users(tmp_path, pattern, edit):
    project = small_project(tmp_path, text=False)
    project.settings["speech"]["export"] = {"formats": ["huggingface", "ljspeech"]}
    project.build("words", "datasets")
    edit(path := min(project.results.glob(pattern)))
    edited = path.read_bytes()
    assert not project.plan("words", "datasets")
    with pytest.raises(SystemExit, match=f"{path.name} .changed since it was written"):
        project.build("words", "datasets", "--forceall")
    assert path.read_bytes() == edited
    path.write_bytes(edited[:-5])
    project.build("words", "datasets")
    [copy] = project.results.glob(f"provenance/damaged/**/{path.name}.*")
    assert copy.read_bytes() == edited[:-5] and path.stat().st_size > len(edited)


def test_macos_litter_stops_nothing(finished):
    (finished.results / "speech/talk/textgrids/john/._john-01.TextGrid").write_bytes(b"\0\5\26\7")
    assert finished.build("words", "--forcerun", "export_textgrids")["export_textgrids"] == 1


def test_an_aligner_that_was_reused_in_place_is_still_the_builds(finished):
    finished.settings["speech"]["align"]["model"] = "results/speech/aligner"
    finished.build("words", "egs")  # Or the egs' topology would keep the trained one in use.
    del finished.settings["speech"]["align"]["model"]
    assert finished.build("words", "--forcerun", "publish_aligner")["publish_aligner"] == 1


def drop_a_file(project, chance, mark):
    folders = sorted(path for path in project.results.rglob("*") if path.is_dir())
    folder = chance.choice([project.results, project.results / ".scratch", *folders[::3]])
    path = folder / chance.choice(["notes.txt", ".hidden", "report.html", "mine.ark", "new/a.json"])
    if path.exists():
        return None
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(mark)
    return path


def edit_a_file(project, chance, mark):
    path = project.results / chance.choice(
        [*filter(is_editable, sorted(contents(project.results)))]
    )
    content = path.read_bytes()
    longer, same_size, shorter = content + mark, mark + content[len(mark) :], mark
    path.write_bytes(chance.choice([longer, same_size, shorter]))
    return path


def change_the_config(project, chance):
    speech = project.settings["speech"]
    match chance.randrange(4):
        case 0:
            speech["align"]["drop_suspect"] = not speech["align"].get("drop_suspect", True)
        case 1:
            speech["corpora"] = {chance.choice(["talk", "renamed"]): {"path": "audio"}}
        case 2:
            speech["shard_size"] = chance.randint(3, 9)
        case 3:
            project.settings["tokenizers"]["kinds"] = chance.choice([["char"], ["sentencepiece"]])


def run_a_command(project, chance, mine):
    """Refusing is as good as keeping, and so is failing on a file that the user has mangled."""
    with suppress(SystemExit, UserError, ValueError):
        match chance.randrange(6):
            case 0:
                check(project.config, output=chance.choice(mine))
            case 1:
                verify_outputs(project.results)
            case 2:
                project.build("words", "--forcerun", "export_kaldi", "export_textgrids")
            case _:
                project.build(
                    *chance.sample(["features", "tokenizers", "words", "splice", "mlm"], 2)
                )


@pytest.mark.parametrize("seed", range(2))
def test_every_byte_of_the_users_outlasts_random_commands(finished, seed):
    chance, marks = random.Random(seed), {}
    for step in range(12):
        mark = f"<mine {step}>".encode()
        if path := chance.choice([drop_a_file, edit_a_file])(finished, chance, mark):
            marks[path] = path.read_bytes()
        change_the_config(finished, chance)
        run_a_command(finished, chance, [*marks, finished.config])
        set_aside = [
            file.read_bytes()
            for folder in ("provenance/damaged", "corrections")
            for file in finished.results.glob(f"{folder}/**/*.*")
            if file.is_file()
        ]
        for path, content in marks.items():
            assert content in set_aside or path.read_bytes() == content, path
        if marks and chance.random() < 0.5:  # The user moves one away, so that builds get further.
            path = chance.choice(sorted(marks))
            if marks.pop(path) not in set_aside:
                path.unlink()


@pytest.mark.parametrize("name", ["my.yaml", "audio/john/john-01.txt", "pages.txt", "notes.txt"])
def test_check_replaces_nothing_but_its_own_list(tmp_path, name):
    project = small_project(tmp_path)
    project.save()
    (tmp_path / "notes.txt").write_text("mine")
    before = (tmp_path / name).read_bytes()
    with pytest.raises(UserError, match="Name another file"):
        check(project.config, output=tmp_path / name)
    assert (tmp_path / name).read_bytes() == before
    for _ in range(2):
        check(project.config, output=tmp_path / "audio/rejected.tsv")

import json
import shutil

import pytest

from corpusmill.cli.align_config import write_align_config
from corpusmill.config.load import load_config
from corpusmill.errors import UserError
from tests.support import Project, run
from tests.workflow.corpus import contents, small_project


def test_the_flags_for_a_corpus_hold_only_while_they_are_given(tmp_path):
    (corpus := tmp_path / "field").mkdir()
    (tmp_path / "out/speech/field").mkdir(parents=True)
    for own in ({"tiers": ["tx@*"], "write": ["elan"]}, {"tiers": None, "write": []}):
        config = load_config(write_align_config(corpus, tmp_path / "out", {}, False, own))
        found = config.speech.corpora["field"].model_dump(mode="json")
        assert {key: found[key] for key in own} == own


def test_a_folder_of_recordings_becomes_textgrids_and_a_report(tmp_path):
    small_project(tmp_path, text=False)
    recordings = (tmp_path / "audio").rename(tmp_path / "Zoë's $5 recordings")
    result = run("corpusmill", "align", recordings.name, "out put", cwd=tmp_path)

    timings = tmp_path / "out put/speech" / recordings.name
    assert "8 utterances kept, 0 rejected" in result.stderr
    assert len(list(timings.glob("textgrids/*/*.TextGrid"))) == 8
    assert (tmp_path / "out put/report.html").exists()
    first = json.loads((timings / "words.jsonl").read_text().splitlines()[0])
    written = (recordings / "cori/cori-01.txt").read_text().split()
    assert [word["word"] for word in first["words"]] == written


def test_a_config_of_the_users_own_is_not_overwritten(tmp_path):
    small_project(tmp_path, text=False)
    (tmp_path / "corpusmill.yaml").write_text("seed: 7\n")
    result = run("corpusmill", "align", "audio", ".", cwd=tmp_path, check=False)
    assert "is your own" in result.stderr
    assert (tmp_path / "corpusmill.yaml").read_text() == "seed: 7\n"


@pytest.fixture
def days(tmp_path):
    """Two corpora, and a way to align one into `out`."""
    small_project(tmp_path, text=False)
    for day, voice in (("day1", "cori"), ("day2", "john")):
        (tmp_path / "audio" / voice).rename(tmp_path / day)

    def align(corpus, **options):
        settings = {"method": "hmm", "model": None, "lexicon": None} | options
        config = write_align_config(
            tmp_path / corpus, tmp_path / "out", {"align": settings}, report=False
        )
        return Project.of(config).build()

    return align


def test_a_second_corpus_joins_the_first(days, tmp_path):
    days("day1")
    with pytest.raises(UserError, match="does not exist"):
        days("mistyped")
    assert days("day2")["extract_features"] == 1
    speech = tmp_path / "out/speech"
    assert [len(list(speech.glob(f"{day}/textgrids/*"))) for day in ("day1", "day2")] == [4, 4]
    aligner = contents(speech / "aligner")

    shutil.copytree(tmp_path / "day1", tmp_path / "more/day1")
    assert "train_aligner" not in days("more/day1", model=str(speech / "aligner"))
    assert len(list(speech.glob("day1-2/textgrids/*"))) == 4
    assert aligner and contents(speech / "aligner") == aligner

    with pytest.raises(UserError, match="also holds day1, day1-2, aligned with another --lexicon"):
        days("day2", lexicon="lexicon.txt")


def test_only_the_same_audio_is_taken_for_a_corpus_that_has_moved(days, tmp_path):
    days("day1")
    for folder, day in (("archive", "day1"), ("new", "day2")):
        (tmp_path / folder).mkdir()
        (tmp_path / day).rename(tmp_path / folder / "day1")
    with pytest.raises(UserError, match="day1, which is not there now"):
        days("new/day1")
    assert "extract_features" not in days("archive/day1")


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_project_that_is_moved_or_copied_whole_keeps_its_corpora(days, tmp_path, carry):
    (lexicon := tmp_path / "lexicon.txt").write_text("the DH AH\n")
    for day in ("day1", "day2"):
        days(day, lexicon=str(lexicon))
    (new := tmp_path / "elsewhere").mkdir()
    for name in ("day1", "day2", "out"):
        carry(tmp_path / name, new / name)
    settings = {"lexicon": shutil.copy(lexicon, new)}
    config = write_align_config(new / "day1", new / "out", {"align": settings}, report=False)
    paths = {name: corpus.path for name, corpus in load_config(config).speech.corpora.items()}
    assert paths == {"day1": new / "day1", "day2": new / "day2"}
    assert {"extract_features", "train_aligner", "align"}.isdisjoint(Project.of(config).build())


def test_a_corpus_that_failed_is_named_when_another_comes(days, tmp_path):
    for audio in sorted((tmp_path / "day1").glob("*.opus"))[1:]:
        audio.with_suffix(".txt").write_text("far too many words " * 200)
    with pytest.raises(UserError, match="3 of 4 records were rejected"):
        days("day1")
    with pytest.raises(UserError, match="also holds day1, which had too many rejections"):
        days("day2")


def test_aligning_a_corpus_into_itself_is_refused_and_leaves_nothing(tmp_path):
    small_project(tmp_path, text=False)
    before = sorted(tmp_path.rglob("*"))
    result = run("corpusmill", "align", "audio", "audio", cwd=tmp_path, check=False)
    assert "both a corpus and `output_dir`" in result.stderr
    assert sorted(tmp_path.rglob("*")) == before


def test_a_comment_added_to_the_written_config_is_not_lost(days, tmp_path):
    config = write_align_config(tmp_path / "day1", tmp_path / "out", {}, report=False)
    config.write_text(f"{config.read_text()}# Mine\n")
    with pytest.raises(UserError, match="is your own"):
        days("day1")

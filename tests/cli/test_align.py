import json

from tests.support import run
from tests.workflow.corpus import small_project


def test_a_folder_of_recordings_becomes_textgrids_and_a_report(tmp_path):
    small_project(tmp_path, text=False)
    recordings = (tmp_path / "audio").rename(tmp_path / "Zoë's $5 recordings")
    result = run("corpusmill", "align", recordings.name, "out put", cwd=tmp_path)

    timings = tmp_path / "out put/speech" / recordings.name
    assert "steps done" in result.stderr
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

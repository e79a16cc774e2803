"""Store what a release builds from a little of the demo, with a user's corrections and decisions,
and its manual's Python examples:

python -m tests.compatibility.store COMMIT
"""

import os
import re
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from corpusmill.files import read_json, write_json
from tests.compatibility.users_work import move_first_start, move_word_boundary, reviewing
from tests.documents.writing import interlinear
from tests.support import Project, check_out, run

HERE = Path(__file__).parent
# Outputs hold absolute paths, so a stored build is unpacked where it was made.
FOLDER = Path("/tmp/corpusmill-release")
SETTINGS = {
    "device": "cpu",
    "speech": {
        "corpora": {"demo": {"path": "demo/speech"}},
        "shard_size": 4,
        "align": {"rounds": 1},
        "segments": {"max_s": 4},
        "split": {"dev": 0.15, "test": 0.15, "by": "recording"},
        "export": {"formats": ["lhotse"]},
        "splice": {"left_context": 1, "right_context": 1},
    },
    "text": {"corpora": {"pages": {"path": "demo/text"}}, "probe": {"steps": 2}},
}
_UNTRANSCRIBED = "Water rushes down, and the great wheel begins to turn."


def store(commit: str, checkout: Path) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    _write_corpora(checkout / "demo", FOLDER / "demo")
    project = Project(FOLDER, SETTINGS)
    project.save()
    release = {"cwd": FOLDER, "env": os.environ | {"PYTHONPATH": str(checkout / "src")}}
    _build_and_correct(project, release)
    observed = run(sys.executable, HERE / "observe.py", "results", **release).stdout
    (FOLDER / "observed.json").write_text(observed)
    (FOLDER / "manual").mkdir()
    for page in checkout.glob("docs/*.md"):
        if blocks := re.findall(r"^```python\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S):
            (FOLDER / "manual" / f"{page.stem}.py").write_text("\n".join(blocks), "utf-8")
    provenance = project.results / "provenance/build.json"
    write_json(provenance, read_json(provenance) | {"platform": "", "packages": {}})
    shutil.rmtree(FOLDER / ".snakemake")
    shutil.rmtree(project.results / "logs")
    (project.results / "report.html").unlink()  # It is large, and nothing reads it.
    with tarfile.open(HERE / f"{commit}.tar.xz", "w:xz", preset=8) as archive:
        archive.add(FOLDER, ".")


def _write_corpora(demo: Path, folder: Path) -> None:
    """`john-03` has an ELAN file, `cori-03` no transcript, and `long` is four sentences."""
    unwanted = shutil.ignore_patterns("ljspeech", "*-0[6-9].*", "*-[1-9]?.*", "cori-0[245].*")
    shutil.copytree(demo / "speech", folder / "speech", ignore=unwanted)
    shutil.copytree(demo / "text", folder / "text")
    (folder / "speech/cori/cori-03.txt").unlink()
    text = folder / "speech/john/john-03.txt"
    length_s = soundfile.info(text.with_suffix(".opus")).duration
    interlinear(text.with_suffix(".eaf"), [(0, length_s, text.read_text().strip())], "john")
    text.unlink()
    parts = sorted(demo.glob("speech/john/*.opus"))[5:9]
    sounds, rates = zip(*map(soundfile.read, parts), strict=True)
    soundfile.write(folder / "speech/john/long.ogg", np.concatenate(sounds), rates[0])
    said = " ".join(part.with_suffix(".txt").read_text().strip() for part in parts)
    (folder / "speech/john/long.txt").write_text(said)


def _build_and_correct(project: Project, release: dict) -> None:
    """The second build takes in most of the user's work. The rest is left for the next."""
    build = "corpusmill", "build", project.config, "all", "probe"
    folder = project.results / "speech/demo"
    run(*build, **release)
    words = move_word_boundary(folder / "textgrids/john/john-01.TextGrid")
    words += move_word_boundary(folder / "textgrids/john/long.TextGrid")
    words += move_first_start(folder / "elan/john/john-03.eaf")
    with reviewing(project.results, **release) as page:
        page.decide("john-02", "drop")
        page.decide("john-04", "keep")
        page.decide("john-05", "retype", "fishermen", "fishers")
        page.decide("cori-03", "retype", "", _UNTRANSCRIBED)
        page.decide("south wind", "keep")
        page.decide("blue jug", "drop")
        page.decide("the bells", "retype", "bells", "bell")
    run(*build, **release)
    words += move_word_boundary(folder / "textgrids/cori/cori-01.TextGrid")
    with reviewing(project.results, **release) as page:
        page.decide("the river", "retype", "river", "rivers")
    write_json(FOLDER / "corrected.json", words)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        store(sys.argv[1], check_out(sys.argv[1], Path(folder)))

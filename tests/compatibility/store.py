"""Store what a release builds from a little of the demo, with its manual's Python examples:

python -m tests.compatibility.store COMMIT
"""

import os
import re
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from corpusmill.files import read_json, write_json
from tests.support import Project, check_out, run

HERE = Path(__file__).parent
# Outputs hold absolute paths, so a stored build is unpacked where it was made.
FOLDER = Path("/tmp/corpusmill-release")
SETTINGS = {
    "device": "cpu",
    "speech": {
        "corpora": {"demo": {"path": "demo/speech"}},
        "align": {"rounds": 1},
        "splice": {"left_context": 1, "right_context": 1},
    },
    "text": {"corpora": {"pages": {"path": "demo/text"}}, "probe": {"steps": 2}},
}


def store(commit: str, checkout: Path) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    unwanted = shutil.ignore_patterns("ljspeech", "*-0[4-9].*", "*-[1-9]?.*", "cori-03.*")
    shutil.copytree(checkout / "demo/speech", FOLDER / "demo/speech", ignore=unwanted)
    shutil.copytree(checkout / "demo/text", FOLDER / "demo/text")
    project = Project(FOLDER, SETTINGS)
    project.save()
    release = {"cwd": FOLDER, "env": os.environ | {"PYTHONPATH": str(checkout / "src")}}
    run("corpusmill", "build", project.config, "all", "probe", **release)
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
    with tarfile.open(HERE / f"{commit}.tar.xz", "w:xz") as archive:
        archive.add(FOLDER, ".")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        store(sys.argv[1], check_out(sys.argv[1], Path(folder)))

"""docs/recogniser.md, on the demo's recordings."""

import os
import re
import shutil
import sys

import soundfile

from tests.documents.writing import elan, elan_annotations
from tests.support import BIN, ROOT, run
from tests.test_manual import examples

PAGE = ROOT / "docs/recogniser.md"


def test_the_page_leads_from_some_elan_files_to_suggestions_for_the_other_recordings(tmp_path):
    village, bare = shutil.copytree(ROOT / "demo/speech", tmp_path / "village"), []
    for number, text in enumerate(sorted(village.glob("*/*.txt"))):
        seconds = soundfile.info(text.with_suffix(".opus")).duration
        if number % 4:
            elan(text.with_suffix(".eaf"), {"said": [(0, seconds, text.read_text().strip())]})
        else:
            bare.append(text.stem)
        text.unlink()
    [config] = re.findall(r"^```yaml\n(.*?)^```$", PAGE.read_text(), re.M | re.S)
    (tmp_path / "village.yaml").write_text(config)
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}}
    for language, code in examples(PAGE):
        program = "/bin/bash" if language == "sh" else sys.executable
        printed = run(program, "-c", code.replace("./run ", ""), **options).stdout
    assert len(re.findall(r"^cori-0\d.opus \w+ \w+", printed, re.M)) == 3
    for name in bare:
        [file] = tmp_path.glob(f"village-results/speech/village/elan/**/{name}.eaf")
        assert elan_annotations(file)["suggestions"]

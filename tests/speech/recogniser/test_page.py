"""docs/recogniser.md, on the demo's recordings."""

import re

import soundfile

from tests.documents.writing import elan, elan_annotations
from tests.manual import clone, follow
from tests.support import ROOT


def annotate(folder):
    for text in folder.glob("village/*/*.txt"):
        seconds = soundfile.info(text.with_suffix(".opus")).duration
        elan(text.with_suffix(".eaf"), {"said": [(0, seconds, text.read_text().strip())]})
        text.unlink()


def test_the_page_leads_from_some_elan_files_to_suggestions_for_the_other_recordings(tmp_path):
    printed = follow(ROOT / "docs/recogniser.md", clone(tmp_path), {"2. Build": annotate})
    assert len(re.findall(r"^cori-0\d.opus \w+ \w+", printed, re.M)) == 3
    bare = [a for a in tmp_path.glob("village/*/*.opus") if not a.with_suffix(".eaf").exists()]
    assert len(bare) == 30
    for audio in bare:
        [file] = tmp_path.glob(f"village-results/speech/village/elan/**/{audio.stem}.eaf")
        assert elan_annotations(file)["suggestions"]

"""`corpusmill evaluate` on recognised text."""

import json
import shutil

import pytest

from corpusmill.speech.evaluate.texts import score_texts
from tests.corpora.writing import write
from tests.support import ROOT, run

SAID = {"one": "The cat [laughs] sat.", "two": "Go on", "three": "Yes"}
HEARD = {"one": "the bat sat", "two": "go on"}


def save(folder, form, texts):
    if form == "keyed":
        return write(folder / "text", "".join(f"{id} {text}\n" for id, text in texts.items()))
    if form == "ctm":
        words = ((id, n, w) for id, text in texts.items() for n, w in enumerate(text.split()))
        return write(folder / "a.ctm", "".join(f"{id} 1 {n} 1 {w}\n" for id, n, w in words))
    for id, text in texts.items():
        if form != "nemo":
            write(folder / f"ann/{id}.txt", text)
        if form != "texts":
            (folder / "ann").mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / "demo/speech/cori/cori-01.opus", folder / f"ann/{id}.opus")
    if form == "nemo":
        rows = ({"audio_filepath": f"ann/{id}.opus", "text": text} for id, text in texts.items())
        return write(folder / "all.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))
    return folder


@pytest.mark.parametrize("said", ["keyed", "texts", "folder", "nemo", "ctm"])
@pytest.mark.parametrize("heard", ["keyed", "texts", "nemo", "ctm"])
def test_any_two_forms_give_the_same_rates_and_a_missing_file_counts(tmp_path, heard, said):
    rates = score_texts(save(tmp_path / "heard", heard, HEARD), save(tmp_path / "said", said, SAID))
    assert (rates["words"], rates["wer"], rates["cer"]) == (6, 0.3333, round(4 / 19, 4))
    assert [name[-5:] for name in rates["missing_files"]] == ["three"]


def test_the_command_scores_text_when_a_side_has_no_times(tmp_path):
    sides = save(tmp_path / "heard", "ctm", HEARD), save(tmp_path / "said", "folder", SAID)
    printed = run("corpusmill", "evaluate", *sides).stdout
    assert "Word errors              33.3% (95%: " in printed
    assert "'cat' as 'bat' (1)" in printed

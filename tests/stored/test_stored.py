"""Against what other programs made, stored so that no machine has to skip these."""

import json

import numpy as np
import pytest

from benchmarks.alignment_corpora import recordings
from benchmarks.alignment_runs import align
from corpusmill.mlm import collate
from tests.formats.kaldi.tables import corpusmill
from tests.stored.cases import BATCH, FOLDER, KALDI, KALDI_RUNS, SPEECH, masked_items, plain


def test_word_times_are_those_that_the_synthesiser_reported():
    found, labels = align(recordings(SPEECH)), json.loads((FOLDER / "words.json").read_text())
    assert not any(alignment.suspect for alignment in found.values())
    words = [word for name in labels for word in found[name].words]
    times_s = np.array([(word.start_s, word.end_s) for word in words])
    errors_ms = 1000 * (times_s - np.vstack([*labels.values()]))
    assert np.abs(errors_ms).mean() < 15
    assert np.abs(errors_ms.mean(axis=0)).max() < 9  # So a bias of 20 ms fails, either way.
    assert np.mean(np.round(1000 * times_s) % 10 != 0) > 0.5  # They lie between the frames.
    expected_ms, found_ms = np.ravel([w.uncertainty_ms for w in words]), np.abs(errors_ms).ravel()
    is_sure = expected_ms <= np.median(expected_ms)
    assert found_ms[is_sure].mean() < found_ms[~is_sure].mean() < 2 * expected_ms[~is_sure].mean()


@pytest.mark.parametrize("run", KALDI_RUNS, ids=lambda run: run[1])
def test_kaldi_wrote_the_same_bytes(run, tmp_path):
    _, command, arguments, output = run
    result = corpusmill(KALDI, command, *arguments.split(), f"ark:{tmp_path / output}")
    assert result.returncode == 0, result.stderr
    assert (tmp_path / output).read_bytes() == (KALDI / output).read_bytes()


def test_kinyabert_made_the_same_masked_batch(tmp_path):
    items, _, _ = masked_items(tmp_path)
    assert len(items) > 1
    assert plain(collate(items).to_reference()) == json.loads(BATCH.read_text())

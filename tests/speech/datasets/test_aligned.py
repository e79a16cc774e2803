"""Training sets that need the aligner: word times, scores, and segments of long recordings."""

import json

import numpy as np
import pytest
import soundfile
import soxr

from corpusmill.errors import UserError
from tests.speech.datasets.reading import cuts_of, left_out_of, load_huggingface, samples_of
from tests.workflow.corpus import DEMO, contents, small_project

RATE = 44100


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Eight utterances, one with a label and a note, and a long stereo recording."""
    project = small_project(folder := tmp_path_factory.mktemp("aligned"), text=False)
    files = sorted((DEMO / "speech/cori").glob("*.opus"))[4:19]
    sound = np.concatenate([soxr.resample(*soundfile.read(file), RATE) for file in files])
    soundfile.write(folder / "audio/cori/long.flac", np.c_[sound, sound] / 2, RATE)
    texts = (file.with_suffix(".txt").read_text() for file in files)
    (folder / "audio/cori/long.txt").write_text(" ".join(texts))
    marked = "S1: The <i>old</i> mill [coughs] stands beside a quiet river."
    (folder / "audio/cori/cori-01.txt").write_text(marked)
    project.settings["speech"] |= {
        "features": {"preset": "lhotse"},
        "speeds": [0.9, 1, 1.1],
        "normalize": {"case": "upper", "punctuation": "remove"},
        "export": {"formats": ["lhotse", "huggingface"]},
    }
    project.build("datasets", "words")
    return project


def timings_of(project):
    lines = (project.results / "speech/talk/words.jsonl").read_text().splitlines()
    return {line["id"]: line for line in map(json.loads, lines)}


def second_segment(project):
    return [id for id in timings_of(project) if id.startswith("long+")][1]


def test_the_text_is_what_was_spoken_and_the_timings_are_as_written(project):
    [supervision] = cuts_of(project)["cori-01"].supervisions
    assert supervision.text == "THE OLD MILL STANDS BESIDE A QUIET RIVER"
    assert [item.symbol for item in supervision.alignment["word"]][::7] == ["The", "river."]
    assert timings_of(project)["cori-01"]["words"][0]["word"] == "S1:"
    for manifest in ("nemo.jsonl", "kaldi/text"):
        assert supervision.text in (project.results / "speech/talk" / manifest).read_text()


def test_a_perturbed_cut_has_the_features_of_its_audio_and_scaled_times(project):
    from lhotse import CutSet, Fbank, validate

    cuts = cuts_of(project)
    validate(CutSet.from_cuts(cuts.values()))
    for name in ("john-02", second_segment(project)):
        plain = cuts[name].supervisions[0].alignment["word"]
        for speed in (0.9, 1.1):
            cut = cuts[f"{name}_sp{speed}"]
            assert cut.duration == pytest.approx(cuts[name].duration / speed, abs=0.011)
            times = [(item.start, item.end) for item in cut.supervisions[0].alignment["word"]]
            scaled = [(item.start / speed, item.end / speed) for item in plain]
            np.testing.assert_allclose(times, scaled, atol=0.011)
            theirs = Fbank().extract(cut.load_audio().mean(axis=0), 16000)
            # Resamplers differ in the top bands.
            assert np.abs(cut.load_features() - theirs)[:, :70].mean() < 0.05


def test_parquet_clips_are_the_original_samples_with_times_of_their_own(project):
    rows, timings = list(load_huggingface(project)["train"]), timings_of(project)
    assert {row["id"] for row in rows} == timings.keys()
    row = next(row for row in rows if row["id"] == second_segment(project))
    line, (samples, rate) = timings[row["id"]], samples_of(row)
    original, _ = soundfile.read(line["audio"], len(samples), round(line["start"] * RATE))
    assert (rate, len(samples)) == (RATE, round((line["end"] - line["start"]) * RATE))
    np.testing.assert_array_equal(samples, original[:, 0])
    starts = [word["start"] + line["start"] for word in row["words"]]
    assert starts == pytest.approx([word["start"] for word in line["words"]])


def test_a_preset_changes_no_timing_even_of_a_saved_aligner(project):
    plain = small_project(
        project.folder / "plain", text=False, model=str(project.results / "speech/aligner")
    )
    plain.settings["speech"]["corpora"]["talk"]["path"] = "../audio"
    for features in ({}, {"preset": "lhotse"}):
        plain.settings["speech"]["features"] = features
        plain.build("--until", "export_words")
        assert timings_of(plain) == timings_of(project)


def test_changing_a_filter_or_the_speeds_aligns_nothing_again(project):
    speech, before = project.settings["speech"], contents(project.results)
    scores = sorted(line["score"] for line in timings_of(project).values())
    speech["filter"] = {"min_score": scores[2]}
    assert project.build("datasets").keys() == {
        *("summarise_datasets", "write_cuts", "join_cuts"),
        *("write_parquet", "write_card"),
    }
    low = {id for id, line in timings_of(project).items() if line["score"] < scores[2]}
    assert (
        {row["id"] for row in left_out_of(project) if row["reason"] == "low_score"} == low != set()
    )
    assert low.isdisjoint(cuts_of(project))

    speech["filter"] = {"min_score": 1}
    with pytest.raises(UserError, match=r"(?s)`train`.*speech.filter.min_score loses"):
        project.build("datasets")
    del speech["filter"]
    assert "align" not in project.build("words", "datasets")  # The filter removed its stale lists.
    assert contents(project.results) == before

    speech["speeds"] = [1, 1.2]
    assert project.plan("datasets").keys() == {"perturb_features", "write_cuts", "join_cuts"}

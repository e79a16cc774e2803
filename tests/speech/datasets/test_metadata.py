"""A corpus's further columns, and levelled clips, from a table to every output."""

import csv
import io
import zipfile

import numpy as np
import pytest
import soundfile

from corpusmill.config.load import load_config
from corpusmill.config.speech.datasets import FieldFilter
from corpusmill.errors import UserError
from corpusmill.formats.audio.levels import loudness_lufs
from corpusmill.formats.audio.metering import frames_of
from corpusmill.speech.selection.fields import passes
from tests.corpora.writing import scan
from tests.review.client import Page
from tests.speech.datasets.reading import (
    as_piper_reads,
    cuts_of,
    left_out_of,
    load_huggingface,
    samples_of,
    shar_of,
)
from tests.speech.export.exporting import lines_of
from tests.workflow.corpus import contents, small_project

HOSTILE = '=HYPERLINK("x") <img src=x onerror=alert(1)>'
FORMATS = ["lhotse", "huggingface", "ljspeech", "shar"]


def write_table(project, last_accent=""):
    with (project.folder / "clips.csv").open("w", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["path", "speaker", "text", "gender", "votes", "score", "locale", "accent"])
        for number, audio in enumerate(sorted(project.folder.glob("audio/*/*.opus"))):
            voice, text = audio.parent.name, audio.with_suffix(".txt").read_text().strip()
            gender, accent = "female" if voice == "cori" else "male", {0: HOSTILE, 7: last_accent}
            further = gender, 3 * number, "007", "en-GB", accent.get(number, "")
            table.writerow([audio, voice, text, *further])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = small_project(tmp_path_factory.mktemp("metadata"), text=False, shard_size=3)
    write_table(project)
    project.settings["targets"] = ["words", "datasets"]
    project.settings["speech"] |= {
        "corpora": {"talk": {"path": "clips.csv", "format": "table"}},
        "export": {"formats": FORMATS, "loudness_lufs": -26, "speakers": True},
    }
    project.build()
    return project


@pytest.fixture
def project(built):
    yield built
    built.settings["speech"].pop("filter", None)


def test_columns_reach_the_timings_the_cuts_and_parquet(project):
    given = {"gender": "female", "votes": "0", "score": "007", "locale": "en-GB", "accent": HOSTILE}
    assert lines_of(project.results / "speech/talk/words.jsonl")[0]["metadata"] == given
    for cuts in (cuts_of(project), shar_of(project)):
        [said] = cuts["cori-01"].supervisions
        assert (said.gender, said.language, said.accent) == ("female", "en-GB", HOSTILE)
        assert said.metadata_score == "007" and 0.5 < said.score <= 1 and said.snr_db > 25
    rows = {row["id"]: row for row in load_huggingface(project)["train"]}
    assert [rows["john-01"][key] for key in ("votes", "metadata_score")] == ["12", "007"]
    assert rows["john-01"]["accent"] is None and rows["cori-01"]["accent"] == HOSTILE
    again = scan(project.results / "datasets/huggingface", "parquet").utterances
    assert next(u for u in again if u.id == "john-01").metadata["gender"] == "male"


def test_clips_are_levelled_and_piper_gets_their_speakers(project):
    lines = as_piper_reads(project)
    assert [speaker for _, speaker, _ in lines] == 4 * ["cori"] + 4 * ["john"]
    clips = [soundfile.read(wav, dtype="float32") for wav, *_ in lines]
    for samples, rate in [*clips, *map(samples_of, load_huggingface(project)["train"])]:
        assert loudness_lufs(frames_of(samples, rate)) == pytest.approx(-26, abs=0.1)
    again = scan(project.results / "datasets/ljspeech", "table").utterances
    assert [(u.speaker, u.text) for u in again] == [line[1:] for line in lines]


def test_review_filters_and_sorts_by_a_field_and_keeps_it_text(project):
    page = Page(project.results)
    assert page.names(field="gender", value="Male", sort="id") == [f"john-0{n}" for n in "1234"]
    assert page.names(sort="metadata.votes") == page.names(sort="id")  # So 9 comes before 12.
    ratios = [row["measures"]["snr_db"] for row in page.rows(sort="snr_db")]
    assert ratios == sorted(ratios)
    assert "accent, gender" in page.client.get("/api/rows?field=age").json["error"]
    assert "&lt;img" in (html := page.detail("cori-01")["html"]) and "<img src=x" not in html
    with zipfile.ZipFile(io.BytesIO(page.client.get("/hits.zip?field=accent").data)) as saved:
        [row] = csv.DictReader(io.StringIO(saved.read("hits.tsv").decode()), delimiter="\t")
    assert row["metadata.accent"] == f"'{HOSTILE}"


def test_a_changed_cell_realigns_nothing_and_rewrites_one_shard(project):
    before = contents(project.results / "datasets/shar")
    write_table(project, last_accent="Welsh")
    ran = project.build()
    assert not ran.keys() & {"resolve_transcripts", "extract_features", "train_aligner", "align"}
    after = contents(project.results / "datasets/shar")
    assert ran["write_shar"] == len(after.items() - before.items()) == 1 < len(after) / 2
    assert shar_of(project)["john-04"].supervisions[0].accent == "Welsh"


def test_a_changed_filter_measures_nothing_again_and_says_why_each_clip_went(project):
    tests = {"gender": "MALE", "votes": {"max": 18}}
    project.settings["speech"]["filter"] = {"metadata": tests, "min_snr_db": 10}
    assert not project.build().keys() & {"extract_features", "align", "cut_pieces", "list_pieces"}
    assert sorted(shar_of(project)) == ["john-01", "john-02", "john-03"]
    reasons = {row["id"]: (row["reason"], row["detail"]) for row in left_out_of(project)}
    assert reasons["cori-01"] == ("metadata", "its gender is female")
    assert reasons["john-04"] == ("metadata", "its votes is 21")


def test_a_level_that_would_clip_is_not_reached(project):
    project.settings["speech"]["export"]["loudness_lufs"] = -5
    project.build()
    assert "would be clipped, and so stayed quieter" in " ".join(project.said.split())
    for wav, *_ in as_piper_reads(project):
        assert np.abs(soundfile.read(wav)[0]).max() == pytest.approx(0.98, abs=0.001)


def test_an_unknown_field_or_measure_is_an_error_that_lists_the_known(project):
    project.settings["speech"]["filter"] = {"metadata": {"age": "teens"}}
    said = project.snakemake("--dry-run", check=False).stderr
    assert "'age'. The fields are: accent, gender, locale, score, votes." in " ".join(said.split())
    project.settings["speech"]["filter"] = {"min_pitch_hz": 80}
    project.save()
    with pytest.raises(UserError, match=r"min_pitch_hz: unknown key.* min_snr_db, .*clipped_share"):
        load_config(project.config)


@pytest.mark.parametrize(
    ("test", "passing", "failing"),
    [
        (["teens", "Twenties"], ["twenties"], ["thirties", None]),
        (1, ["1", 1, 1.0], ["true", "10", "01"]),
        (False, [False, "no"], ["nb", None]),
        ({"none_of": "other"}, ["male", None], ["Other"]),
        ({"min": 2, "max": 3}, ["2", 3, "2,5"], ["10", "many", "nan", None]),
    ],
)
def test_a_field_is_compared_as_text_or_as_a_number(test, passing, failing):
    test = FieldFilter.model_validate(FieldFilter.model_validate(test).model_dump())
    assert [value for value in passing + failing if passes(value, test)] == passing

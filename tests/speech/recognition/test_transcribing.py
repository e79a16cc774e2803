"""Whisper tiny on real speech, between recorded music and noise."""

import re

import numpy as np
import pyarrow.parquet as pq
import pytest
import soundfile
import soxr

from corpusmill.corpora.documents.choice import choose_tiers
from corpusmill.corpora.documents.reading import read_tiers
from corpusmill.formats.annotations.subtitles import read_subtitles
from corpusmill.formats.decisions import FILE
from corpusmill.formats.rejections import read_rejections
from corpusmill.workflow.messages.terminal import Stopped
from tests.corpora.writing import write
from tests.manual import clone, follow
from tests.review.client import Page
from tests.speech.export.exporting import lines_of
from tests.support import ROOT, SHARED, Project

pytestmark = pytest.mark.usefixtures("shared")

RATE = 16000
MUSIC_S = 4


def heard(path):
    samples, rate = soundfile.read(path, always_2d=True)
    return soxr.resample(samples.mean(axis=1), rate, RATE)


def sentence(speaker, name):
    audio = SHARED / f"data/timit-sample/corpus/{speaker}/{speaker}_{name}.flac"
    return heard(audio), next(audio.parent.glob(f"{audio.stem}.[lt]*")).read_text()


def save(path, samples, text=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, RATE)
    if text:
        path.with_suffix(".txt").write_text(text)


def pile(folder):
    music, noise = (
        min((SHARED / "data/sounds" / kind).rglob("*.opus")) for kind in ("music", "noise")
    )
    tune = 0.1 * heard(music)[: MUSIC_S * RATE]
    for speaker, name in (("dr1-fvmh0", "ann"), ("dr1-mcpm0", "bob")):
        save(folder / name / "given.wav", *sentence(speaker, "sa2"))
        save(folder / name / "raw.wav", np.concatenate([tune, sentence(speaker, "sa1")[0], tune]))
    save(folder / "radio/sounds.wav", np.concatenate([tune, heard(noise)[: 4 * RATE]]))
    (folder / "radio/broken.wav").write_bytes(b"not audio")


def by_name(project):
    lines = lines_of(project.results / "speech/pile/words.jsonl")
    return {"/".join(line["audio"].removesuffix(".wav").split("/")[-2:]): line for line in lines}


def text_of(line):
    return " ".join(word["word"] for word in line["words"])


def rejected(project):
    return {r.id: r for r in read_rejections(project.results / "speech/pile/rejected.tsv")}


@pytest.fixture
def project(tmp_path):
    pile(tmp_path / "pile")
    speech = {
        "corpora": {"pile": {"path": "pile", "format": "folder"}},
        "transcribe": {"model": "openai/whisper-tiny"},
    }
    return Project(tmp_path, {"device": "cpu", "targets": ["words"], "speech": speech})


def test_the_manuals_page_leads_from_a_pile_to_a_dataset(tmp_path):
    printed = follow(ROOT / "docs/transcribing.md", clone(tmp_path))
    assert printed.count("given None ") == 5
    assert re.search(r"^recognised 0\.[89]\d* \w+ ", printed, re.M)
    assert len(lines_of(tmp_path / "transcribed/speech/pile/words.jsonl")) == 10


def test_only_speech_gives_words_and_a_persons_text_stays_apart(project):
    project.settings["speech"]["filter"] = {"min_confidence": 0}
    project.settings["speech"]["corpora"]["pile"]["write"] = ["elan", "subtitles"]
    project.build()
    for name, labels in (("given", []), ("raw", ["recognised"])):
        for file in (f"textgrids/ann/{name}.TextGrid", f"elan/ann/{name}.eaf"):
            tiers, _ = read_tiers(str(project.results / "speech/pile" / file), "utf-8")
            marks = {i.text.split(":")[0] for t in tiers if t.name == "origin" for i in t.intervals}
            assert marks == {*labels}
            assert all(tier.is_ours for tier in tiers)
            assert len(choose_tiers(tiers, None, {})) == (name == "given")
        subtitles = read_subtitles(project.results / f"speech/pile/subtitles/ann/{name}.vtt")
        assert subtitles.head == ("WEBVTT", *(f"NOTE origin: {label}" for label in labels))
    lines = by_name(project)
    assert {name: line["origin"] for name, line in lines.items()} == {
        "ann/given": "given",
        "ann/raw": "recognised",
        "bob/given": "given",
        "bob/raw": "recognised",
    }
    raw = lines["ann/raw"]
    assert "dark suit" in text_of(raw)
    assert raw["language"] == "en"
    assert "confidence" not in lines["ann/given"]
    length_s = soundfile.info(raw["audio"]).duration
    assert MUSIC_S < raw["words"][0]["start"] < raw["words"][-1]["end"] < length_s - MUSIC_S
    reasons = sorted(one.reason for one in rejected(project).values())
    assert reasons == ["corrupt_audio", "no_speech"]
    origins = (project.results / "speech/pile/kaldi/utt2origin").read_text().split()[1::2]
    assert {*origins} == {"given", "recognised"}

    save(project.folder / "pile/ann/more.wav", sentence("dr1-fvmh0", "sa2")[0])
    assert project.build()["recognise"] == 1
    [log] = project.results.glob("logs/recognise/**/first*")
    assert "Recognised 1 recordings, and took 3" in log.read_text()

    row = f"pile\t{raw['source_id']}\tretype\tShe had your dark suit in greasy wash water all year"
    write(project.results / FILE, f"corpus\tid\tdecision\tnew_text\n{row}\n")
    project.settings["speech"]["filter"] = {"min_confidence": 1}
    assert "recognise" not in project.build()
    trained = {one["origin"] for one in lines_of(project.results / "speech/pile/nemo.jsonl")}
    assert trained == {"given", "retyped"}
    assert "confidence" not in by_name(project)["ann/raw"]


def test_recognised_text_enters_neither_test_nor_train_for_a_held_out_speaker(project):
    save(project.folder / "pile/cat/raw.wav", sentence("dr2-faem0", "sa1")[0])
    project.settings["speech"] |= {
        "split": {"test": 0.5, "by": "speaker"},
        "filter": {"min_confidence": 0},
        "align": {"drop_suspect": False},
        "export": {"formats": ["huggingface"]},
    }
    project.build("words", "datasets")
    data = project.results / "datasets/huggingface/data"
    test, train = (
        {
            (row["speaker"], row["origin"])
            for f in data.glob(f"{split}-*")
            for row in pq.read_table(f).to_pylist()
        }
        for split in ("test", "train")
    )
    [(held, origin)] = test
    [other] = {"ann", "bob"} - {held}
    assert origin == "given"
    assert train == {(other, "given"), (other, "recognised"), ("cat", "recognised")}
    assert by_name(project)[f"{held}/raw"]["split"] is None
    assert "" in {row["split"] for row in Page(project.results).rows()}


def test_another_language_is_rejected_and_a_wrong_word_is_found(project):
    german = min((SHARED / "data/voices").glob("*/kerstin/*.opus"))
    save(project.folder / "pile/kerstin/raw.wav", np.tile(heard(german), 2))
    samples, text = sentence("dr1-fvmh0", "sa2")
    save(project.folder / "pile/ann/given.wav", samples, text.replace("carry", "marry"))
    project.settings["speech"]["corpora"]["pile"]["language"] = "en-US"
    project.settings["speech"]["transcribe"]["check"] = True
    project.build()
    [foreign] = (one for one in rejected(project).values() if one.reason == "other_language")
    assert foreign.detail == "it sounds like `de`, and not `en-US`"
    wrong = by_name(project)["ann/given"]
    assert "marry" in text_of(wrong)
    assert wrong["measures"]["agreement"] < 0.2


@pytest.mark.parametrize(
    ("model", "language", "message"),
    [
        ("./lost", "en", "there is no such folder"),
        ("./bert", "en", r"wrong kind \(bert\)"),
        ("openai/whisper-tiny", "mdw", "cannot recognise `mdw`"),
    ],
)
def test_an_unfit_model_stops_the_plan(project, model, language, message):
    (project.folder / "bert").mkdir()
    (project.folder / "bert/config.json").write_text('{"model_type": "bert"}')
    project.settings["speech"]["transcribe"]["model"] = model
    project.settings["speech"]["corpora"]["pile"]["language"] = language
    with pytest.raises(Stopped, match=message):
        project.plan()

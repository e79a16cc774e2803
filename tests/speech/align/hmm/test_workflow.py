from dataclasses import replace

import numpy as np
import pytest

from corpusmill.aligner import Aligner
from corpusmill.cli.freezing import freeze_build
from corpusmill.config.load import load_config
from corpusmill.errors import UserError
from corpusmill.formats.features import FeatureShard
from corpusmill.speech.align.hmm.training import sample
from tests.speech.align.hmm.voices import RATE, Shard, utterances
from tests.speech.export.exporting import lines_of
from tests.support import Project


def project(folder, corpus, **speech):
    corpora = {"tones": {"path": str(corpus), "format": "folder"}}
    return Project(folder, {"speech": {"corpora": corpora, **speech}})


def test_a_saved_aligner_gives_the_same_words_without_training(lessons, tmp_path):
    first = project(tmp_path / "first", lessons.corpus)
    assert first.build("words")["train_aligner"] == 1
    words = first.results / "speech/tones/words.jsonl"
    before = words.read_bytes()
    first.settings["speech"]["align"] = {"model": "results/speech/aligner"}
    jobs = first.build("words")
    assert jobs["align"] == 1 and "train_aligner" not in jobs
    assert words.read_bytes() == before


def test_a_saved_aligner_refuses_other_features(lessons, tone_aligner, tmp_path):
    settings = {"align": {"model": str(tone_aligner)}, "features": {"num_mel_bins": 80}}
    result = project(tmp_path, lessons.corpus, **settings).snakemake("-n", check=False)
    assert result.returncode and "num_mel_bins: 40, and this config has 80" in result.stderr


def test_models_are_required_and_found_beside_the_config(tmp_path):
    def model(**align):
        built = project(tmp_path, "corpus", align=align)
        built.save()
        return load_config(built.config).speech.align.model

    assert model(method="ctc", model="someone/model") == "someone/model"
    assert model(method="given", model="bpe.model") == str(tmp_path / "bpe.model")
    with pytest.raises(UserError, match="`transducer` needs `model`"):
        model(method="transducer")


def test_the_training_sample_is_bounded_and_stable(tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_S", 12)
    shard = Shard(tmp_path, utterances(12, seed=0))
    before = FeatureShard(shard.sample("before") / "0").entries
    seconds = [entry.duration_s for entry in before.values()]
    assert sum(seconds) - max(seconds) < 12 <= sum(seconds)
    lost = next(iter(before))
    shard.transcripts = [transcript for transcript in shard.transcripts if transcript.id != lost]
    assert before.keys() - FeatureShard(shard.sample("after") / "0").entries.keys() == {lost}


def test_each_language_gets_an_aligner_and_a_misfit_is_named(lessons, tmp_path):
    # The second language has the same sounds, and writes them with each other's letters.
    respelled = str.maketrans("kmnstaiou", "tnmskouaé")
    spoken = [replace(s, text=s.text.translate(respelled)) for s in utterances(20, seed=1)]
    built = project(tmp_path / "build", lessons.corpus)
    other = {"path": str(Shard(tmp_path / "other", spoken).corpus), "format": "folder"}
    corpora = built.settings["speech"]["corpora"]
    corpora["other"] = other | {"split": "test"}
    built.build("words")
    assert "corpus other fits badly" in built.said and "corpus tones fits" not in built.said

    corpora["other"] = other | {"language": "fr-CA"}
    built.build("words", "egs")
    assert "fits badly" not in built.said
    speech = built.results / "speech"
    lines = lines_of(speech / "other/words.jsonl")
    found = np.array([(w["start"], w["end"]) for line in lines for w in line["words"]])
    assert np.abs(found - np.vstack([s.spans for s in spoken])).mean() < 0.02
    assert not any(line["suspect"] for line in lines)
    assert (speech / "other/tokens.txt").read_text() == (speech / "tones/tokens.txt").read_text()
    phones = [(speech / name / "phones.txt").read_text() for name in ("tones", "other")]
    assert ["e_0" in text for text in phones] == [False, True]

    built.settings["speech"]["align"] = {"rounds": 1}
    built.build("words")
    assert (speech / "aligner/round1/languages/und/history.json").exists()
    saved = Aligner(speech / "aligner", language="fr")
    assert not saved.align(spoken[0].samples, RATE, spoken[0].text).suspect
    before = (speech / "other/words.jsonl").read_bytes()
    freeze_build(built.results)
    assert "align" not in built.build("words")
    built.settings["speech"]["align"] = {"model": "results/speech/aligner"}
    built.build("words")
    assert (speech / "other/words.jsonl").read_bytes() == before

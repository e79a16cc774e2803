import pytest

from corpusmill.config.load import load_config
from corpusmill.errors import UserError
from corpusmill.formats.features import FeatureShard
from corpusmill.speech.align.hmm.training import sample
from tests.speech.align.hmm.voices import Shard, utterances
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

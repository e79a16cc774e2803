import json
import shutil
import sys

import numpy as np
import pytest
import soundfile
import torch
import transformers

from corpusmill.errors import UserError
from corpusmill.formats.encoder_features import Encoding, mean_row, read_encoder_info, read_rows
from corpusmill.records import Clip
from corpusmill.runtime.parallel import ordered_map
from corpusmill.speech.align.encoder import revisions
from corpusmill.speech.align.encoder.encode import encode_shard
from corpusmill.speech.align.encoder.network import SpeechEncoder
from corpusmill.speech.align.hmm.model import AlignerModel
from corpusmill.speech.models import Pretrained
from corpusmill.workflow.messages.terminal import Stopped
from corpusmill.workflow.planning.cache import ScanCache
from tests.speech.align.encoder.tiny_encoder import drop_weights, limit_batches, save_encoder
from tests.speech.align.hmm.voices import RATE, Shard, utterances
from tests.speech.export.exporting import lines_of
from tests.support import Project

FAMILIES = ("whisper", "wav2vec2")


def encode(folder, model, recordings, **options):
    """The frames of each recording, as if each had a speaker of its own."""
    folder.mkdir()
    clips = [Clip(str(n), str(folder / f"{n}.wav"), "", 0) for n in range(len(recordings))]
    for clip, samples in zip(clips, recordings, strict=True):
        soundfile.write(clip.path, samples, RATE)
    encode_shard(clips, Pretrained(model, ""), folder / "encoded", **({"device": "cpu"} | options))
    info, stored = read_encoder_info(folder / "encoded"), read_rows(folder / "encoded")
    shard = {name: Encoding(info, rows, mean_row([rows])) for name, rows in stored.items()}
    frames = [np.arange(max(1, len(samples) // 160)) for samples in recordings]
    return [shard[clip.id].frames(numbers) for clip, numbers in zip(clips, frames, strict=True)]


def hum(seconds):
    return 0.1 * np.sin(2 * np.pi * 200 * np.arange(int(seconds * RATE)) / RATE)


@pytest.mark.parametrize("family", FAMILIES)
def test_rows_keep_time_across_windows_and_ignore_their_batch(tmp_path, family):
    model, plain = save_encoder(tmp_path / "model", family), hum(23)
    clicked = plain.copy()
    clicked[20 * RATE : 20 * RATE + 640] += np.random.default_rng(0).normal(0, 0.1, 640)
    found = encode(
        tmp_path / "all", model, [plain, clicked, hum(0.01), hum(1), hum(1.1)], threads=2
    )
    assert abs(np.abs(found[1] - found[0]).sum(axis=1).argmax() - 2002) <= 4
    assert found[2].shape == (1, 16)
    (alone,) = encode(tmp_path / "one", model, [hum(1)])
    np.testing.assert_allclose(found[3], alone, atol=0.01)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_model_that_lacks_weights_is_refused(tmp_path, family):
    model = save_encoder(tmp_path / "model", family)
    drop_weights(tmp_path / "model", "decoder.", "masked_spec_embed")
    encode(tmp_path / "whole", model, [hum(1)])
    drop_weights(tmp_path / "model", "layers.0.final_layer_norm")
    with pytest.raises(UserError, match=r"lacks 2 weights: encoder\.layers\.0\.final_"):
        encode(tmp_path / "holed", model, [hum(1)])


@pytest.mark.cuda
@pytest.mark.parametrize("family", FAMILIES)
def test_cuda_is_close_to_the_cpu(tmp_path, family):
    model = save_encoder(tmp_path / "model", family)
    recordings = [speech.samples for speech in utterances(6, seed=0)]
    on_cpu, on_cuda = (encode(tmp_path / d, model, recordings, device=d) for d in ("cpu", "cuda"))
    assert np.abs(np.vstack(on_cpu) - np.vstack(on_cuda)).mean() < 0.02


def test_a_model_of_another_kind_is_refused(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path / "bert")
    with pytest.raises(UserError, match="it is a bert model"):
        encode(tmp_path / "audio", str(tmp_path / "bert"), [hum(1)])


@pytest.fixture
def cached_commit(tmp_path, monkeypatch):
    """Of a model whose config is cached and whose weights are not, with no network."""
    cached, commit = tmp_path / "models--someone--model", "a" * 40
    (cached / "snapshots" / commit).mkdir(parents=True)
    (cached / "snapshots" / commit / "config.json").write_text("{}")
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text(commit)
    for name, value in (("HF_HUB_CACHE", str(tmp_path)), ("HF_HUB_OFFLINE", "1")):
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        monkeypatch.setenv(name, value)
    return commit


def test_a_cached_model_is_planned_without_the_hub(cached_commit):
    for name in ("someone/model", f"someone/model@{cached_commit}"):
        assert revisions.resolve(ScanCache(), name) == ("someone/model", cached_commit)
    with pytest.raises(UserError, match="could not be fetched"):
        revisions.resolve(ScanCache(), "someone/model@" + "b" * 40)


@pytest.mark.parametrize(
    "align", [{"encoder": "someone/model"}, {"method": "ctc", "model": "someone/model"}]
)
def test_weights_are_fetched_before_the_first_job(tmp_path, cached_commit, align):
    Shard(tmp_path, utterances(2, seed=0))
    speech = {"corpora": {"c": {"path": "corpus", "format": "folder"}}, "align": align}
    project = Project(tmp_path, {"device": "cpu", "speech": speech})
    with pytest.raises(Stopped, match="weights of someone/model are not in the"):
        project.build("words")
    assert not list(project.results.glob("speech/c/shards/*/features"))


def test_threads_share_a_rotary_conformers_weights_and_not_its_positions(tmp_path):
    encoder = SpeechEncoder(save_encoder(tmp_path / "model", "conformer"), "", torch.device("cpu"))
    batches = [[hum(0.2 + n % 7 / 10).astype("f4")] for n in range(200)]
    alone = [encoder.encode(batch) for batch in batches[:7]]
    sys.setswitchinterval(1e-6)
    try:
        together = list(ordered_map(encoder.encode, batches, 4))
    finally:
        sys.setswitchinterval(0.005)
    for number, rows in enumerate(together):
        np.testing.assert_allclose(rows, alone[number % 7], atol=0.01)


def test_a_batch_that_the_gpu_has_no_room_for_is_halved(tmp_path, monkeypatch):
    encoder = SpeechEncoder(save_encoder(tmp_path / "model", "wav2vec2"), "", torch.device("cpu"))
    batch = [np.roll(hum(1), n).astype("f4") for n in range(5)]
    whole = encoder.encode(batch)
    sizes = limit_batches(monkeypatch, transformers.Wav2Vec2Model, 2)
    np.testing.assert_allclose(encoder.encode(batch), whole, atol=0.01)
    assert sizes == [2, 1, 2]


def test_the_encoder_is_a_cached_stage_that_a_saved_aligner_remembers(tmp_path, capsys):
    shard, model = Shard(tmp_path, utterances(12, seed=0)), save_encoder(tmp_path / "m", "whisper")
    speech = {"corpora": {"c": {"path": "corpus", "format": "folder"}}, "align": {"encoder": "m"}}
    project = Project(tmp_path, {"device": "cpu", "speech": speech})
    assert project.build("words")["encode_audio"] == 1
    lines = lines_of(project.results / "speech/c/words.jsonl")
    found = [(word["start"], word["end"]) for line in lines for word in line["words"]]
    assert np.abs(found - np.vstack([s.spans for s in shard.speeches])).mean() < 0.02
    saved = shutil.copytree(project.results / "speech/aligner", tmp_path / "saved")
    assert json.loads((saved / "aligner.json").read_text())["encoder"]["name"] == model
    assert AlignerModel.load(saved).acoustic_model.projection[-16:].any()

    speech["align"] = {"model": "saved"}
    jobs = project.build("words")
    assert jobs["align"] == 1 and "encode_audio" not in jobs
    assert lines_of(project.results / "speech/c/words.jsonl") == lines

    save_encoder(tmp_path / "m", "whisper", seed=1)
    with pytest.raises(SystemExit) as refusal:
        project.plan("words")
    assert "was trained with the encoder" in f"{refusal.value}{capsys.readouterr().out}"

"""The `ctc` method, with tiny random models of several families and one real model."""

import csv
import json
import string

import numpy as np
import pytest
import soundfile
import torch

from corpusmill.errors import UserError
from corpusmill.records import Clip
from corpusmill.speech.align.pretrained.method import Task
from corpusmill.speech.recognition.activity import Window
from corpusmill.speech.recognition.recogniser import find_recogniser
from corpusmill.workflow.planning.cache import ScanCache
from tests.speech.align.encoder.tiny_encoder import drop_weights, limit_batches
from tests.speech.align.pretrained.helpers import RATE, seed, task

transformers = pytest.importorskip("transformers")

VOCABULARY = {c: i for i, c in enumerate([*string.ascii_lowercase, "|", "[UNK]", "[PAD]"])}
SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
CONVOLUTIONS = {"conv_dim": [8] * 7, "num_conv_pos_embedding_groups": 2}
MASKED = {**CONVOLUTIONS, "feat_extract_norm": "layer", "do_stable_layer_norm": True}
FAMILIES = {
    "Wav2Vec2": CONVOLUTIONS,
    "Hubert": MASKED,
    "WavLM": {**MASKED, "conv_stride": [5, 2, 2, 2, 2, 2, 1]},
    "Wav2Vec2Bert": {"add_adapter": True},
}


def save_model(folder, family, vocabulary=VOCABULARY, head="ForCTC", **options):
    torch.manual_seed(0)
    options = {**FAMILIES[family], **SIZES, **options}
    config = getattr(transformers, f"{family}Config")(
        vocab_size=len(VOCABULARY), num_attention_heads=2, initializer_range=0.3, **options
    )
    network = getattr(transformers, family + head)(config)
    network.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    language = {"target_lang": "eng"} if "eng" in vocabulary else {}
    transformers.Wav2Vec2CTCTokenizer(
        folder / "vocab.json", unk_token="[UNK]", pad_token="[PAD]", **language
    ).save_pretrained(folder)
    if family == "Wav2Vec2Bert":
        extractor = transformers.SeamlessM4TFeatureExtractor()
    else:
        takes_mask = "feat_extract_norm" in options
        extractor = transformers.Wav2Vec2FeatureExtractor(return_attention_mask=takes_mask)
    extractor.save_pretrained(folder)
    return network


def load(folder, device="cpu"):
    from corpusmill.speech.align.pretrained.ctc.model import CtcModel

    return CtcModel(str(folder), torch.device(device))


def noise(seconds):
    return np.random.default_rng(0).normal(0, 0.1, round(seconds * RATE)).astype(np.float32)


@pytest.mark.parametrize(
    ("family", "shift_s", "frames"),
    [
        ("Wav2Vec2", 0.02, 99),
        ("Hubert", 0.02, 99),
        ("WavLM", 0.01, 198),
        ("Wav2Vec2Bert", 0.04, 50),
    ],
)
def test_frame_shift_blank_and_alphabet_come_from_the_model(tmp_path, family, shift_s, frames):
    save_model(tmp_path / "model", family)
    tasks = [task(tmp_path, f"{s}", noise(s), "Good DAY, 2 you") for s in (2.5, 2, 2.02)]

    seeds, _, symbols = seed("ctc", tmp_path / "model", tasks, tmp_path / "seeds")

    assert list(seeds) == ["2.5", "2", "2.02"]
    tokens = seeds["2"].tokens
    assert (tokens.frame_shift_s, tokens.length, symbols[tokens.blank]) == (
        shift_s,
        frames,
        "[PAD]",
    )
    assert "".join(symbols[i] for i in tokens.ids) == "good|day|you"


def test_a_blank_beside_the_pad_token_is_the_blank(tmp_path):
    vocabulary = {
        c: i for i, c in enumerate(["<blank>", "[PAD]", "[UNK]", *string.ascii_lowercase])
    }
    save_model(tmp_path / "model", "Wav2Vec2", vocabulary, pad_token_id=1)
    tasks = [task(tmp_path, "a", noise(1), "a cab")]
    seeds, _, _ = seed("ctc", tmp_path / "model", tasks, tmp_path / "seeds")
    assert (seeds["a"].tokens.blank, seeds["a"].tokens.ids) == (0, [3, 5, 3, 4])


def test_a_batch_that_the_gpu_has_no_room_for_is_halved(tmp_path, monkeypatch):
    save_model(tmp_path / "model", "Hubert")
    model, batch = load(tmp_path / "model"), [noise(1), noise(2), noise(3)]
    whole = model.log_probs(batch)
    sizes = limit_batches(monkeypatch, transformers.HubertForCTC, 1)
    for halved, expected in zip(model.log_probs(batch), whole, strict=True):
        np.testing.assert_allclose(halved, expected, atol=1e-3)
    assert sizes == [1, 1, 1]


def test_padding_is_masked_or_avoided(tmp_path):
    save_model(tmp_path / "masked", "Hubert")
    save_model(tmp_path / "unmasked", "Wav2Vec2")
    masked, unmasked = load(tmp_path / "masked"), load(tmp_path / "unmasked")

    together, _ = masked.log_probs([noise(1), noise(3)])

    np.testing.assert_allclose(together, masked.log_probs([noise(1)])[0], atol=1e-3)
    assert masked.can_batch([RATE, 3 * RATE])
    assert not unmasked.can_batch([RATE, 3 * RATE])
    assert unmasked.can_batch([RATE, RATE + 100])


def test_bad_utterances_are_rejected_and_threads_change_nothing(tmp_path):
    save_model(tmp_path / "model", "Wav2Vec2")
    tasks = [
        task(tmp_path, "long", noise(61), "many words " * 100),
        task(tmp_path, "crowded", noise(0.5), "far too many letters for half a second"),
        task(tmp_path, "click", noise(0.015), "a"),
        task(tmp_path, "unspelled", noise(1), "[noise] 12"),
        task(tmp_path, "damaged", noise(1), "word"),
    ]
    (tmp_path / "damaged.wav").write_text("not audio")

    seeds, rejections, _ = seed("ctc", tmp_path / "model", tasks, tmp_path / "one")

    assert {name: one.reason for name, one in rejections.items()} == {
        "crowded": "transcript_too_long",
        "damaged": "corrupt_audio",
    }
    assert seeds["long"].tokens.length == (61 * RATE - 400) // 320 + 1
    assert seed("ctc", tmp_path / "model", tasks, tmp_path / "two", threads=2)[0] == seeds


def test_language_picks_the_adapter_and_its_alphabet(tmp_path):
    from safetensors.torch import save_file

    russian = {c: i for i, c in enumerate([*"дамир", "|", "[UNK]", "[PAD]"])}
    vocabularies, folder = {"eng": VOCABULARY, "rus": russian}, tmp_path / "mms"
    network = save_model(folder, "Wav2Vec2", vocabularies, adapter_attn_dim=4, **MASKED)
    weights = {name: w for name, w in network.state_dict().items() if "adapter" in name}
    head = {"lm_head.weight": torch.randn(8, 16), "lm_head.bias": torch.zeros(8)}
    save_file(weights | head, folder / "adapter.rus.safetensors")
    tasks = [task(tmp_path, "a", noise(1), "Да, мир")]

    seeds, _, symbols = seed("ctc", folder, tasks, tmp_path / "seeds", language="rus")

    assert symbols == list(russian)
    assert (seeds["a"].tokens.ids, seeds["a"].tokens.blank) == ([0, 1, 5, 2, 3, 4], 7)
    with pytest.raises(UserError, match="for language 'xyz'"):
        seed("ctc", folder, tasks, tmp_path / "other", language="xyz")


def test_a_model_that_cannot_recognise_is_refused(tmp_path):
    save_model(tmp_path, "Wav2Vec2", head="Model")
    with pytest.raises(UserError, match="no CTC output layer"):
        load(tmp_path)

    (tmp_path / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(UserError, match=f"Cannot load the CTC model {tmp_path}"):
        load(tmp_path)


def test_a_model_that_lacks_weights_is_refused(tmp_path):
    save_model(tmp_path, "Wav2Vec2")
    drop_weights(tmp_path, "layers.0.final_layer_norm.bias")
    with pytest.raises(UserError, match="it lacks 1 weight"):
        load(tmp_path)


def test_wav2vec2_finds_the_labelled_words(tmp_path, shared):
    from huggingface_hub import snapshot_download

    try:
        model = snapshot_download(
            "facebook/wav2vec2-base-960h", allow_patterns=["*.json", "*.safetensors"]
        )
    except OSError as error:
        pytest.skip(f"cannot download the model: {error}")
    timit = shared / "data" / "timit-sample"
    with (timit / "words.tsv").open() as file:
        labels = list(csv.DictReader(file, delimiter="\t"))
    names = list(dict.fromkeys(row["audio"] for row in labels))[:3]
    tasks = []
    for name in names:
        (path,) = timit.glob(f"corpus/*/{name}.flac")
        clip = Clip(name, str(path), "", soundfile.info(path).duration)
        tasks.append(Task(clip, path.with_suffix(".txt").read_text()))

    seeds, _, _ = seed("ctc", model, tasks, tmp_path / "seeds")

    found = [(word.start_s, word.end_s) for name in names for word in seeds[name].words]
    true = [(float(row["start"]), float(row["end"])) for row in labels if row["audio"] in names]
    assert np.abs(np.subtract(found, true)).mean() < 0.04


@pytest.mark.cuda
@pytest.mark.parametrize("family", FAMILIES)
def test_half_precision_on_cuda_is_close_to_the_cpu(tmp_path, family):
    save_model(tmp_path / "model", family)
    batch = [noise(2), noise(2.02)]
    tasks = [task(tmp_path, f"{s}", noise(s), "good day to you") for s in (2, 3, 50)]

    on_cpu, on_cuda = (load(tmp_path / "model", d).log_probs(batch) for d in ("cpu", "cuda"))
    seeds, _, _ = seed("ctc", tmp_path / "model", tasks, tmp_path / "s", device="cuda", threads=4)

    for expected, found in zip(on_cpu, on_cuda, strict=True):
        np.testing.assert_allclose(np.exp(found), np.exp(expected), atol=0.02)
    assert len(seeds) == 3


def test_wav2vec2_also_recognises(shared):
    from corpusmill.speech.recognition.ctc import CtcRecogniser

    samples, _ = soundfile.read(shared / "data/timit-sample/corpus/dr1-fvmh0/dr1-fvmh0_sa2.flac")
    kind, model = find_recogniser(ScanCache(), "facebook/wav2vec2-base-960h", "model")
    [passage] = CtcRecogniser(model, "cpu", "en", 1).recognise([Window(samples, ())], "en")
    assert (kind, " ".join(passage.words)) == ("ctc", "DON'T ASK ME TO CARRY AN OILY RAG LIKE THAT")

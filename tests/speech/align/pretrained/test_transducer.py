"""The `transducer` method, with a model trained here on a language whose pieces are tones."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest
import soundfile
import torch

from corpusmill.errors import UserError
from corpusmill.formats.rejections import read_rejections
from corpusmill.speech.align.pretrained.spelling import TargetTokens, WordTokens
from corpusmill.speech.align.pretrained.transducer.files import find_transducer
from corpusmill.speech.align.pretrained.transducer.script import ScriptTransducer
from corpusmill.speech.align.pretrained.transducer.words import Transducer
from corpusmill.speech.recognition.activity import Window
from corpusmill.speech.recognition.recogniser import find_recogniser
from corpusmill.speech.recognition.transducer import TransducerRecogniser
from corpusmill.tokenizers import load_subwords, train_subwords
from corpusmill.workflow.planning.cache import ScanCache
from tests.speech.align.pretrained import tiny_transducer as tiny
from tests.speech.align.pretrained.helpers import RATE, seed, task
from tests.support import Project

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:lhotse")

WORDS = ["BAD", "CAB", "DAB", "ADD", "ABBA", "DAD"]
FRAME = 640  # Samples in an encoder frame.


def speak(words, pieces, rng):
    """Audio, the token that starts in each frame, and the frame at which each word starts."""
    labels, pitches, starts = [0] * 4, [0] * 4, []
    for word in words:
        starts.append(len(labels))
        for token in pieces.encode(word):
            length = rng.integers(2, 5)
            labels += [token] + [0] * length
            pitches += [token] * length + [0]
        pause = [0] * rng.integers(3, 9)
        labels, pitches = labels + pause, pitches + pause
    hertz = 300 * np.repeat(pitches, FRAME)
    tones = 0.3 * np.sin(2 * np.pi * hertz * np.arange(len(hertz)) / RATE)
    return (tones + rng.normal(0, 0.01, len(tones))).astype(np.float32), labels, starts


def train(pieces):
    """Train on known alignments, with Lhotse's features, as icefall's models are."""
    from lhotse import Fbank

    rng = np.random.default_rng(0)
    samples, labels, _ = speak(rng.choice(WORDS, 60), pieces, rng)
    features = torch.from_numpy(Fbank().extract(samples, RATE))[None]
    model, labels = tiny.Transducer(pieces.vocab_size), torch.tensor(labels[:-1])
    history = torch.cat([torch.zeros(1, dtype=int), labels[labels != 0]])
    optimizer = torch.optim.Adam(model.parameters(), 0.005)
    for _ in range(120):
        frames, _ = model.encoder(features, torch.tensor([features.shape[1]]))
        # At random positions, or the model would learn the transcript instead of listening.
        positions = torch.randint(len(history), labels.shape)
        logits = model.joiner(frames[0], model.decoder(history[None])[0, positions])
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits, labels).backward()
        optimizer.step()
    return model.eval()


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """A folder for each interface, laid out as icefall publishes its models."""
    pytest.importorskip("onnxruntime")
    root = tmp_path_factory.mktemp("transducers")
    pieces = train_subwords("sentencepiece", WORDS * 3, 12, root / "lang", algorithm="bpe")
    model = train(pieces)
    for name in ("onnx", "onnx_options", "stateless", "zipformer"):
        shutil.copytree(root / "lang", root / name / "data" / "lang_bpe_12")
        (root / name / "exp").mkdir()
        (root / name / "exp" / "pretrained.pt").write_text("a checkpoint, which is not read")
    model.export_onnx(root / "onnx" / "exp")
    (root / "onnx" / "exp" / "encoder-epoch-9-avg-1.int8.onnx").write_text("not read either")
    model.export_onnx(root / "onnx_options" / "exp", ".int8.onnx", plain=False)
    model.export_script(root / "stateless" / "exp" / "cpu_jit.pt", tiny.StatelessJoiner)
    model.export_script(root / "zipformer" / "exp" / "jit_script.pt")
    return root


@pytest.mark.parametrize("interface", ["onnx", "onnx_options", "stateless", "zipformer"])
def test_words_start_where_they_were_spoken(exports, tmp_path, interface):
    pieces, words = load_subwords(exports / "lang"), ["DAD", "ADD", "ADD", "CAB", "ABBA"]
    samples, labels, starts = speak(words, pieces, np.random.default_rng(1))
    tasks = [task(tmp_path, "a", samples, "Dad, add add - cab abba.")]

    seeds, _, symbols = seed("transducer", exports / interface, tasks, tmp_path / "seeds")

    found, tokens = [word for word in seeds["a"].words if not word.guessed], seeds["a"].tokens
    assert [word.start_s for word in found] == pytest.approx([0.04 * s for s in starts])
    assert min(word.score for word in found) > 0.5
    assert not seeds["a"].has_ends
    assert (tokens.frame_shift_s, tokens.length) == (0.04, ((4 * len(labels) - 1) // 2 - 1) // 2)
    assert tokens.frames == np.flatnonzero(labels).tolist()
    assert [symbols[i] for i in tokens.ids] == pieces.pieces(" ".join(words))


def test_it_also_recognises(exports):
    pieces = load_subwords(exports / "lang")
    samples, _, _ = speak(WORDS, pieces, np.random.default_rng(1))
    kind, model = find_recogniser(ScanCache(), str(exports / "onnx"), "model")
    [passage] = TransducerRecogniser(model, "cpu", None, 1).recognise([Window(samples, ())], None)
    assert (kind, passage.words) == ("transducer", WORDS)


def test_a_build_keeps_the_starts_and_accounts_for_the_rest(exports, tmp_path):
    pieces, rng, expected = load_subwords(exports / "lang"), np.random.default_rng(3), {}
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    for name, count in {"a": 5, "b": 8, "long": 90}.items():
        words = rng.choice(WORDS, count).tolist()
        samples, _, starts = speak(words, pieces, rng)
        soundfile.write(corpus / f"{name}.wav", samples, RATE)
        (corpus / f"{name}.txt").write_text(" ".join(words))
        expected[name] = [round(0.04 * start, 2) for start in starts]
    shutil.copy(corpus / "a.wav", corpus / "crowded.wav")
    (corpus / "crowded.txt").write_text("DAD " * 200)
    align = {"method": "transducer", "model": str(exports / "onnx"), "rounds": 0}
    project = Project(tmp_path, {"speech": {"corpora": {"c": {"path": "corpus"}}, "align": align}})

    project.build("words")

    found, results = {}, project.results / "speech/c"
    for line in map(json.loads, (results / "words.jsonl").read_text().splitlines()):
        found.setdefault(line["source_id"], []).extend(word["start"] for word in line["words"])
    assert found == expected
    (rejection,) = read_rejections(results / "rejected.tsv")
    assert (rejection.id, rejection.reason) == ("crowded", "transcript_too_long")


def test_long_audio_and_bad_utterances(exports, tmp_path):
    pieces, rng = load_subwords(exports / "lang"), np.random.default_rng(2)
    words = rng.choice(WORDS, 400).tolist()
    samples, _, starts = speak(words, pieces, rng)
    tasks = [
        task(tmp_path, "long", samples, " ".join(words)),
        task(tmp_path, "crowded", samples[:RATE], "DAD " * 30),
        task(tmp_path, "click", samples[:960], "DAD"),
        task(tmp_path, "odd", samples[: 3 * RATE], "2014 <blk> … ZOO B\u200cAD"),
    ]

    seeds, rejections, _ = seed("transducer", exports / "onnx", tasks, tmp_path / "s", threads=2)

    assert [w.start_s for w in seeds["long"].words] == pytest.approx([0.04 * s for s in starts])
    assert [word.guessed for word in seeds["odd"].words] == [True, True, True, True, False]
    assert [one.reason for one in rejections.values()] == ["transcript_too_long"] * 2
    assert "its 1.00 s of audio give 24" in rejections["crowded"].detail
    assert "its 0.06 s of audio give 0" in rejections["click"].detail


def test_threads_do_not_share_a_scripts_state(tmp_path):
    model = tiny.Transducer(6).eval()
    model.encoder = tiny.CountingEncoder()
    model.export_script(tmp_path / "jit.pt")
    network = ScriptTransducer(tmp_path / "jit.pt", torch.device("cpu"))

    def calls():
        return [network.encode(np.zeros((9, 80), "f4")).max() for _ in range(2)]

    with ThreadPoolExecutor(1) as pool:
        assert calls() == pool.submit(calls).result() == [1, 2]


@pytest.mark.parametrize(
    ("providers", "warning"),
    [([], "install onnxruntime-gpu"), (["CUDAExecutionProvider"], "cannot start CUDA")],
)
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_onnx_says_when_it_leaves_the_gpu_idle(exports, monkeypatch, caplog, providers, warning):
    from corpusmill.speech.align.pretrained.transducer import onnx

    if "CUDAExecutionProvider" in onnx.onnxruntime.get_available_providers():
        pytest.skip("this ONNX Runtime can use a GPU")
    monkeypatch.setattr(onnx, "resolve_device", lambda _: torch.device("cuda"))
    monkeypatch.setattr(onnx.onnxruntime, "get_available_providers", lambda: providers)
    onnx.OnnxTransducer(find_transducer(exports / "onnx").networks, "reserved")
    assert warning in caplog.text


def test_the_search_matches_running_the_model_on_every_path(tmp_path):
    pytest.importorskip("onnxruntime")
    from corpusmill.speech.align.pretrained.transducer.onnx import OnnxTransducer

    model, ids = tiny.Transducer(6).eval(), (3, 3, 5)
    model.export_script(tmp_path / "jit.pt", tiny.StatelessJoiner)
    model.export_onnx(tmp_path)
    parts = tuple(next(tmp_path.glob(f"{part}*")) for part in ("encoder", "decoder", "joiner"))
    features = torch.randn(50, 80, generator=torch.Generator().manual_seed(0)) * 20
    frames = model.encoder(features[None], torch.tensor([50]))[0][0]

    @torch.no_grad()
    def score(chosen):
        history, total = [0, 0], 0.0
        for index, frame in enumerate(frames):
            prediction = model.decoder(torch.tensor([history[-2:]]), need_pad=False)[0, 0]
            symbol = ids[chosen.index(index)] if index in chosen else 0
            total += model.joiner(frame, prediction).log_softmax(0)[symbol]
            history += [symbol] if symbol else []
        return total

    best = max(combinations(range(len(frames)), 3), key=score)
    target = TargetTokens.of(["word"], lambda _: WordTokens(ids))
    script = ScriptTransducer(tmp_path / "jit.pt", torch.device("cpu"))
    for network in (script, OnnxTransducer(parts, "cpu")):
        _, tokens = Transducer(network, blank=0).align(features.numpy(), target, 0.5)
        assert tuple(tokens.frames) == best


@pytest.mark.parametrize(
    ("interface", "damage", "message"),
    [
        ("onnx", lambda f: next(f.glob("exp/joiner*")).unlink(), "has no ONNX joiner"),
        ("onnx", lambda f: (f / "decoder.onnx").touch(), "more than one ONNX decoder"),
        ("onnx", lambda f: next(f.glob("exp/joiner*")).write_text("x"), "cannot run encoder-"),
        ("stateless", lambda f: (f / "exp/cpu_jit.pt").unlink(), "cannot run pretrained.pt"),
        ("stateless", lambda f: shutil.rmtree(f / "data"), "has no SentencePiece model"),
        (
            "stateless",
            lambda f: train_subwords("sentencepiece", WORDS, 9, f / "data/lang_bpe_12"),
            "has 12 outputs, but .* has 9 pieces",
        ),
    ],
)
def test_a_bad_model_is_explained(exports, tmp_path, interface, damage, message):
    damage(shutil.copytree(exports / interface, tmp_path / "model"))

    with pytest.raises(UserError, match=message):
        seed("transducer", tmp_path / "model", [], tmp_path / "seeds")


@pytest.mark.cuda
@pytest.mark.parametrize("joiner", [tiny.StatelessJoiner, tiny.ZipformerJoiner])
def test_torchscript_on_cuda_agrees_with_the_cpu(tmp_path, joiner):
    tiny.Transducer(8).eval().export_script(tmp_path / "jit.pt", joiner)
    features = np.random.default_rng(0).normal(0, 20, (300, 80)).astype(np.float32)
    target = TargetTokens.of(["a", "b", "c"], lambda _: WordTokens((3, 7, 5)))

    (cpu_words, cpu_tokens), (cuda_words, cuda_tokens) = (
        Transducer(ScriptTransducer(tmp_path / "jit.pt", torch.device(device)), 0).align(
            features, target, 3.0
        )
        for device in ("cpu", "cuda")
    )

    assert cuda_tokens == cpu_tokens
    assert [w.score for w in cuda_words] == pytest.approx([w.score for w in cpu_words], abs=0.01)

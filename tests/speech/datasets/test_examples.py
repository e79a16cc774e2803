"""The three recipes in examples/, each built as it stands and opened by its consumer."""

import csv
import shutil

import numpy as np
import pytest
import soundfile

from corpusmill.formats.audio.levels import loudness_lufs
from corpusmill.formats.audio.metering import frames_of
from tests.speech.datasets.reading import (
    as_piper_reads,
    cuts_of,
    left_out_of,
    load_huggingface,
    metadata_of,
    samples_of,
    shar_of,
    summary_of,
)
from tests.support import ROOT, Project


def example(name, folder, links) -> Project:
    for link, target in links.items():
        (folder / "data" / link).parent.mkdir(parents=True, exist_ok=True)
        (folder / "data" / link).symlink_to(target)
    project = Project.of(folder / f"{name}.yaml")
    shutil.copyfile(ROOT / "examples" / project.config.name, project.config)
    project.results = folder / "results" / name
    return project


def test_icefall_trains_on_its_cuts_and_no_aligner_runs(shared, tmp_path):
    import sentencepiece
    from lhotse import CutSet, Fbank, validate
    from lhotse.dataset import CutMix, DynamicBucketingSampler, K2SpeechRecognitionDataset

    speakers = sorted((shared / "data/librispeech-test-other/LibriSpeech/test-other").iterdir())
    parts = zip(("train-clean-100", "dev-clean", "test-clean"), speakers, strict=False)
    links = {f"LibriSpeech/{part}/{speaker.name}": speaker for part, speaker in parts}
    links["musan/speech/a.mp3"] = shared / "data/readings/loose-transcript.mp3"
    project = example("icefall", tmp_path, links)
    assert not project.build().keys() & {"train_aligner", "align", "extract_aligner_features"}

    train, noise = (
        CutSet.from_cuts(cuts_of(project, n).values()) for n in ("cuts_train", "musan_cuts")
    )
    assert len(train) == 3 * summary_of(project)["splits"]["train"]["examples"] > 0
    assert len(cuts_of(project, "cuts_dev")) == len(cuts_of(project, "cuts_test")) == 10
    assert len(noise) == 10 and max(cut.duration for cut in noise) <= 10
    validate(train)
    for cut in cuts_of(project, "cuts_dev").values():
        ours, theirs = cut.load_features(), cut.compute_features(Fbank())
        assert ours.shape == theirs.shape and np.abs(ours - theirs).mean() < 0.001

    lang = project.results / "datasets/lang_bpe"
    model = sentencepiece.SentencePieceProcessor(str(lang / "bpe.model"))
    dataset = K2SpeechRecognitionDataset(cut_transforms=[CutMix(noise, p=1, preserve_id=True)])
    texts = []
    for cuts in DynamicBucketingSampler(train, max_duration=100, num_buckets=2):
        batch = dataset[cuts]
        assert batch["inputs"].shape[2] == 80 and batch["inputs"].isfinite().all()
        texts += batch["supervisions"]["text"]
    assert len(texts) == len(train)
    assert not any(model.unk_id() in ids for ids in model.encode(texts))

    words = sorted({word for text in texts for word in text.split()})
    symbols = ["<eps>", "!SIL", "<SPOKEN_NOISE>", "<UNK>", *words, "#0", "<s>", "</s>"]
    lexicon = [" ".join([word, *model.encode(word, out_type=str)]) for word in words]
    assert (lang / "words.txt").read_text().splitlines() == [
        f"{s} {n}" for n, s in enumerate(symbols)
    ]
    assert (lang / "lexicon.txt").read_text("utf-8").splitlines() == [*lexicon, "<UNK> ▁ <unk>"]


def test_whisper_tiny_takes_a_training_step(shared, tmp_path):
    import torch
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    try:
        processor = WhisperProcessor.from_pretrained("openai/whisper-tiny", language="en")
        model = WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")
    except OSError as error:
        pytest.skip(f"cannot fetch Whisper tiny: {error}")
    project = example("whisper", tmp_path, {"readings": shared / "data/readings"})
    project.build()
    rows = list(load_huggingface(project)["train"])
    clips = [samples_of(row) for row in rows]
    assert all(rate == 16000 and len(samples) <= 30 * rate for samples, rate in clips)
    english = [number for number, row in enumerate(rows) if "english" in row["id"]]
    # In a short text, the opening tokens would be most of the loss.
    *_, other, longest = sorted(english, key=lambda number: len(rows[number]["text"]))

    def loss(heard, read):
        inputs = processor(clips[heard][0], sampling_rate=16000, return_tensors="pt")
        labels = processor.tokenizer(rows[read]["text"], return_tensors="pt").input_ids[:, 1:]
        return model(inputs.input_features, labels=labels).loss

    with torch.no_grad():
        mismatched = loss(other, longest)
    before = loss(longest, longest)
    before.backward()
    torch.optim.SGD(model.parameters(), lr=1e-4).step()
    with torch.no_grad():
        assert loss(longest, longest) < before < mismatched / 2


def test_a_tts_set_opens_as_piper_reads_it_and_as_shar(shared, tmp_path):
    from lhotse import validate

    readings = shared / "data/readings"
    links = {f"book/{name}.mp3": readings / f"udhr-{name}.mp3" for name in ("english", "french")}
    project = example("tts", tmp_path, links)
    rows = [
        (f"{name}.mp3", reader, votes, (readings / f"udhr-{name}.txt").read_text("utf-8"))
        for name, reader, votes in (("english", "Ann", 5), ("french", "Bob", 2))
    ]
    with (tmp_path / "data/book/metadata.csv").open("w", encoding="utf-8") as file:
        csv.writer(file).writerows([("file", "speaker", "rating", "text"), *rows])
    project.build()
    folder, lines, cuts = (
        project.results / "datasets/ljspeech",
        as_piper_reads(project),
        shar_of(project),
    )
    assert {wav for wav, *_ in lines} == set(folder.glob("wavs/*.wav")) and len(lines) > 10
    assert {row["reason"] for row in left_out_of(project) if "french" in row["id"]} == {"metadata"}
    for wav, speaker, text in lines:
        validate(cut := cuts.pop(wav.stem), read_data=True)
        samples, rate = soundfile.read(wav, dtype="float32")
        assert rate == 22050 and 1 <= cut.duration <= 12.001
        assert np.array_equal(cut.load_audio()[0], samples)
        assert loudness_lufs(frames_of(samples, rate)) == pytest.approx(-23, abs=0.5)
        [said] = cut.supervisions
        assert (said.speaker, said.text, said.language, said.rating) == (speaker, text, "en", "5")
        assert speaker == "Ann"
        assert said.alignment["word"][0].start == pytest.approx(said.pause_before_s, abs=0.001)
    assert not cuts

    # The features hear nothing above 8 kHz, so sound up there came from the original.
    samples, rate = soundfile.read(folder / f"wavs/{metadata_of(project)[1][0]}.wav")
    power = np.abs(np.fft.rfft(samples)) ** 2
    assert power[np.fft.rfftfreq(len(samples), 1 / rate) > 8500].sum() > 1e-5 * power.sum()

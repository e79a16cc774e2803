"""Voice sentences.tsv with Piper, as the `folder` corpus in speech/.

    pip install piper-tts huggingface_hub soundfile soxr
    python demo/make_speech.py

Piper draws random noise, so each run gives slightly different audio.
"""

import csv
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

DEMO = Path(__file__).parent
SAMPLE_RATE = 16000
VOICES = {
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
}


@cache
def load_voice(name: str) -> PiperVoice:
    model = hf_hub_download("rhasspy/piper-voices", VOICES[name])
    return PiperVoice.load(model, hf_hub_download("rhasspy/piper-voices", f"{VOICES[name]}.json"))


def speak(voice: PiperVoice, sentence: str, random: np.random.Generator) -> np.ndarray:
    """The sentence as a microphone would give it: between pauses, over faint noise."""
    speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence)])
    speech = soxr.resample(speech, voice.config.sample_rate, SAMPLE_RATE)
    samples = 0.7 * np.pad(speech, random.integers(SAMPLE_RATE // 7, SAMPLE_RATE // 3, size=2))
    return samples + random.normal(scale=5e-4, size=len(samples))


def main() -> None:
    random = np.random.default_rng(0)
    spoken: Counter[str] = Counter()
    with (DEMO / "sentences.tsv").open(encoding="utf-8", newline="") as file:
        for name, sentence in csv.reader(file, delimiter="\t"):
            spoken[name] += 1
            audio = DEMO / "speech" / name / f"{name}-{spoken[name]:02}.opus"
            audio.parent.mkdir(parents=True, exist_ok=True)
            samples = speak(load_voice(name), sentence, random)
            soundfile.write(audio, samples, SAMPLE_RATE, format="OGG", subtype="OPUS")
            audio.with_suffix(".txt").write_text(f"{sentence}\n", encoding="utf-8")


if __name__ == "__main__":
    main()

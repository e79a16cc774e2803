"""A made-up language in which every letter is a chord, so that word boundaries are known."""

from dataclasses import dataclass

import numpy as np
import soundfile

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.files import write_records
from corpusmill.formats.alignments import read_alignments
from corpusmill.records import Clip, Transcript
from corpusmill.speech.align.hmm.align import align_shard
from corpusmill.speech.align.hmm.training.sample import gather_sample
from corpusmill.speech.align.hmm.training.train import train_aligner
from corpusmill.speech.features.extract import extract_features

RATE = 16000
CONSONANTS, VOWELS = "kmnst", "aiou"
PITCHES_HZ = dict(zip(CONSONANTS + VOWELS, np.geomspace(250, 3200, 9), strict=True))


@dataclass
class Speech:
    text: str
    samples: np.ndarray
    spans: np.ndarray


def sentence(random, words=6):
    def word():
        syllables = range(random.integers(1, 4))
        return "".join(random.choice([*CONSONANTS]) + random.choice([*VOWELS]) for _ in syllables)

    return " ".join(word() for _ in range(words))


def speak(text, random, lead_s=0.3, max_pause_s=0.5):
    parts, spans = [np.zeros(int(lead_s * RATE))], []
    for word in text.split():
        start = sum(map(len, parts))
        for letter in word:
            phase = 2 * np.pi * PITCHES_HZ[letter] * np.arange(random.integers(900, 1800)) / RATE
            parts.append(
                (0.2 if letter in VOWELS else 0.05) * (np.sin(phase) + np.sin(2.3 * phase))
            )
        spans.append((start, sum(map(len, parts))))
        if random.random() < 0.3:
            parts.append(np.zeros(int(random.uniform(0.15, max_pause_s) * RATE)))
    samples = np.concatenate([*parts, np.zeros(RATE // 4)])
    return Speech(text, samples + random.normal(0, 0.003, len(samples)), np.array(spans) / RATE)


def utterances(count, seed, **manner):
    random = np.random.default_rng(seed)
    return [speak(sentence(random), random, **manner) for _ in range(count)]


def joined(parts):
    starts = np.cumsum([0, *(len(part.samples) / RATE for part in parts[:-1])])
    return Speech(
        " ".join(part.text for part in parts),
        np.concatenate([part.samples for part in parts]),
        np.vstack([part.spans + start for part, start in zip(parts, starts, strict=True)]),
    )


def spans(alignment):
    return np.array([(word.start_s, word.end_s) for word in alignment.words])


def error_ms(alignments, speeches):
    found, true = np.vstack([*map(spans, alignments)]), np.vstack([s.spans for s in speeches])
    return 1000 * np.abs(found - true).mean()


class Shard:
    """Speech written as a folder corpus, with its features."""

    def __init__(self, folder, speeches):
        self.folder, self.speeches = folder, speeches
        self.corpus, self.features = folder / "corpus", folder / "speech/c/shards/0/features"
        self.corpus.mkdir(parents=True)
        (folder / "speech/c/shards/0").mkdir(parents=True)
        self.transcripts = [Transcript(f"u{i:02}", "s", s.text) for i, s in enumerate(speeches)]
        clips = [Clip(t.id, str(self.corpus / f"{t.id}.wav"), "", 1) for t in self.transcripts]
        for clip, speech in zip(clips, speeches, strict=True):
            soundfile.write(clip.path, speech.samples, RATE)
            (self.corpus / f"{clip.id}.txt").write_text(speech.text, encoding="utf-8")
        extract_features(clips, FeatureSettings(), self.features)

    def listed(self):
        write_records(path := self.folder / "speech/c/shards/0/transcripts.jsonl", self.transcripts)
        return path

    def train(self, name="aligner", lexicon=None, seeds=(), threads=1):
        output = self.folder / name
        train_aligner(
            self.sample(f"{name} sample", seeds), FeatureSettings(), lexicon, output, threads
        )
        return output

    def sample(self, name, seeds=()):
        shard = [self.listed()], [self.features], seeds, []
        gather_sample({"c": {}}, {}, {"c": "und"}, 0, *shard, self.folder / name)
        return self.folder / name

    def align(self, aligner, name="round0", refine=True, **options):
        align_shard(self.listed(), refine, aligner, self.features, self.folder / name, **options)
        return list(read_alignments(self.folder / name))

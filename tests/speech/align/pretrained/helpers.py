"""What the tests of all three methods share."""

from itertools import pairwise

import soundfile

from corpusmill.files import write_records
from corpusmill.formats.alignments import read_seeds
from corpusmill.formats.rejections import read_rejections
from corpusmill.formats.symbols import read_symbols
from corpusmill.normalize import written_words
from corpusmill.records import Clip, Transcript
from corpusmill.speech.align.pretrained.method import Task
from corpusmill.speech.align.pretrained.shard import seed_words

RATE = 16_000


def task(folder, name, samples, text):
    path = folder / f"{name}.wav"
    soundfile.write(path, samples, RATE)
    return Task(Clip(name, str(path), "", len(samples) / RATE), text)


def seed(method, model, tasks, output, **options):
    """Run the job, and check what holds for all seeds. Returns seeds, rejections and symbols."""
    texts = output.with_name(f"{output.name}.jsonl")
    write_records(texts, (Transcript(one.clip.id, "", one.text) for one in tasks))
    seed_words(method, str(model), tasks, texts, output, **options)
    seeds = {one.id: one for one in read_seeds(output)}
    rejections = {one.id: one for one in read_rejections(output / "rejected.tsv")}
    assert sorted([*seeds, *rejections]) == sorted(one.clip.id for one in tasks)
    for one in tasks:
        if found := seeds.get(one.clip.id):
            check_words(found.words, one.text, one.clip.expected_s)
            frames = [-1, *found.tokens.frames, found.tokens.length]
            assert all(a < b for a, b in pairwise(frames))
    return seeds, rejections, read_symbols(output)


def check_words(words, text, duration_s):
    assert [word.word for word in words] == written_words(text)
    assert all(word.start_s < word.end_s and 0 <= word.score <= 1 for word in words)
    times = [0, *(time for word in words for time in (word.start_s, word.end_s)), duration_s]
    assert times == sorted(times)

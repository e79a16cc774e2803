import json
import shutil
from dataclasses import replace

import kaldiio
import numpy as np
import pytest

from corpusmill.config.speech.segments import SegmentSettings
from corpusmill.errors import UserError
from corpusmill.files import write_records
from corpusmill.formats.alignments import Seed, Tokens, Word, read_pdfs
from corpusmill.formats.features import FeatureShard
from corpusmill.formats.rejections import read_rejections
from corpusmill.formats.symbols import read_symbols
from corpusmill.speech.align.hmm.acoustics.inventory import SILENCE
from corpusmill.speech.align.hmm.features.normalization import NormalizedShard
from corpusmill.speech.align.hmm.model import AlignerModel
from corpusmill.speech.segments.parts import parts_of
from tests.speech.align.hmm.voices import (
    RATE,
    Shard,
    Speech,
    error_ms,
    joined,
    spans,
    speak,
    utterances,
)


def test_new_speech_is_aligned_by_a_model_trained_from_nothing(tone_aligner, tmp_path):
    shard = Shard(tmp_path, utterances(8, seed=1))
    alignments = shard.align(tone_aligner)
    assert error_ms(alignments, shard.speeches) < 15
    assert not any(alignment.suspect for alignment in alignments)
    folder, features = tmp_path / "round0", FeatureShard(shard.features)
    symbols, archive = read_symbols(folder), dict(kaldiio.load_ark(str(folder / "ali.ark")))
    for alignment, speech in zip(alignments, shard.speeches, strict=True):
        pdfs, tokens = read_pdfs(folder, alignment.offset), alignment.tokens
        assert pdfs.tolist() == archive[alignment.id].tolist()
        assert len(pdfs) == tokens.length == features.entries[alignment.id].frames
        assert "".join(symbols[i] for i in tokens.ids) == speech.text.replace(" ", "")
        assert {round(100 * word.start_s) for word in alignment.words} <= set(tokens.frames)
        assert (pdfs[:20] == SILENCE).all()


def test_threads_do_not_change_a_byte(lessons, tone_aligner, monkeypatch):
    monkeypatch.setattr("corpusmill.speech.align.hmm.training.expectation.MIN_FORKED_FRAMES", 1)
    again = lessons.train("again", threads=3)
    for file in tone_aligner.iterdir():
        assert (again / file.name).read_bytes() == file.read_bytes()


@pytest.mark.parametrize("threads", [2, 3])
def test_workers_do_not_change_a_byte(lessons, tone_aligner, monkeypatch, threads):
    monkeypatch.setattr("corpusmill.speech.align.hmm.align.MIN_FORKED_FRAMES", 1)
    monkeypatch.setattr(
        "corpusmill.speech.align.hmm.features.normalization._KEPT_FRAMES", 1000 * threads
    )
    folders = [lessons.folder / f"{count} of {threads}" for count in (1, threads)]
    lessons.align(tone_aligner, folders[0].name)
    lessons.align(tone_aligner, folders[1].name, threads=threads)
    for file in folders[0].iterdir():
        assert (folders[1] / file.name).read_bytes() == file.read_bytes()


def test_digital_silence_and_long_pauses_belong_to_no_word(tmp_path):
    speeches = [
        Speech(s.text, np.pad(s.samples, RATE), s.spans + 1)
        for s in utterances(12, seed=2, lead_s=1, max_pause_s=2)
    ]
    shard = Shard(tmp_path, speeches)
    assert error_ms(shard.align(shard.train()), speeches) < 20


@pytest.mark.parametrize("loudness", [0, 0.02], ids=["zeros", "hiss"])
def test_a_pause_unlike_the_room_is_not_speech(tmp_path, loudness):
    random = np.random.default_rng(0)
    said = speak("kasi tomu nuki sota", random)
    said.samples[: RATE // 5 : 800] += 0.01  # The room ticks.
    filling = loudness * random.standard_normal(RATE)
    parts = [said, Speech("", filling, np.empty((0, 2))), said]
    shard = Shard(tmp_path, [joined(parts)])
    speech = NormalizedShard(shard.features, shard.transcripts).normalize("u00").speech
    start = 100 * len(said.samples) // RATE
    assert not speech[start + 5 : start + 95].any()
    assert all(speech[first + 2 : end - 2].all() for first, end in (100 * said.spans).astype(int))


@pytest.mark.parametrize("sentences", [2, 14], ids=["short", "long"])
def test_unspaced_text_gets_an_interval_for_each_sign(tone_aligner, tmp_path, sentences):
    said = joined(utterances(sentences, seed=8, max_pause_s=1.5))
    text = said.text.replace(" ", "")
    (alignment,) = Shard(tmp_path, [replace(said, text=text)]).align(tone_aligner)
    parts = list(parts_of(alignment, len(said.samples) / RATE, SegmentSettings()))
    assert [len(part.words) for part in parts] == [1] * (1 + sentences // 6)
    phones = [phone for part in parts for phone in part.words[0].phones]
    assert "".join(part.words[0].word for part in parts) == "".join(p.phone for p in phones) == text
    firsts = np.cumsum([0, *map(len, said.text.split())])[:-1]
    assert np.abs([phones[first].start_s for first in firsts] - said.spans[:, 0]).mean() < 0.025
    assert not any(part.suspect for part in parts)


def test_an_untranscribed_hesitation_belongs_to_no_word(tone_aligner, tmp_path):
    said = speak("kasi tomu mamamamamama nuki sota", np.random.default_rng(0), max_pause_s=0.3)
    written = Speech("kasi tomu nuki sota", said.samples, np.delete(said.spans, 2, axis=0))
    shard = Shard(tmp_path, [written, *utterances(4, seed=3)])
    assert error_ms(shard.align(tone_aligner)[:1], [written]) < 60


def test_wrong_transcripts_are_suspect_and_left_out_of_training(tmp_path):
    speeches = utterances(20, seed=4)
    speeches[3].text, speeches[9].text = speeches[9].text, speeches[3].text
    shard = Shard(tmp_path, speeches)
    aligner = shard.train()
    assert [a.id for a in shard.align(aligner) if a.suspect] == ["u03", "u09"]
    assert json.loads((aligner / "history.json").read_text())["iterations"][-1]["utterances"] == 18


def test_every_written_word_gets_a_span(tone_aligner, tmp_path):
    said = speak("kasi tomuna nuki sota mi", np.random.default_rng(5))
    text = "« Kasi, 42 — nuki [noise] жи ! »"
    shard = Shard(tmp_path, [replace(said, text=text), *utterances(4, seed=3)])
    alignment = shard.align(tone_aligner)[0]
    assert [word.word for word in alignment.words] == text.split()
    assert [word.word for word in alignment.words if not word.guessed] == ["Kasi,", "nuki"]
    edges = spans(alignment)
    assert (np.diff(edges.ravel()) >= 0).all() and (np.diff(edges) > 0).all()
    assert np.abs(edges[[1, 4]] - said.spans[[0, 2]]).max() < 0.08


@pytest.mark.parametrize("text", ["kasi", "7", "?"])
@pytest.mark.parametrize("loudness", [0.001, 1])
def test_one_odd_utterance_is_a_corpus(tmp_path, text, loudness):
    said = speak("kasi", np.random.default_rng(0))
    shard = Shard(tmp_path, [Speech(text, loudness * said.samples, said.spans)])
    ((word,),) = (alignment.words for alignment in shard.align(shard.train()))
    assert 0 <= word.start_s < word.end_s <= len(said.samples) / RATE
    assert 0 <= word.score <= 1


def test_a_transcript_too_long_for_its_audio_is_rejected_with_both_numbers(tone_aligner, tmp_path):
    hiss = np.random.default_rng(0).normal(0, 0.01, RATE)
    shard = Shard(tmp_path, [Speech("kasi " * 100, hiss, np.empty(0))])
    assert shard.align(tone_aligner) == []
    (rejection,) = read_rejections(tmp_path / "round0" / "rejected.tsv")
    assert rejection.reason == "transcript_too_long"
    assert "7.00 s" in rejection.detail and "1.00 s" in rejection.detail
    with pytest.raises(UserError, match=r"no utterance to train.*u00"):
        shard.train()


def test_a_lexicon_gives_phones_and_the_audio_picks_the_variant(lessons, tmp_path):
    known = {word for speech in lessons.speeches for word in speech.text.split()}
    lines = [f"{word} {' '.join(word.upper())}" for word in sorted(known)]
    (tmp_path / "lexicon").write_text("\n".join([*lines, "x K A K A", "x T O M U"]))
    aligner = lessons.train("with-lexicon", lexicon=tmp_path / "lexicon")
    said = speak("tomu sisisisi kaka", np.random.default_rng(6))
    shard = Shard(tmp_path, [replace(said, text="x sisisisi x"), *utterances(4, seed=3)])
    alignment = shard.align(aligner)[0]
    phones = ["".join(phone.phone for phone in word.phones) for word in alignment.words]
    assert phones == ["TOMU", "sisisisi", "KAKA"]
    assert error_ms([alignment], [said]) < 25
    for word in alignment.words:
        assert (word.phones[0].start_s, word.phones[-1].end_s) == (word.start_s, word.end_s)


def write_seeds(shard, has_ends):
    """Starts that are 33 ms late, for all but the last utterance."""
    seeds = []
    for transcript, speech in zip(shard.transcripts[:-1], shard.speeches, strict=False):
        starts = speech.spans[:, 0] + 0.033
        ends = speech.spans[:, 1] - 0.033 if has_ends else [*starts[1:], len(speech.samples) / RATE]
        words = [Word(*word, 1.0) for word in zip(speech.text.split(), starts, ends, strict=True)]
        seeds.append(Seed(transcript.id, words, Tokens(0.04, 0, [], []), has_ends))
    (shard.folder / "seeds").mkdir()
    write_records(shard.folder / "seeds" / "index.jsonl", seeds)
    return shard.folder / "seeds", np.vstack([*map(spans, seeds)])


@pytest.mark.parametrize("has_ends", [True, False])
def test_seeds_are_refined_or_kept(tmp_path, has_ends):
    shard = Shard(tmp_path, utterances(10, seed=7))
    seeds, given = write_seeds(shard, has_ends)
    aligner = shard.train(seeds=[seeds])
    assert error_ms(shard.align(aligner, seeds=seeds), shard.speeches[:-1]) < 15
    kept = np.vstack([*map(spans, shard.align(aligner, "kept", refine=False, seeds=seeds))])
    assert (kept[:, 0] == given[:, 0]).all()
    true_ends = np.vstack([speech.spans for speech in shard.speeches[:-1]])[:, 1]
    assert (kept == given).all() if has_ends else np.abs(kept[:, 1] - true_ends).max() < 0.08


def test_a_damaged_aligner_is_refused(tone_aligner, tmp_path):
    copy = shutil.copytree(tone_aligner, tmp_path / "copy")
    (copy / "aligner.safetensors").write_bytes(b"half")
    with pytest.raises(UserError, match="damaged"):
        AlignerModel.load(copy)

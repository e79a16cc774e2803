from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.formats.alignments import read_pdfs
from corpusmill.records import Correction
from corpusmill.speech.align.hmm.acoustics.inventory import SHARED_PDFS
from corpusmill.speech.align.hmm.model import AlignerModel
from tests.speech.align.hmm.voices import RATE, Shard, joined, spans, speak, utterances


def correct(shard, number, *corrections):
    shard.transcripts[number] = replace(shard.transcripts[number], corrections=corrections)


def test_a_corrected_word_keeps_its_times_and_the_others_follow(tone_aligner, tmp_path):
    """The phrase is said twice and written once, so only a person knows which saying is meant."""
    said = speak("kasi tomu kasi tomu nuki", np.random.default_rng(0))
    shard = Shard(tmp_path, [replace(said, text="kasi tomu nuki")] * 2)
    for number, meant in enumerate([0, 2]):
        start_s, end_s = said.spans[meant + 1]
        correct(shard, number, Correction(1, round(start_s, 4), round(end_s, 4)))
    for alignment, meant in zip(shard.align(tone_aligner), [0, 2], strict=True):
        assert spans(alignment)[1].tolist() == said.spans[meant + 1].round(4).tolist()
        assert np.abs(spans(alignment)[[0, 2]] - said.spans[[meant, 4]]).max() < 0.05
        assert [word.corrected for word in alignment.words] == [False, True, False]


def test_corrected_phones_are_kept_and_label_their_frames(tone_aligner, tmp_path):
    said = speak("kasi tomu", np.random.default_rng(0))
    shard = Shard(tmp_path, [said])
    start_s, end_s = said.spans[0].round(2)
    phones = (
        ("K", start_s, start_s + 0.03),
        ("a", start_s + 0.03, start_s + 0.06),
        ("ʃ", start_s + 0.06, end_s - 0.03),
        ("i", end_s - 0.03, end_s),
    )
    correct(shard, 0, Correction(0, start_s, end_s, phones))
    (alignment,) = shard.align(tone_aligner)
    assert [(p.phone, p.start_s, p.end_s) for p in alignment.words[0].phones] == list(phones)
    sounds = AlignerModel.load(tone_aligner).acoustic_model.inventory.allophones
    pdfs = read_pdfs(tmp_path / "round0", alignment.offset)[round(100 * start_s) :]
    assert [sounds[(pdf - SHARED_PDFS) // 3] for pdf in pdfs[:8]] == list("kkkaaass")


def test_a_correction_holds_in_a_long_recording(tone_aligner, tmp_path):
    said = joined(utterances(12, seed=2))
    shard = Shard(tmp_path, [said])
    wanted = (said.spans[40] + [0.0123, -0.0321]).round(4).tolist()
    correct(shard, 0, Correction(40, *wanted))
    (alignment,) = shard.align(tone_aligner)
    assert alignment.segments and spans(alignment)[40].tolist() == wanted
    assert np.abs(spans(alignment) - said.spans).mean() < 0.02


@pytest.fixture(scope="module")
def odd_words(tmp_path_factory):
    said = speak("kasi tomu na nuki", np.random.default_rng(1))
    return Shard(tmp_path_factory.mktemp("odd"), [replace(said, text="— kasi [hm] 42 na nuki !")])


@settings(max_examples=20)
@given(st.data())
def test_any_corrections_are_kept_and_leave_the_words_in_order(tone_aligner, odd_words, data):
    length_ms = len(odd_words.speeches[0].samples) * 1000 // RATE
    numbers = sorted(data.draw(st.sets(st.integers(0, 6), min_size=1)))
    count = 2 * len(numbers)
    times = data.draw(st.sets(st.integers(0, length_ms), min_size=count, max_size=count))
    wanted = np.reshape(sorted(times), (-1, 2)) / 1000
    correct(odd_words, 0, *map(Correction, numbers, *wanted.T))
    name = str(len(list(odd_words.folder.iterdir())))
    found = spans(odd_words.align(tone_aligner, name)[0])
    assert found[numbers].tolist() == wanted.tolist()
    assert (np.diff(np.r_[0, found.ravel(), length_ms / 1000 + 0.001]) >= 0).all()


def test_a_persons_habit_carries_over_to_other_utterances(tmp_path):
    shard = Shard(tmp_path, utterances(16, seed=0))
    for number, said in enumerate(shard.speeches[:10]):
        pauses = np.append(said.spans[1:, 0], np.inf) > said.spans[:, 1]
        late = said.spans + np.c_[0 * pauses, 0.07 * pauses]
        correct(shard, number, *map(Correction, range(len(late)), *late.T))
    others = zip(shard.align(shard.train())[10:], shard.speeches[10:], strict=True)
    lateness_s = [found.words[-1].end_s - said.spans[-1, 1] for found, said in others]
    assert np.median(lateness_s) == pytest.approx(0.07, abs=0.02)

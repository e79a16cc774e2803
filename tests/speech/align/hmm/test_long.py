from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from corpusmill.formats.alignments import read_alignments, read_pdfs
from corpusmill.speech.align.hmm.acoustics.inventory import SILENCE
from corpusmill.speech.align.hmm.align import align_shard
from corpusmill.speech.align.hmm.decoding.islands import CoarseAlignment
from corpusmill.speech.align.hmm.decoding.stretches import cut_stretches
from corpusmill.speech.align.hmm.model import AlignerModel
from corpusmill.speech.align.realignment import train
from tests.speech.align.hmm.voices import (
    RATE,
    Shard,
    Speech,
    error_ms,
    joined,
    sentence,
    spans,
    utterances,
)


@pytest.fixture(scope="module")
def parts():
    return utterances(32, seed=10)


def check_segments(alignment, speech):
    segments, edges = alignment.segments, spans(alignment)
    assert [s.first_word for s in segments] == [0, *(s.end_word for s in segments[:-1])]
    assert segments[-1].end_word == len(edges) == len(speech.text.split())
    assert all(a.end_s <= b.start_s for a, b in pairwise(segments))
    assert (np.diff(edges.ravel()) >= 0).all() and (np.diff(edges) > 0).all()
    assert segments[-1].end_s <= len(speech.samples) / RATE
    for s in segments:
        assert s.start_s <= edges[s.first_word, 0] < edges[s.end_word - 1, 1] <= s.end_s
        assert s.end_s - s.start_s <= 30


def test_a_corpus_of_one_long_recording_trains_and_is_cut_at_pauses(parts, tmp_path):
    speech = joined(parts)
    shard = Shard(tmp_path, [speech])
    (alignment,) = shard.align(shard.train())
    check_segments(alignment, speech)
    assert error_ms([alignment], [speech]) < 20
    for segment in alignment.segments[1:]:
        assert speech.spans[segment.first_word, 0] - speech.spans[segment.first_word - 1, 1] > 0.1
    assert len(read_pdfs(tmp_path / "round0", alignment.offset)) == alignment.tokens.length


@pytest.mark.parametrize(("unwritten", "unspoken"), [(8, 20), (0, 32), (31, 0)])
def test_a_skipped_and_an_added_sentence_spoil_nothing_else(
    parts, tone_aligner, tmp_path, unwritten, unspoken
):
    whole, extra = joined(parts), sentence(np.random.default_rng(0), 12).split()
    rows = list(zip(whole.text.split(), whole.spans, strict=True))
    groups = [rows[i : i + 6] for i in range(0, len(rows), 6)]
    groups[unwritten] = []
    groups.insert(unspoken, [(word, (np.nan, np.nan)) for word in extra])
    words, true = zip(*(row for group in groups for row in group), strict=True)
    speech = replace(whole, text=" ".join(words))
    (alignment,) = Shard(tmp_path, [speech]).align(tone_aligner)
    check_segments(alignment, speech)
    errors = np.abs(spans(alignment) - true).max(axis=1)
    spoken = ~np.isnan(errors)
    assert np.mean(errors[spoken] < 0.06) > 0.97
    guessed = np.array([word.guessed for word in alignment.words])
    assert guessed[~spoken].mean() > 0.8 and guessed[spoken].mean() < 0.02
    assert any(segment.suspect for segment in alignment.segments) and not alignment.suspect


@pytest.mark.parametrize("at", [200, 400])
def test_unheard_words_leave_their_neighbours_a_margin(at):
    spans = np.array([(100, 200), (at, at), (400, 500)])
    track = CoarseAlignment(spans, np.array([True, False, True]), np.zeros(600, bool))
    before, _, after = cut_stretches(track, np.ones(3, bool), [])
    assert (before.frames, after.frames) == (slice(70, 230), slice(370, 530))


def test_a_minute_of_digital_silence_belongs_to_no_word(parts, tone_aligner, tmp_path):
    speech = joined([*parts[:2], Speech("", np.zeros(60 * RATE), np.empty((0, 2))), *parts[2:4]])
    shard = Shard(tmp_path, [speech])
    (alignment,) = shard.align(tone_aligner)
    assert error_ms([alignment], [speech]) < 20
    assert (read_pdfs(tmp_path / "round0", alignment.offset)[1000:6000] == SILENCE).all()


def test_another_recordings_transcript_is_suspect(parts, tone_aligner, tmp_path):
    speech = replace(joined(parts[:16]), text=joined(parts[16:]).text)
    (alignment,) = Shard(tmp_path, [speech]).align(tone_aligner)
    check_segments(alignment, speech)
    assert alignment.suspect


@pytest.fixture(scope="module")
def partly_wrong(parts, tone_aligner, tmp_path_factory):
    """A recording whose last sentence is another's, and its alignment."""
    pause = Speech("", np.zeros(3 * RATE), np.empty((0, 2)))
    speech = joined([*parts[:20], pause, replace(parts[20], text=parts[21].text)])
    shard = Shard(tmp_path_factory.mktemp("partly-wrong"), [speech])
    return shard, *shard.align(tone_aligner)


def test_a_network_learns_from_no_suspect_segment(partly_wrong, tone_aligner, monkeypatch):
    shard, alignment = partly_wrong
    assert not alignment.suspect and any(segment.suspect for segment in alignment.segments)
    taught = []
    monkeypatch.setattr(train, "fit", lambda network, frames, chosen, seed: taught.extend(chosen))
    network = shard.folder / "network"
    train.train_network(shard.sample("sample"), True, 0, tone_aligner, None, network, "cpu")
    trusted = [segment for segment in alignment.segments if not segment.suspect]
    assert taught == [
        t for s in trusted for t in range(round(100 * s.start_s), round(100 * s.end_s))
    ]


def test_a_later_round_keeps_cuts_and_scores_and_asks_for_short_stretches(
    partly_wrong, tone_aligner, tmp_path
):
    shard, before = partly_wrong
    asked, pdfs = [], AlignerModel.load(tone_aligner).num_pdfs

    def deaf(features, start, end):
        asked.append(end - start)
        return np.zeros((end - start, pdfs), np.float32)

    folders = tone_aligner, shard.features, tmp_path / "round1"
    align_shard(shard.listed(), True, *folders, previous=shard.folder / "round0", scorer=deaf)
    (after,) = read_alignments(tmp_path / "round1")
    assert after.segments == before.segments and max(asked) <= 3000
    assert [word.score for word in after.words] == [word.score for word in before.words]
    assert (spans(after) != spans(before)).any()

"""Both Viterbi searches against every possible path."""

from itertools import combinations, groupby, pairwise, product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from corpusmill.speech.align.pretrained import search
from corpusmill.speech.align.pretrained.lattices import CtcLattice, TransducerLattice
from corpusmill.speech.align.pretrained.search import best_path

SEEDS = st.integers(0, 2**32 - 1)


def ctc_lattice(log_probs, tokens, **options):
    """Column 0 is blank."""
    columns = np.zeros(2 * len(tokens) + 1, np.int64)
    columns[1::2] = tokens
    return CtcLattice(log_probs, columns, **options), columns


def collapsed(labels):
    return [label for label, _ in groupby(labels) if label]


def transducer_lattice(stay, emit, **options):
    frames, states = stay.shape
    return TransducerLattice(frames, states - 1, lambda t, u: (stay[t, u], emit[t, u]), **options)


@given(st.lists(st.integers(1, 2), max_size=4), st.integers(0, 7), SEEDS)
def test_ctc_finds_the_best_labelling(tokens, frames, seed):
    log_probs = np.random.default_rng(seed).normal(size=(frames, 3)).astype(np.float32)
    allowed = [p for p in product(range(3), repeat=frames) if collapsed(p) == tokens]
    lattice, columns = ctc_lattice(log_probs, tokens)

    assert (lattice.frames_needed[0] <= frames) == bool(allowed)
    if allowed:
        best = max(allowed, key=lambda labels: log_probs[range(frames), labels].sum())
        assert tuple(columns[best_path(lattice)]) == best


@given(st.integers(0, 5), st.integers(0, 10), SEEDS)
def test_transducer_finds_the_best_frames(tokens, frames, seed):
    assume(tokens <= frames)
    stay, emit = np.random.default_rng(seed).normal(size=(2, frames, tokens + 1))

    def score(chosen):
        emitted = [sum(c < frame for c in chosen) for frame in range(frames)]
        return sum((emit if t in chosen else stay)[t, u] for t, u in enumerate(emitted))

    path = best_path(transducer_lattice(stay, emit))

    best = max(combinations(range(frames), tokens), key=score)
    assert tuple(np.flatnonzero(np.diff(path, prepend=0))) == best


@given(st.lists(st.integers(1, 2), max_size=30), st.integers(1, 9), SEEDS)
def test_blocks_and_recomputed_moves_change_nothing(tokens, block, seed):
    log_probs = np.random.default_rng(seed).normal(size=(70, 3)).astype(np.float32)
    lattice, _ = ctc_lattice(log_probs, tokens)
    at_once = best_path(lattice)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "_BLOCK_FRAMES", block)
        patch.setattr(search, "_MAX_KEPT_MOVES", 100)
        assert best_path(lattice).tolist() == at_once.tolist()


@given(st.lists(st.integers(1, 2), max_size=40), st.integers(0, 20), st.integers(4, 20), SEEDS)
def test_a_narrow_band_always_finishes_the_transcript(tokens, spare, band, seed):
    rng = np.random.default_rng(seed)
    frames = len(tokens) + sum(a == b for a, b in pairwise(tokens)) + spare
    log_probs = rng.normal(size=(frames, 3)) + rng.normal(size=3) * 5
    lattice, columns = ctc_lattice(log_probs, tokens, band=band)
    assert collapsed(columns[best_path(lattice)]) == tokens

    stay, emit = rng.normal(size=(2, frames, len(tokens) + 1)) + rng.normal(size=(2, 1, 1)) * 5
    moves = np.diff(best_path(transducer_lattice(stay, emit, band=band)), prepend=0)
    assert set(moves) <= {0, 1}
    assert moves.sum() == len(tokens)


def test_the_band_follows_a_long_recording_through_a_long_pause():
    rng = np.random.default_rng(0)
    tokens = rng.integers(1, 20, 3000)
    spikes = np.cumsum(rng.integers(2, 6, len(tokens))) + 4000 * (np.arange(len(tokens)) > 1500)
    log_probs = np.full((spikes[-1] + 5, 20), -9, np.float32)
    log_probs[:, 0] = 0
    log_probs[spikes, 0], log_probs[spikes, tokens] = -9, 0
    lattice, _ = ctc_lattice(log_probs, tokens, band=200)

    assert np.flatnonzero(best_path(lattice) % 2).tolist() == spikes.tolist()

from itertools import pairwise, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.speech.align.hmm.acoustics.inventory import Inventory
from corpusmill.speech.align.hmm.decoding.graph import build_graph, min_frames
from corpusmill.speech.align.hmm.decoding.search import (
    Arcs,
    Band,
    best_path,
    posteriors,
    total_probability,
)
from corpusmill.speech.align.hmm.features.normalization import CEPSTRAL_FEATURES
from corpusmill.speech.align.hmm.spelling.speller import Speller
from corpusmill.speech.align.hmm.spelling.writing import Style
from corpusmill.speech.align.hmm.timings.confidence import ConfidenceModel
from corpusmill.speech.align.hmm.training.em import untrained


@st.composite
def problems(draw):
    """Any graph, with any band, and the probability of every path through it."""
    states, frames = draw(st.integers(1, 4)), draw(st.integers(1, 5))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    matrix, initial, final = (
        random.uniform(0.1, 1, shape) * (random.random(shape) < 0.7)
        for shape in ((states, states), states, states)
    )
    targets, sources = (index.copy() for index in np.nonzero(matrix))
    first = np.searchsorted(targets, np.arange(states + 1))
    arcs = Arcs(first, sources, matrix[targets, sources], initial, final)
    low = random.integers(0, states, frames)
    narrow = Band(low, random.integers(low + 1, states + 1))
    band = narrow if draw(st.booleans()) else Band.full(frames, states)
    columns = random.integers(0, 3, states)
    likelihoods = random.uniform(0.05, 1, (frames, 3)).astype(np.float32)
    paths = {}
    for path in product(*map(range, *band)):
        emitted = likelihoods[range(frames), columns[[*path]]].prod(dtype=float)
        moved = matrix[path[1:], path[:-1]].prod()
        if probability := initial[path[0]] * moved * emitted * final[path[-1]]:
            paths[path] = probability
    return arcs, columns, likelihoods, band, paths


@given(problems())
def test_viterbi_matches_brute_force(problem):
    arcs, columns, likelihoods, band, paths = problem
    path = best_path(arcs, columns, np.log(likelihoods), band)
    assert (path is None) == (not paths)
    if paths:
        assert np.isclose(paths[tuple(path)], max(paths.values()), rtol=1e-5, atol=0)


@given(problems())
def test_forward_backward_matches_brute_force(problem):
    arcs, columns, likelihoods, band, paths = problem
    found = posteriors(arcs, columns, likelihoods, band)
    assert (found is None) == (not paths)
    if not paths:
        return
    by_state = np.zeros((len(likelihoods), len(columns)))
    moves = np.zeros((len(columns), len(columns)))
    for path, probability in paths.items():
        by_state[range(len(path)), path] += probability / sum(paths.values())
        for source, target in pairwise(path):
            moves[target, source] += probability / sum(paths.values())
    targets = np.repeat(range(len(columns)), np.diff(arcs.first))
    assert np.allclose(found.occupancy, by_state @ np.eye(3)[columns], atol=1e-4)
    assert np.allclose(found.arc_counts, moves[targets, arcs.sources], atol=1e-4)
    if band.area == len(likelihoods) * len(columns):
        total = total_probability(arcs, columns, likelihoods)
        assert np.isclose(total, np.log(sum(paths.values())))
    assert (found.medians == (by_state.cumsum(axis=1) < 0.5).sum(axis=1)).all()


@given(st.lists(st.text("ab-7", min_size=1, max_size=3), min_size=1, max_size=4))
def test_min_frames_is_the_shortest_path_and_it_visits_every_letter(written):
    words, inventory = [Speller().spell(word, Style()) for word in written], Inventory.of("ab")
    graph = build_graph(words, inventory)
    arcs = graph.arcs(np.full((inventory.num_pdfs, 3), 1 / 3))

    def search(frames):
        scores = np.zeros((frames, inventory.num_pdfs))
        return best_path(arcs, graph.pdfs, scores, Band.full(frames, len(graph.pdfs)))

    shortest = min_frames(words)
    assert shortest >= 3 * sum(word != "-" * len(word) for word in written)
    assert shortest == 1 or search(shortest - 1) is None
    assert set(graph.units[search(shortest)]) - {-1} == set(range(len(graph.contexts)))
    lengths = np.diff(graph.spans(search(shortest)))[:, 0]
    assert (lengths > 0).tolist() == [bool(word.strip("-")) for word in written]


def test_the_judges_loop_matches_a_dense_matrix():
    model = ConfidenceModel(untrained(Inventory.of("abc"), CEPSTRAL_FEATURES, 0))
    scores = np.random.default_rng(0).normal(size=(20, 11)).astype(np.float32)
    entries, (stay, step, skip, leave) = model._loop
    moves = np.diag(stay) + np.diag(step[:-1], -1) + np.diag(skip[:-2], -2)
    mass = entries
    for number, frame in enumerate(np.exp(scores)):
        mass = frame * ((moves + np.outer(entries, leave) * bool(number)) @ mass)
    assert np.isclose(model._loop_scores(scores).sum(), np.log(mass.sum()), atol=1e-4)

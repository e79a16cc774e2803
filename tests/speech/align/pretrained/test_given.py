"""The `given` method, on cuts as icefall's compute_ali.py writes them."""

import json
import sys

import numpy as np
import pytest
import sentencepiece
import torch

from corpusmill.errors import UserError
from corpusmill.records import Clip, GivenAlignment
from corpusmill.seeds import word_start_frames
from corpusmill.speech.align.pretrained.method import Task
from tests.speech.align.pretrained.helpers import seed
from tests.support import Project, run


@pytest.fixture(scope="module")
def bpe(shared):
    return shared / "data" / "icefall-bpe500" / "bpe.model"


@pytest.fixture(scope="module")
def sp(bpe):
    return sentencepiece.SentencePieceProcessor(model_file=str(bpe))


def framewise(ids, frames=50, first=2, step=3):
    alignment = np.zeros(frames, np.int32)
    alignment[first : first + step * len(ids) : step] = ids
    return alignment


def marked_frames(alignment, sp):
    """What icefall's `get_word_starting_frames` returns."""
    return [t for t, token in enumerate(alignment.tolist()) if sp.id_to_piece(token)[0] == "▁"]


def stored(folder, name, alignment):
    from lhotse import NumpyFilesWriter

    with NumpyFilesWriter(folder) as writer:
        array = writer.store_array(name, alignment, frame_shift=0.04, temporal_dim=0)
    return array.to_dict()


def given_task(name, text, array, offset_s=0.0, duration_s=2.05):
    clip = Clip(name, "never read", "", duration_s, offset_s)
    return Task(clip, text, array and GivenAlignment(array, offset_s))


def test_ordinary_text_gives_icefalls_frames(shared, bpe, sp):
    files = (shared / "data" / "librispeech-test-other").rglob("*.trans.txt")
    texts = [line.partition(" ")[2] for file in files for line in file.read_text().splitlines()]
    assert len(texts) >= 100
    for text in texts:
        alignment = framewise(sp.encode(text), frames=900)
        expected = marked_frames(alignment, sp)
        assert word_start_frames(alignment, sp) == expected
        assert word_start_frames(alignment, sp, text) == expected
    assert word_start_frames(torch.from_numpy(alignment), bpe, text.lower()) == expected


@pytest.mark.parametrize(
    ("text", "aligned", "marks"),
    [
        ("THE ZOO", None, [0, 1]),
        ("THE 2014 CAT", None, [0, 1, 2]),
        ("the cat", None, [0, 1]),
        ("THE \u200b CAT", None, [0, 1]),
        ("THE \u0001 CAT", None, [0, 1]),
        ("THE \ufffd CAT", None, [0, None, 1]),
        ("TH\u200bE CAT", None, [0, 2]),
        ("TH\u200cE CAT", None, [0, 2]),
        ("TH▁E CAT", None, [0, 2]),
        ("DON´T SAT", None, [0, 2]),
        ("THE <blk> CAT", None, [0, 1, 2]),
        ("The well-known cat — sat.", "THE WELL KNOWN CAT SAT", [0, 1, 3, None, 4]),
        ("THE 2 , CATS", "THE TWO CATS", [0, 1, None, 2]),
        ("", None, []),
    ],
)
def test_words_that_sentencepiece_drops_or_splits(sp, text, aligned, marks):
    """`marks` says which of the word marks in the tokens is each written word's."""
    alignment = framewise(sp.encode(aligned or text))
    frames = marked_frames(alignment, sp)

    expected = [None if mark is None else frames[mark] for mark in marks]
    assert word_start_frames(alignment, sp, text) == expected


def test_an_alignment_of_other_text_is_refused(sp):
    with pytest.raises(UserError, match="has 3 words, but its token alignment has 2: 'THE CAT'"):
        word_start_frames(framewise(sp.encode("THE CAT")), sp, "A DOG SAT")


def test_the_function_needs_no_torch():
    code = "import sys, corpusmill.seeds; print({'torch', 'numba', 'lhotse'} & set(sys.modules))"
    assert run(sys.executable, "-c", code).stdout == "set()\n"


def test_each_bad_cut_is_rejected_alone(tmp_path, bpe, sp):
    good = stored(tmp_path, "good", framewise(sp.encode("THE 7 OF")))
    lost = good | {"array": good["array"] | {"storage_key": "absent.npy"}}
    tasks = [
        given_task("good", "THE \ufffd 7 OF", good),
        given_task("none", "THE", None),
        given_task("lost", "THE", lost),
        given_task("matrix", "THE", stored(tmp_path, "matrix", np.ones((50, 3)))),
        given_task("other_text", "THE", good),
        given_task("other_model", "THE", stored(tmp_path, "large", framewise([777]))),
        given_task("other_audio", "THE 7 OF", good, duration_s=0.2),
    ]

    seeds, rejections, symbols = seed("given", bpe, tasks, tmp_path / "seeds")

    assert [(w.start_s, w.guessed) for w in seeds["good"].words] == [
        (0.08, False),
        (0.19, True),
        (0.2, True),
        (0.44, False),
    ]
    assert [symbols[i] for i in seeds["good"].tokens.ids] == ["▁THE", "▁", "<unk>", "▁OF"]
    assert {name: rejection.reason for name, rejection in rejections.items()} == {
        "none": "missing_alignment",
        "lost": "corrupt_alignment",
        "matrix": "corrupt_alignment",
        "other_text": "alignment_mismatch",
        "other_model": "alignment_mismatch",
        "other_audio": "alignment_mismatch",
    }


def test_a_cut_with_two_utterances(tmp_path, bpe, sp):
    alignment = framewise(sp.encode("THE OF")) + framewise(sp.encode("AND TO IN"), first=30)
    array = stored(tmp_path, "cut", alignment)
    first = given_task("first", "THE OF", array, 0, 1)
    second = given_task("second", "AND TO IN", array, 1, 1)

    seeds, _, _ = seed("given", bpe, [first, second], tmp_path / "seeds")

    assert [word.start_s for word in seeds["first"].words] == [0.08, 0.2]
    assert [word.start_s for word in seeds["second"].words] == [0.2, 0.32, 0.44]
    assert (seeds["second"].tokens.frames, seeds["second"].tokens.length) == ([5, 8, 11], 25)


def test_a_build_keeps_the_starts_and_the_tokens(tmp_path, shared, bpe, sp):
    from lhotse import CutSet, NumpyHdf5Writer, Recording, SupervisionSegment

    cuts, expected = [], {}
    with NumpyHdf5Writer(tmp_path / "token_ali.h5") as writer:
        for path in sorted((shared / "data" / "timit-sample").glob("corpus/*/*.flac"))[:6]:
            cut, text = Recording.from_file(path).to_cut(), path.with_suffix(".txt").read_text()
            cut.supervisions = [SupervisionSegment(cut.id, cut.id, 0, cut.duration, text=text)]
            frames = ((round(cut.duration * 100) - 1) // 2 - 1) // 2
            expected[cut.id] = framewise(sp.encode(text.upper()), frames, step=2)
            cut.token_alignment = writer.store_array(cut.id, expected[cut.id], 0.04, 0)
            cuts.append(cut)
    CutSet.from_cuts(cuts).to_file(tmp_path / "cuts.jsonl.gz")
    speech = {
        "corpora": {"c": {"path": "cuts.jsonl.gz", "format": "lhotse"}},
        "align": {"method": "given", "model": str(bpe), "drop_suspect": False},
    }
    project = Project(tmp_path, {"speech": speech})

    project.build("words")

    lines = (project.results / "speech/c/words.jsonl").read_text().splitlines()
    starts = {line["id"]: [w["start"] for w in line["words"]] for line in map(json.loads, lines)}
    assert starts == {
        name: [round(0.04 * frame, 2) for frame in marked_frames(alignment, sp)]
        for name, alignment in expected.items()
    }
    for cut in CutSet.from_file(project.results / "speech/c/cuts.jsonl.gz"):
        assert cut.token_alignment.frame_shift == 0.04
        assert cut.load_token_alignment().tolist() == expected[cut.id].tolist()

import pickle
import resource

import kaldiio
import numpy as np
import psutil
import pytest
import torch
from torch.utils.data import DataLoader

from corpusmill.egs.dataset import EgsDataset
from corpusmill.errors import UserError
from corpusmill.formats.kaldi import commands
from corpusmill.splice import splice
from corpusmill.splice.dataset import SplicedFrames
from tests.formats.kaldi.tables import (
    EVERY_FORM,
    FM,
    example,
    hard,
    random_features,
    save,
    save_alignments,
    save_posteriors,
)

LENGTHS = {"a-1": 19, "a-2": 1, "b-1": 30, "b-2": 12, "b-3": 9}
FEATURES = random_features(LENGTHS, 4)
LABELS = {key: np.arange(length) * 3000 for key, length in LENGTHS.items()}
ALL_LABELS = np.concatenate(list(LABELS.values())).tolist()


def spliced(features, left=3, right=2):
    return np.concatenate([splice(np.float32(frames), left, right) for frames in features])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "feats.ark", FEATURES)
    save_alignments(tmp_path / "ali.ark", LABELS)
    return tmp_path


def cut(folder, speaker_dim=0):
    frames = {key: [[(label, 1)] for label in labels] for key, labels in LABELS.items()}
    post = save_posteriors(folder / "post", frames)
    shape = {"left_context": 3, "right_context": 2, "num_frames": 8, "const_feat_dim": speaker_dim}
    commands.get_egs(
        "scp:feats.scp", post, "ark,scp:egs.ark,egs.scp", **shape, htk_in=False, num_threads=1
    )


def open_frames(**options):
    return SplicedFrames.from_scp("feats.scp", "ali.scp", 3, 2, **options)


def test_frames_are_those_of_splicing_each_utterance(folder):
    data, expected = open_frames(), spliced(FEATURES.values())
    order = np.random.default_rng(0).permutation(len(data))
    features, labels = data[order]
    np.testing.assert_array_equal(features.numpy(), expected[order], strict=True)
    assert (labels.dtype, labels.tolist()) == (torch.int64, [ALL_LABELS[i] for i in order])
    assert data.labels.dtype == np.uint32
    assert [item.tolist() for item in data[-1]] == [expected[-1].tolist(), 24000]
    assert open_frames(utterances=["a-1"]).labels.dtype == np.uint16
    with pytest.raises(IndexError):
        data[len(data)]


def test_every_binary_form_of_features_in_one_dataset(folder):
    (folder / "feats.scp").unlink()
    for (key, frames), method in zip(FEATURES.items(), [2, None, 2, 3, 5], strict=True):
        stored = {key: frames if method else frames.astype(np.float64)}
        kaldiio.save_ark(f"{method}.ark", stored, "feats.scp", True, compression_method=method)
    expected = spliced(kaldiio.load_scp("feats.scp").values())
    np.testing.assert_allclose(open_frames()[:][0], expected, atol=1e-5)


def test_a_range_of_rows_is_an_utterance_of_its_own(folder):
    (folder / "feats.scp").write_text("b-3 feats.ark:4[5:13]\n")
    expected = spliced([FEATURES["a-1"][5:14]])
    np.testing.assert_array_equal(open_frames(utterances=["b-3"])[:][0], expected)


def test_more_archives_than_open_files(folder):
    for number in range(300):
        kaldiio.save_ark(f"{number}", {f"u{number}": np.float32([[number]])}, "many.scp", True)
    save_alignments(folder / "ali.ark", {f"u{number}": [0] for number in range(300)})
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    in_use = psutil.Process().num_fds()  # Earlier tests leave some open.
    resource.setrlimit(resource.RLIMIT_NOFILE, (in_use + 200, limits[1]))
    try:
        features, _ = SplicedFrames.from_scp("many.scp", "ali.scp", 0, 0)[:]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert features.ravel().tolist() == list(range(300))


def test_examples_give_the_same_frames_up_to_compression(folder):
    cut(folder)
    for table in ("egs.scp", folder / "egs.ark", "ark:egs.ark"):
        features, labels = EgsDataset(table)[:]
        np.testing.assert_allclose(features, spliced(FEATURES.values()), atol=0.06)
        assert labels.tolist() == ALL_LABELS
    assert len(EgsDataset("egs.scp", "egs.ark")) == 2 * len(ALL_LABELS)


def test_a_speaker_vector_follows_the_window(folder):
    cut(folder, speaker_dim=1)
    features, _ = EgsDataset("egs.scp")[19]
    *frame, speaker = FEATURES["a-2"][0]
    np.testing.assert_allclose(features, [*frame * 6, speaker], atol=1e-3)


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
@pytest.mark.parametrize("open_dataset", [open_frames, lambda: EgsDataset("egs.scp")])
def test_workers_give_each_frame_once(folder, open_dataset):
    cut(folder)
    data = open_dataset()
    features, labels = data[:]
    copy = pickle.loads(pickle.dumps(data))  # As for workers that are spawned.
    batches = list(DataLoader(copy, batch_size=16, num_workers=2))
    assert torch.equal(torch.cat([batch[0] for batch in batches]), features)
    assert torch.equal(torch.cat([batch[1] for batch in batches]), labels)


def test_frames_that_do_not_fit_are_refused(folder):
    with pytest.raises(UserError, match=r"feats\.scp has no entry for 'c'"):
        open_frames(utterances=["c"])
    data = open_frames()
    (folder / "feats.ark").write_bytes((folder / "feats.ark").read_bytes()[:-1])
    with pytest.raises(UserError, match="changed after the dataset was opened"):
        data[0]
    with pytest.raises(UserError, match=r"Cannot read 'b-3'.*shorter"):
        open_frames()
    save_alignments(folder / "ali.ark", {"a-1": [0] * 18})
    with pytest.raises(UserError, match=r"'a-1' has 19 frames in .* and 18 labels"):
        open_frames()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (EVERY_FORM, "soft labels"),
        (b"", "no examples"),
        (example("u-0", hard(1)) + example("u-1", hard(1, 1)), "Cut them all alike"),
        (example("u-0", hard(1)) + example("u-1", hard(1), FM), "not in today's binary form"),
    ],
    ids=["soft", "empty", "unlike", "plain"],
)
def test_examples_that_do_not_fit_are_refused(folder, content, message):
    (folder / "egs").write_bytes(content)
    with pytest.raises(UserError, match=message):
        EgsDataset("egs")

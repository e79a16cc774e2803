import ctypes
import shutil
import struct
import subprocess

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.errors import UserError
from corpusmill.splice import boundary_flags, class_id_type, context_for, read_htk, splice

FRAMES = np.arange(12, dtype=np.float32).reshape(6, 2)


def by_walking(frames, t, left, right, stride):
    """Step outwards from frame `t` of one utterance, standing still at its ends."""
    before, after = [t], [t]
    for _ in range(left):
        before.append(before[-1] - stride if before[-1] >= stride else before[-1])
    for _ in range(right):
        after.append(after[-1] + stride if after[-1] + stride < len(frames) else after[-1])
    return frames[before[:0:-1] + after].ravel()


@given(
    st.lists(st.integers(0, 9), min_size=1, max_size=5).filter(any),
    st.integers(0, 6),
    st.integers(0, 6),
    st.integers(1, 3),
    st.data(),
)
def test_windows_stay_inside_their_utterances(lengths, left, right, stride, data):
    frames = np.arange(2 * sum(lengths)).reshape(-1, 2)
    utterances = np.split(frames, np.cumsum(lengths)[:-1])
    expected = np.array(
        [by_walking(u, t, left, right, stride) for u in utterances for t in range(len(u))]
    )
    index = st.integers(-len(frames), len(frames) - 1)
    at = data.draw(st.one_of(st.just(slice(None)), st.slices(len(frames)), index, st.lists(index)))
    options = {"boundaries": boundary_flags(lengths), "at": at, "stride": stride}
    np.testing.assert_array_equal(splice(frames, left, right, **options), expected[at], strict=True)


@pytest.fixture(scope="module")
def cntk(shared, tmp_path_factory):
    """CNTK's own `augmentneighbors`, on frames of one value each."""
    if not shutil.which("g++"):
        pytest.skip("no g++")
    folder = tmp_path_factory.mktemp("cntk")
    (folder / "Basics.h").write_text(
        "#include <cassert>\n#include <string>\n#define RuntimeError(...) throw 1\n"
        "#define foreach_index(i, v) for (size_t i = 0; i < v.size(); i++)\n"
    )
    (folder / "main.cc").write_text("""
        #include "cntk_augment_neighbors.h"
        extern "C" void window(int count, char* flags, int t, int left, int right, float* out) {
            std::vector<std::vector<float>> frames;
            for (int i = 0; i < count; i++) frames.push_back({float(i)});
            std::vector<float> v(left + 1 + right);
            msra::dbn::augmentneighbors(frames, {flags, flags + count}, t, left, right, v);
            std::copy(v.begin(), v.end(), out);
        }""")
    options = ["-shared", "-fPIC", "-w", "-fsigned-char", "-I.", f"-I{shared / 'reference'}"]
    subprocess.run(["g++", *options, "main.cc", "-o", "cntk.so"], cwd=folder, check=True)
    return ctypes.CDLL(folder / "cntk.so")


@given(st.lists(st.integers(2, 9), min_size=1, max_size=4), st.integers(0, 9), st.integers(0, 9))
def test_windows_are_those_of_cntk(cntk, lengths, left, right):
    flags, expected = boundary_flags(lengths), (ctypes.c_float * (left + 1 + right))()
    spliced = splice(np.arange(len(flags))[:, None], left, right, boundaries=flags)
    for t, window in enumerate(spliced):
        cntk.window(len(flags), flags.tobytes(), t, left, right, expected)
        assert window.tolist() == list(expected)


def test_a_model_dimension_gives_equal_contexts():
    assert context_for(40, 440) == 5
    assert splice(FRAMES, model_dim=6, at=0).tolist() == [0, 1, 0, 1, 2, 3]


def test_an_utterance_of_one_frame_may_carry_either_flag():
    for flag in (-1, 1):
        assert splice(FRAMES, 1, 1, boundaries=[-1, 1, flag, -1, 0, 1], at=2).tolist() == [4, 5] * 3


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_callers_buffer_is_filled_in_place(order):
    batch = np.zeros((4, 4), np.float32, order)
    assert splice(FRAMES, 0, 1, at=slice(4, 6), out=batch[1:3]).base is batch
    splice(FRAMES, 1, 0, at=1, out=batch[:, 0][::-1] if order == "F" else batch[0])
    filled = batch[::-1, 0] if order == "F" else batch[0]
    assert filled.tolist() == [0, 1, 2, 3]
    assert batch[1:, 1:].tolist() == [[9, 10, 11], [11, 10, 11], [0, 0, 0]]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_tensors_stay_on_their_device_and_carry_gradients(device):
    frames = torch.tensor(FRAMES, device=device, requires_grad=True)
    flags = torch.tensor(boundary_flags([2, 4]), device=device)
    spliced = splice(frames, 2, 1, boundaries=flags)
    expected = splice(FRAMES, 2, 1, boundaries=boundary_flags([2, 4]))
    assert (spliced.device, spliced.tolist()) == (frames.device, expected.tolist())
    spliced.sum().backward()
    assert frames.grad[:, 0].tolist() == [5, 3, 6, 4, 3, 3]
    out = torch.empty(2, 8, device=device)
    splice(frames.detach(), 2, 1, boundaries=flags, at=torch.tensor([5, 0], device=device), out=out)
    assert out.tolist() == expected[[5, 0]].tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model_dim": 7}, "not a multiple of the feature dimension 2"),
        ({"model_dim": 8}, "4 frames, which is not symmetrical. Use 6 or 10"),
        ({"model_dim": 6, "left": 1}, "either model_dim or"),
        ({"left": -1}, "cannot be negative"),
        ({"stride": 0}, "stride below 1"),
        ({"boundaries": [-1, 1]}, "2 boundary flags for 6 frames"),
        ({"boundaries": [0, 0, 2, 0, 0, 0]}, "must be -1"),
        ({"out": np.empty((6, 3), np.float32)}, r"must be float32 of shape \(6, 2\)"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(UserError, match=message):
        splice(FRAMES, **options)


def test_a_frame_out_of_range_is_not_clipped():
    with pytest.raises(IndexError, match="6 is out of range"):
        splice(FRAMES, 1, 1, at=[0, 6])


def test_class_ids_take_the_narrowest_type():
    sizes = [class_id_type(classes).itemsize for classes in (1, 256, 257, 65536, 65537)]
    assert sizes == [1, 1, 2, 2, 4]


def test_compressed_htk_with_a_checksum(tmp_path):
    header = struct.pack(">iiHH", 6, 10**5, 4, 0o12006)
    scale_and_bias, codes = struct.pack(">4f", 2, 4, 1, -8), struct.pack(">5h", 3, 0, -5, 16, 77)
    (tmp_path / "u.mfc").write_bytes(header + scale_and_bias + codes)
    assert read_htk(tmp_path / "u.mfc").tolist() == [[2, -2], [-2, 2]]


def test_little_endian_htk_is_refused(tmp_path):
    (tmp_path / "u.mfc").write_bytes(struct.pack("<iiHH2f", 1, 10**5, 8, 6, 1, 2))
    with pytest.raises(UserError, match=r"u\.mfc: .*big-endian"):
        read_htk(tmp_path / "u.mfc")

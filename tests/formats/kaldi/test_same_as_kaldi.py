"""Our output against that of Kaldi's own programs, byte for byte."""

import re
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.formats.kaldi import commands
from corpusmill.formats.kaldi.egs.examples import unpack_inputs
from corpusmill.speech.splice.command import splice_feats
from tests.formats.kaldi.tables import (
    EVERY_FORM,
    corpusmill,
    kaldi_output,
    random_features,
    read_examples,
    save,
    save_alignments,
    save_posteriors,
)

KEYS = st.from_regex(r"[a-cé][a-c0-9_%-]{0,6}", fullmatch=True)
LENGTHS = st.dictionaries(KEYS, st.integers(1, 40), min_size=1, max_size=4)
CONTEXTS = st.integers(0, 9)
SEEDS = st.integers(0, 2**16)
VALUES = {
    "normal": lambda values: values,
    "few distinct": lambda values: np.round(values / 4),
    "signed zeros": lambda values: np.where(values > 3, values, np.copysign(0, values - 1)),
    "constant": lambda values: np.full_like(values, -7.25),
    "anchors coincide": lambda values: 4096 + np.round(values / 8) / 2048,
    "wide": lambda values: values**15,
}


def get_egs(*tables, left, right, frames, speaker=0, threads=1):
    options = {"left_context": left, "right_context": right, "num_frames": frames}
    extra = {"const_feat_dim": speaker, "htk_in": False, "num_threads": threads}
    assert commands.get_egs(*tables, **options, **extra) == 0


def kaldi_egs(kaldi, *tables, left, right, frames, speaker=0):
    options = [f"--left-context={left}", f"--right-context={right}", f"--num-frames={frames}"]
    return kaldi_output(kaldi, "nnet-get-egs", *options, f"--const-feat-dim={speaker}", *tables)


def posteriors(lengths, seed, soft_share):
    random = np.random.default_rng(seed)

    def frame():
        if random.random() >= soft_share:
            return [(random.integers(70_000), 1)]
        weights = random.choice([0, 0.25, 0.3, 1], random.integers(7))
        return [(random.integers(9), weight) for weight in weights]

    return {key: [frame() for _ in range(length)] for key, length in lengths.items()}


@settings(max_examples=70)
@given(
    LENGTHS,
    st.fixed_dictionaries({"left": CONTEXTS, "right": CONTEXTS, "frames": st.integers(1, 30)}),
    st.sampled_from(list(VALUES)),
    st.sampled_from([0, 0.1, 1]),
    st.sampled_from(["ark", "ark,t"]),
    SEEDS,
)
def test_get_egs_and_relabel_egs(kaldi, tmp_path, lengths, shape, values, soft_share, mode, seed):
    features = random_features(lengths, 1 + seed % 5, seed)
    feats = save(
        tmp_path / "f.ark", {k: VALUES[values](v).astype("f4") for k, v in features.items()}
    )
    post = save_posteriors(tmp_path / "post", posteriors(lengths, seed, soft_share))
    if seed % 2:
        kaldi_output(kaldi, "copy-post", post, post := f"ark:{tmp_path / 'post.ark'}")
    egs, relabelled = tmp_path / "egs", tmp_path / "relabelled"
    get_egs(feats, post, f"{mode}:{egs}", **shape)
    assert egs.read_bytes() == kaldi_egs(kaldi, feats, post, f"{mode}:-", **shape)

    random = np.random.default_rng(seed)
    aligned = {key: random.integers(9, size=length) for key, length in lengths.items()}
    ali = save_alignments(tmp_path / "ali.ark", dict(list(aligned.items())[seed % 3 == 0 :]))
    status = commands.relabel_egs(ali, f"ark:{egs}", f"ark:{relabelled}")
    expected = kaldi_output(kaldi, "nnet-relabel-egs", ali, f"ark:{egs}", "ark:-", status=status)
    assert relabelled.read_bytes() == expected


@pytest.mark.parametrize("frames", [1, 8, 22])
def test_archives_of_many_blocks(kaldi, tmp_path, frames):
    lengths = {f"spk-{n}": 1 + 37 * n % 400 for n in range(60)} | {"long": 6000}
    feats = save(tmp_path / "f.ark", random_features(lengths, 40))
    post = save_posteriors(tmp_path / "post", posteriors(lengths, 0, 0))
    shape = {"left": 6, "right": 4, "frames": frames}
    egs, new, index = tmp_path / "egs", tmp_path / "new", tmp_path / "new.scp"
    get_egs(feats, post, f"ark:{egs}", threads=2, **shape)
    assert egs.read_bytes() == kaldi_egs(kaldi, feats, post, "ark:-", **shape)

    ali = save_alignments(tmp_path / "ali.ark", {key: range(n) for key, n in lengths.items()})
    arguments = ali, f"ark:{egs}", f"ark,scp:{new},{index}"
    commands.relabel_egs(*arguments)
    ours = new.read_bytes(), index.read_bytes()
    kaldi_output(kaldi, "nnet-relabel-egs", *arguments)
    assert ours == (new.read_bytes(), index.read_bytes())
    commands.relabel_egs(ali, f"scp:{index}", f"ark:{egs}")
    assert egs.read_bytes() == ours[0]


@settings(max_examples=10)
@given(LENGTHS, CONTEXTS, st.integers(1, 9), st.integers(1, 3))
def test_speaker_vectors(kaldi, tmp_path, lengths, context, frames, speaker):
    feats = save(tmp_path / "f.ark", random_features(lengths, 4))
    post = save_posteriors(tmp_path / "post", posteriors(lengths, 0, 0))
    shape = {"left": context, "right": 2, "frames": frames, "speaker": speaker}
    get_egs(feats, post, f"ark:{tmp_path / 'ours'}", **shape)
    kaldi_egs(kaldi, feats, post, f"ark:{tmp_path / 'theirs'}", **shape)
    ours, theirs = read_examples(tmp_path / "ours"), read_examples(tmp_path / "theirs")
    assert list(ours) == list(theirs)
    for pair in zip(ours.values(), theirs.values(), strict=True):
        found, expected = (unpack_inputs(np.frombuffer(e.inputs, e.layout.dtype)) for e in pair)
        np.testing.assert_array_equal(found[0], expected[0], strict=True)
        np.testing.assert_allclose(found[1], expected[1], atol=1e-5, strict=True)


@settings(max_examples=30)
@given(LENGTHS, CONTEXTS, CONTEXTS, st.integers(0, 8), st.sampled_from(["ark", "ark,t"]))
def test_splice_feats(kaldi, tmp_path, lengths, left, right, storage, mode):
    features = random_features(lengths, 1 + storage % 4)
    feats = save(tmp_path / "f.ark", {k: v.astype("f8") / 3 for k, v in features.items()})
    if storage:
        compress = ["--compress", f"--compression-method={storage}"] if storage < 8 else []
        stored = tmp_path / "stored"
        kaldi_output(
            kaldi, "copy-feats", *compress, feats, f"{'ark' if compress else 'ark,t'}:{stored}"
        )
        feats = f"ark:{stored}"
    options = {"left_context": left, "right_context": right, "model_dim": 0, "stride": 1}
    splice_feats(feats, f"{mode}:{tmp_path / 'out'}", **options, htk_in=False)
    flags = f"--left-context={left}", f"--right-context={right}"
    expected = kaldi_output(kaldi, "splice-feats", *flags, feats, f"{mode}:-")
    assert (tmp_path / "out").read_bytes() == expected


@pytest.mark.parametrize("mode", ["ark", "ark,t"])
def test_every_form_of_example_and_the_statistics(kaldi, tmp_path, mode):
    (tmp_path / "egs").write_bytes(EVERY_FORM)
    (tmp_path / "ali").write_text("u 1 7 9 4 5 1\nunused 1 2\n")
    arguments = ["ark:ali", "ark:egs", "ark:egs", f"{mode}:1", f"{mode}:2"]
    ours = corpusmill(tmp_path, "relabel-egs", *arguments)
    written = (tmp_path / "2").read_bytes()
    theirs = subprocess.run(
        [kaldi / "nnet-relabel-egs", *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert (ours.returncode, written) == (theirs.returncode, (tmp_path / "2").read_bytes())
    assert re.search("Read 2 alignments.*", theirs.stderr)[0] in ours.stderr
    assert "soft or weighted labels of 4 examples" in ours.stderr
    assert (
        "4 examples keep their old labels, since 1 utterances have no alignment: 'gone'"
        in ours.stderr
    )


def test_ranges_and_commands_in_a_script(kaldi, tmp_path):
    save(tmp_path / "f.ark", random_features({"u": 20}, 6))
    (tmp_path / "parts.scp").write_text(
        "a f.ark:2[3:9]\nb f.ark:2[0:21,1:2]\nc f.ark:2[:,5:5]\nd tail -c +3 f.ark |\n"
    )
    assert corpusmill(tmp_path, "splice-feats", "scp:parts.scp", "ark:out").returncode == 0
    expected = kaldi_output(kaldi, "splice-feats", "scp:parts.scp", "ark:-", cwd=tmp_path)
    assert (tmp_path / "out").read_bytes() == expected


@pytest.mark.parametrize("name", ["feats.ark", "feats_ascii.ark", "feats_compressed.ark"])
def test_archives_from_elsewhere(kaldi, shared, tmp_path, name):
    feats = f"ark:{shared / 'data/kaldi-arks' / name}"
    assert corpusmill(tmp_path, "splice-feats", feats, "ark:out").returncode == 0
    assert (tmp_path / "out").read_bytes() == kaldi_output(kaldi, "splice-feats", feats, "ark:-")


def test_htk_features(kaldi, shared, tmp_path):
    (tmp_path / "htk.scp").write_text(f"u {shared / 'data/htk-features/file.htk'}\n")
    ours = corpusmill(
        tmp_path, "splice-feats", "--htk-in", "--model-dim=351", "scp:htk.scp", "ark:out"
    )
    assert ours.returncode == 0
    copied = kaldi_output(kaldi, "copy-feats", "--htk-in", "scp:htk.scp", "ark:-", cwd=tmp_path)
    expected = kaldi_output(kaldi, "splice-feats", "ark:-", "ark:-", input=copied)
    assert (tmp_path / "out").read_bytes() == expected

"""Kaldi and Lhotse load, from what is exported, the audio that the times were found in."""

import os
import shlex
import subprocess

import numpy as np
import pytest
import soundfile
from lhotse import CutSet, Recording, SupervisionSegment

from corpusmill.formats.audio.decoding import load_clip
from tests.corpora.writing import RATE, scan
from tests.formats.recordings import awkward, chirp, chirps_in, saved
from tests.speech.export.exporting import Said, export, table_of

NAMES = ["late", "gap", "misnamed", "bare", "mp3s", "unfinished", "cut_off", "sphere", "inverted"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The export; and by id, what was said and when each chirp starts."""
    folder = tmp_path_factory.mktemp("sources")
    files = awkward(folder / "audio")
    cases = {name: (Said(name, files[name][0]), files[name][1]) for name in NAMES}
    for name, file in [("piped_flac", saved(folder / "a.flac")), ("piped_m4a", files["late"][0])]:
        cases[name] = Said(name, f"cat {shlex.quote(str(file))}"), [2 * (name == "piped_m4a")]
    slow = np.interp(np.arange(0, 2 * RATE, 0.8), np.arange(2 * RATE), np.pad(chirp(), (RATE, 0)))
    cases["sped"] = Said("sped", saved(folder / "slow.wav", slow), speed=1.25), [1]
    return export(folder, [said for said, _ in cases.values()]), cases


def assert_same(loaded, said, starts_s):
    assert chirps_in(loaded) == pytest.approx(starts_s, abs=0.002), said.id
    np.testing.assert_allclose(loaded, load_clip(said.clip, RATE).samples, atol=0.01)


def test_kaldi_loads_the_same_audio(kaldi, built, tmp_path):
    out, cases = built
    names = table_of(out / "kaldi/wav.scp")
    (tmp_path / "to.scp").write_text("".join(f"{n} {tmp_path}/{n}.wav\n" for n in names))
    subprocess.run([kaldi / "wav-copy", "scp:wav.scp", f"scp:{tmp_path}/to.scp"], cwd=out / "kaldi")
    for name, case in cases.items():
        assert_same(soundfile.read(tmp_path / f"{name}.wav")[0], *case)


def test_lhotse_loads_the_same_audio_with_no_ffmpeg(built, tmp_path, monkeypatch):
    out, cases = built
    (tmp_path / "ffmpeg").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    cuts = {cut.id: cut for cut in CutSet.from_file(out / "cuts.jsonl.gz")}
    for name, case in cases.items():
        (loaded,) = cuts[name].load_audio()
        assert_same(loaded, *case)


def test_cuts_that_lhotse_perturbed_and_windowed_are_read_as_it_reads_them(tmp_path):
    cut = Recording.from_file(saved(tmp_path / "r.wav", np.tile(chirp(), 4))).to_cut()
    spans = {"a": (0, 1.7), "b": (1.9, 1.6)}
    cut.supervisions = [
        SupervisionSegment(n, "r", *span, text="words") for n, span in spans.items()
    ]
    whole = CutSet.from_cuts([cut])
    cuts = (whole + whole.perturb_speed(0.9) + whole.perturb_speed(1.1)).to_eager()
    CutSet.from_cuts(c for c in cuts.cut_into_windows(1.0) if c.supervisions).to_file(
        tmp_path / "cuts.jsonl"
    )

    found = scan(tmp_path / "cuts.jsonl", "lhotse")

    expected = {c.supervisions[0].id: c.load_audio()[0] for c in cuts.trim_to_supervisions()}
    assert (sorted(u.id for u in found.utterances), found.rejections) == (sorted(expected), [])
    assert len(expected) == 6
    for utterance in found.utterances:
        ours, theirs = load_clip(utterance.clip, RATE).samples, expected[utterance.id]
        assert abs(len(ours) - len(theirs)) <= 1
        np.testing.assert_allclose(ours[50:20000], theirs[50:20000], atol=0.02)

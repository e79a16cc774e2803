"""The cuts, as Lhotse itself reads them."""

import numpy as np
import pytest
from lhotse import CutSet, load_manifest, validate, validate_recordings_and_supervisions
from lhotse.dataset import DynamicBucketingSampler, K2SpeechRecognitionDataset
from lhotse.dataset.collation import collate_custom_field

from corpusmill.formats.alignments import Seed, Tokens, Word
from corpusmill.formats.audio.decoding import load_clip
from corpusmill.formats.features import FeatureShard
from corpusmill.formats.rejections import read_rejections
from corpusmill.records import Rejection
from tests.speech.export.exporting import (
    FAR,
    OFF_END,
    Said,
    align,
    cut,
    lines_of,
    merge,
    sweep,
    write_stage,
)

pytestmark = pytest.mark.filterwarnings("ignore:You requested a subset of a recording")


@pytest.fixture(scope="module")
def cuts(exported):
    return {cut.id: cut for cut in CutSet.from_file(exported / "cuts.jsonl.gz")}


def test_cuts_are_valid_down_to_their_data(cuts):
    whole = {"plain", "opus", "deep", "stereo", "left", "right", "piped"}
    assert cuts.keys() == whole | {FAR, OFF_END}
    for each in cuts.values():  # Lhotse compares this list with a tuple, even in its own cuts.
        each.token_alignment.array.shape = tuple(each.token_alignment.shape)
    validate(CutSet.from_cuts(cuts.values()), read_data=True)


def test_recordings_and_supervisions_rebuild_the_cuts(exported, cuts):
    recordings = load_manifest(exported / "recordings.jsonl.gz")
    supervisions = load_manifest(exported / "supervisions.jsonl.gz")
    validate_recordings_and_supervisions(recordings, supervisions)
    assert len(recordings) == 7
    assert {s.id: (s.start, s.duration) for s in supervisions} == {
        cut.id: (cut.start, cut.duration) for cut in cuts.values()
    }


def test_features_are_the_shards_own(exported, cuts):
    first, second = (FeatureShard(exported / "shards" / n / "features") for n in "01")
    for name in first.entries:
        assert np.array_equal(cuts[name].load_features(), first[name])
    assert np.array_equal(cuts[FAR].load_features(), second["long"][20:130])
    assert np.array_equal(cuts[OFF_END].load_features(), second["long"][220:])


@pytest.mark.parametrize("name", ["plain", "opus", "deep", "stereo", "left", "right", "piped"])
def test_audio_is_what_the_features_heard(said, cuts, name):
    heard = load_clip(said[name].clip, 16000).samples
    assert np.abs(cuts[name].load_audio().mean(axis=0) - heard)[50:-50].max() < 0.01


def test_a_segment_has_its_own_audio_text_and_tokens(said, cuts):
    segment = cuts[OFF_END]
    assert np.array_equal(
        segment.load_audio()[0], load_clip(said["long"].clip, 16000).samples[35200:64160]
    )
    assert segment.supervisions[0].text == "off end"
    assert segment.supervisions[0].custom["source_id"] == "source of long"
    tokens = segment.load_token_alignment()
    assert len(tokens) == segment.num_frames
    assert {frame: tokens[frame] for frame in np.flatnonzero(tokens)} == {30: 2, 130: 3}


def test_lhotse_finds_words_and_phones_where_they_are(cuts):
    words = CutSet.from_cuts([cuts[OFF_END]]).trim_to_alignments("word")
    assert [(w.supervisions[0].text, w.start, w.duration) for w in words] == [
        ("off", 3.5, 0.5),
        ("end", 4.5, 0.51),
    ]
    phones = cuts[FAR].supervisions[0].alignment["phone"]
    assert [(phone.symbol, phone.start, phone.end) for phone in phones] == [
        ("F", 1.5, 1.7),
        ("AA", 1.7, 2.0),
    ]


def test_batches_have_a_token_for_every_frame(exported, cuts):
    lazy = CutSet.from_jsonl_lazy(exported / "cuts.jsonl.gz")
    dataset, seen = K2SpeechRecognitionDataset(return_cuts=True), []
    for sampled in DynamicBucketingSampler(lazy, max_duration=8, num_buckets=2):
        batch = dataset[sampled]
        members = CutSet.from_cuts(batch["supervisions"]["cut"])
        tokens, lengths = collate_custom_field(members, "token_alignment", pad_value=0)
        assert batch["inputs"].shape == (*tokens.shape, 40)
        assert lengths.tolist() == batch["supervisions"]["num_frames"].tolist()
        seen += members.ids
    assert sorted(seen) == sorted(cuts)


def test_a_seeding_method_gives_the_tokens_and_the_first_rejection(tmp_path):
    shard = [Said(name, sweep(tmp_path / f"{name}.wav")) for name in ("kept", "lost")]
    align(tmp_path / "shard", shard)
    words = [Word("One,", 0, 0.4, 0, guessed=True), Word('"2"', 0.5, 0.9, 1)]
    seed = Seed("kept", words, Tokens(0.04, 29, [3, 12], [0, 1], blank=2), has_ends=False)
    rejection = Rejection("lost", "", "transcript_too_long", "40 tokens, 29 frames")
    write_stage(tmp_path / "seeds", [seed], ["▁ONE", "▁TWO", "<pad>"], [rejection])
    pieces = cut(tmp_path / "shard", shard, tmp_path / "seeds")
    out = merge(tmp_path / "out", [pieces], tmp_path)

    (kept,) = CutSet.from_file(out / "cuts.jsonl.gz")
    # The model could not spell the first word, and the HMM the second.
    assert [word["guessed"] for word in lines_of(out / "words.jsonl")[0]["words"]] == [True, True]
    assert kept.token_alignment.frame_shift == 0.04
    assert kept.load_token_alignment().tolist() == [2] * 3 + [0] + [2] * 8 + [1] + [2] * 16
    assert (out / "tokens.txt").read_text(encoding="utf-8") == "▁ONE 0\n▁TWO 1\n<pad> 2\n"
    assert read_rejections(pieces / "rejected.tsv") == [rejection]

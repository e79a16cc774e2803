"""The `egs` and `splice` targets, read back by Kaldi itself."""

import json
import re
import shlex
import shutil
from dataclasses import replace

import kaldiio
import numpy as np
import pytest

from corpusmill.config.load import load_config
from corpusmill.config.speech.datasets import FilterSettings, NormalizeSettings
from corpusmill.corpora.planner import make_plan
from corpusmill.errors import UserError
from corpusmill.formats.alignments import encode_pdfs
from corpusmill.speech.egs.index import index_alignments, index_egs
from corpusmill.speech.egs.relabel import relabel_egs
from corpusmill.speech.egs.shuffle import shuffle_egs
from corpusmill.speech.segments.pieces import PieceShard, write_pieces
from corpusmill.speech.selection.select import Selection
from corpusmill.splice import splice
from corpusmill.splice.dataset import SplicedFrames
from corpusmill.workflow.planning.cache import ScanCache
from tests.formats.kaldi.tables import kaldi_output, labels_in, read_examples
from tests.support import ROOT, Project, run

EVERYTHING = Selection(FilterSettings(), NormalizeSettings(), drop_suspect=False)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("egs") / "my corpus"
    for file in (ROOT / "demo/speech").glob("*/*-0[1-6].*"):
        (folder / "speech" / file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / "speech" / file.parent.name)
    speech = {
        "corpora": {"demo": {"path": "speech"}},
        "shard_size": 8,
        "align": {"rounds": 1},
        "egs": {"left_context": 3, "right_context": 2, "frames_per_eg": 1},
        "splice": {"model_dim": 200},
    }
    project = Project(folder, {"speech": speech})
    assert (
        project.build("egs", "splice", str(project.results / "speech/aligner"))["relabel_egs"] > 1
    )
    return project


@pytest.fixture
def results(project, monkeypatch):
    monkeypatch.chdir(project.results / "speech/demo")
    return project.results / "speech/demo"


def changed(project, **speech):
    return Project(project.folder, {"speech": project.settings["speech"] | speech})


def test_the_final_egs_are_what_kaldi_cuts_with_the_final_alignment(kaldi, results):
    ours = kaldi_output(kaldi, "nnet-copy-egs", "scp:egs.scp", "ark:-")
    assert ours == kaldi_output(kaldi, "nnet-relabel-egs", "scp:ali.scp", "scp:egs.scp", "ark:-")
    post = kaldi_output(kaldi, "ali-to-post", "scp:ali.scp", "ark:-")
    arguments = ["--left-context=3", "--right-context=2", "scp:feats.scp", "ark:-", "ark:-"]
    assert ours == kaldi_output(kaldi, "nnet-get-egs", *arguments, input=post)
    first_labels = {}
    for archive in results.glob("shards/*/egs/egs.ark"):
        first_labels |= labels_in(archive)
    assert first_labels != labels_in("egs.scp")


def test_the_spliced_features_are_kaldis(kaldi, results):
    arguments = ["--left-context=2", "--right-context=2", "scp:feats.scp", "ark:-"]
    expected = kaldi_output(kaldi, "splice-feats", *arguments)
    assert kaldi_output(kaldi, "copy-feats", "scp:spliced.scp", "ark:-") == expected


def test_the_statistics_are_kaldis_and_normalise_as_it_does(kaldi, results, tmp_path):
    spk2utt = tmp_path / "spk2utt"
    speakers = [folder.name for folder in (ROOT / "demo/speech").iterdir() if folder.is_dir()]
    spk2utt.write_text(
        "".join(f"{s} {' '.join(f'{s}-0{n}' for n in range(1, 7))}\n" for s in speakers)
    )
    stats, normalized = tmp_path / "stats", tmp_path / "normalized"
    kaldi_output(
        kaldi, "compute-cmvn-stats", f"--spk2utt=ark:{spk2utt}", "scp:feats.scp", f"ark:{stats}"
    )
    ours, theirs = kaldiio.load_scp("cmvn.scp"), dict(kaldiio.load_ark(str(stats)))
    assert list(ours) == sorted(speakers)
    for speaker in speakers:
        np.testing.assert_allclose(ours[speaker], theirs[speaker], rtol=1e-9, strict=True)

    options = ["--norm-vars", "--utt2spk=ark:utt2spk", "scp:cmvn.scp", "scp:feats.scp"]
    kaldi_output(kaldi, "apply-cmvn", *options, f"ark:{normalized}")
    expected = np.concatenate([splice(m, 1, 1) for _, m in kaldiio.load_ark(str(normalized))])
    data = SplicedFrames.from_scp("feats.scp", "ali.scp", 1, 1, cmvn="cmvn.scp", utt2spk="utt2spk")
    np.testing.assert_allclose(data[:][0], expected, atol=1e-4)


def test_the_tree_gives_each_state_of_each_phone_its_pdf(kaldi, project, results, tmp_path):
    kaldi_output(kaldi, "gmm-init-model-flat", "tree", "topo", tmp_path / "model")
    shown = kaldi_output(kaldi, "show-transitions", "phones.txt", tmp_path / "model").decode()
    states = re.findall(r"phone = (\S+) hmm-state = (\d) pdf = (\d+)", shown)
    named = [f"{p} {pdf}" if p[0] == "<" else f"{p}_{state} {pdf}" for p, state, pdf in states]
    assert named == (project.results / "speech/aligner/pdfs.txt").read_text().splitlines()


@pytest.fixture(scope="module")
def with_saved_aligner(project, tmp_path_factory):
    """With the default examples, as the manual has them."""
    speech = {
        "corpora": {"demo": {"path": str(project.folder / "speech")}},
        "align": {"model": str(project.results / "speech/aligner"), "rounds": 0},
    }
    saved = Project(tmp_path_factory.mktemp("saved"), {"speech": speech})
    saved.build("egs")
    return saved


@pytest.mark.parametrize(
    ("route", "figure"),
    [
        (1, r"average probability is (\S+) and accuracy"),
        (2, r"Overall log-likelihood for 'output' is (\S+)"),
    ],
    ids=["nnet2", "nnet3"],
)
def test_the_manuals_commands_train_a_model(kaldi, results, with_saved_aligner, route, figure):
    data = with_saved_aligner.results / "speech/demo"
    assert (data / "tree").read_text() == (results / "tree").read_text()
    blocks = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/kaldi.md").read_text("utf-8"), re.S)
    script = f"PATH={shlex.quote(str(kaldi))}:$PATH\n{blocks[0]}{blocks[route]}"
    log = run("/bin/bash", "-euo", "pipefail", "-c", script, cwd=with_saved_aligner.folder).stderr
    first, second, third = map(float, re.findall(figure, log))
    labels = np.concatenate(list(kaldiio.load_scp(str(data / "ali.scp")).values()))
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    assert first < second < third
    assert third > (shares * np.log(shares)).sum() + 0.5  # Well above the priors alone


@pytest.fixture
def shard(results, tmp_path):
    """The largest shard's first egs, a copy of its last round, and that round's records."""
    folder = max(results.glob("shards/*"), key=lambda f: (f / "egs/egs.ark").stat().st_size)
    last_round = shutil.copytree(folder / "round1", tmp_path / "round")
    records = list(map(json.loads, (last_round / "index.jsonl").read_text().splitlines()))
    return folder / "egs", last_round, records


def save_round(folder, records):
    (folder / "index.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))


def test_rejected_and_suspect_utterances_leave_the_final_egs(shard, tmp_path):
    egs, last_round, (_, suspect, *rest) = shard
    save_round(last_round, [suspect, *rest])
    relabel_egs(egs, last_round, tmp_path / "relabelled")
    cut = PieceShard(egs.with_name("pieces"))
    pieces = shutil.copytree(cut.folder, tmp_path / "pieces")
    _, *aligned = map(cut.piece, cut.places())
    write_pieces(pieces, (replace(one, suspect=one.id == suspect["id"]) for one in aligned))
    for drop_suspect, kept in [(False, [suspect, *rest]), (True, rest)]:
        selection = replace(EVERYTHING, drop_suspect=drop_suspect)
        index_alignments(selection, [pieces], [last_round], tmp_path / "ali.scp")
        index_egs(selection, [], [pieces], [tmp_path / "relabelled"], None, tmp_path / "egs.scp")
        alignments = kaldiio.load_scp(str(tmp_path / "ali.scp"))
        assert set(alignments) == {record["id"] for record in kept}
        expected = {
            f"{u}-{t}": [pdf] for u, pdfs in alignments.items() for t, pdf in enumerate(pdfs)
        }
        assert labels_in(tmp_path / "egs.scp") == expected


def test_an_alignment_of_other_features_stops_the_relabelling(shard, tmp_path):
    egs, last_round, records = shard
    (last_round / "ali.ark").write_bytes(encode_pdfs(np.zeros(9999, int)))
    save_round(last_round, [records[0] | {"offset": 0}])
    with pytest.raises(UserError, match="has 9999 labels"):
        relabel_egs(egs, last_round, tmp_path / "relabelled")


@pytest.mark.parametrize(
    ("speech", "message"),
    [
        ({"splice": {"model_dim": 400}}, "speech.splice.model_dim: .* not symmetrical"),
        ({"egs": {"valid_speakers": 3}}, "at least one speaker to train on"),
    ],
)
def test_impossible_settings_stop_the_plan(project, tmp_path, speech, message):
    changed(project, **speech).save()
    with pytest.raises(UserError, match=message):
        make_plan(load_config(project.config), ScanCache(tmp_path / "scan.json"))


def test_shuffling_and_a_validation_set(kaldi, project, results):
    """Comes after the tests that read egs.scp, since it changes the shared build."""
    before = read_examples("egs.scp")
    egs = project.settings["speech"]["egs"] | {
        "shuffle": True,
        "archive_mb": 1,
        "valid_speakers": 1,
    }
    jobs = changed(project, egs=egs).build("egs", "splice")
    assert jobs == {"shuffle_egs": 1, "index_egs": 1, "index_valid_egs": 1, "index_alignments": 1}
    training, valid = read_examples("egs.scp"), read_examples("valid_egs.scp")
    assert (training | valid, len(training) + len(valid)) == (before, len(before))
    (held_out,) = {key.split("-")[0] for key in valid}
    assert not any(key.startswith(held_out) for key in training)
    assert (results / "valid_uttlist").read_text().split() == [
        f"{held_out}-0{n}" for n in range(1, 7)
    ]

    listed = [set(kaldiio.load_scp(name)) for name in ("ali.scp", "valid_ali.scp")]
    assert listed == [{key.rpartition("-")[0] for key in egs} for egs in (training, valid)]

    archives = sorted(
        results.glob("shuffled_egs/*.ark"), key=lambda path: int(path.suffixes[0][1:])
    )
    assert len(archives) > 2
    for archive in archives:
        assert len({key.rsplit("-", 1)[0] for key in list(read_examples(archive))[:200]}) == 12
    copied = kaldi_output(kaldi, "nnet-copy-egs", "scp:egs.scp", "ark:-")
    assert copied == b"".join(archive.read_bytes() for archive in archives)


def test_the_shuffled_order_follows_the_seed_alone(results, tmp_path):
    shards = sorted(results.glob("shards/*/relabelled_egs"))

    def order(seed, archive_mb, egs):
        folder = tmp_path / f"{seed}-{archive_mb}"
        shuffle_egs(
            seed, archive_mb, EVERYTHING, [], list(results.glob("shards/*/pieces")), egs, folder
        )
        return (folder / "order.txt").read_text().split()[::2]

    assert order(0, 0.5, shards) == order(0, 100, shards[::-1]) != order(1, 100, shards)

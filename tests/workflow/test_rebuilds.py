"""Each change reruns what it must and nothing else: the table in docs/rebuilds.md."""

import copy
import os
import shutil
from collections import Counter

import pytest

from corpusmill.files import read_json, write_json
from tests.support import Project, jobs_in, run
from tests.workflow.corpus import DEMO, add_utterance, contents, small_project

SHARDS = 2
TARGETS = ["features", "tokenizers", "words", "egs", "splice", "vocab", "mlm"]


def each_shard(*rules, shards=SHARDS):
    return Counter(dict.fromkeys(rules, shards))


def once(*rules):
    return Counter(rules)


EXPORTS = once("export_timings", "export_manifests", "list_rejections", "check_rejections")
EGS_INDEXES = once("index_alignments", "index_egs")
FEATURE_INDEXES = once("index_features", "index_spliced", "merge_cmvn")
FROM_FEATURES = ("extract_features", "splice_features", "sum_cmvn")
FROM_ALIGNMENT = ("align", "cut_pieces", "cut_egs")
RETRAINING = (
    once("train_aligner", "publish_aligner") + each_shard(*FROM_ALIGNMENT) + EXPORTS + EGS_INDEXES
)
TOKENIZERS = once("sample_text", "train_tokenizer")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A finished build, and a copy of it to restore before each test."""
    folder = tmp_path_factory.mktemp("rebuilds") / "my project"
    project = small_project(folder, shard_size=5)
    project.settings["targets"] = TARGETS
    assert project.build()["extract_features"] == SHARDS
    return project, shutil.copytree(folder, folder.with_name("copy"))


@pytest.fixture
def project(built):
    original, saved = built
    shutil.rmtree(original.folder)
    shutil.copytree(saved, original.folder)
    return Project(original.folder, copy.deepcopy(original.settings))


def test_comments_cores_resources_and_times_of_files_rerun_nothing(project):
    project.settings["compute"] = {"account": "lab", "request_gpu": True}
    project.save()
    project.config.write_text(f"# A comment\n{project.config.read_text()}")
    for file in (project.folder / "audio").rglob("*"):
        os.utime(file)
    options = ["--cores", "1", "--set-resources", "align:mem_mb=9000"]
    result = run("corpusmill", "build", project.config, *options, cwd=project.folder)
    assert "Nothing to be done" in result.stdout + result.stderr


def test_a_transcript_reruns_what_reads_text(project):
    (project.folder / "audio/john/john-02.txt").write_text("Something else was said.")
    assert project.build() == RETRAINING + TOKENIZERS
    assert "Something" in (project.results / "speech/talk/words.ctm").read_text()


def test_a_replaced_recording_reruns_one_shards_features(project):
    shutil.copyfile(
        DEMO / "speech/ljspeech/ljspeech-01.opus", project.folder / "audio/john/john-01.opus"
    )
    assert project.build() == once(*FROM_FEATURES) + FEATURE_INDEXES + RETRAINING


def test_with_a_saved_aligner_a_recording_reruns_only_its_shard(project):
    project.settings["speech"]["align"]["model"] = "results/speech/aligner"
    words = (project.results / "speech/talk/words.jsonl").read_bytes()
    assert project.build() == each_shard(*FROM_ALIGNMENT) + EXPORTS + EGS_INDEXES
    assert (project.results / "speech/talk/words.jsonl").read_bytes() == words

    add_utterance(project.folder, DEMO / "speech/john/john-06.opus")
    merges = FEATURE_INDEXES + EXPORTS + EGS_INDEXES + TOKENIZERS
    assert project.build() == once(*FROM_FEATURES, *FROM_ALIGNMENT) + merges

    # The only recording of the first shard: no shard reruns, and nothing of it remains.
    for file in (project.folder / "audio/cori").glob("cori-01.*"):
        file.unlink()
    assert project.build() == merges
    assert len(list(project.results.glob("speech/talk/shards/*/features"))) == 1
    for path in contents(project.results):
        assert "cori-01" not in path
        assert b"cori-01" not in (project.results / path).read_bytes(), path


def test_splice_context_reruns_splicing_even_when_snakemake_forgets(project, tmp_path):
    """From A to B and back to A, from two folders, with a build of another target between."""
    before = contents(project.results)
    splicing = each_shard("splice_features") + once("index_spliced")
    project.settings["speech"]["splice"] = {"left_context": 2}
    assert project.build(cwd=tmp_path) == splicing
    assert contents(project.results) != before

    del project.settings["speech"]["splice"]
    shutil.rmtree(project.folder / ".snakemake")
    (project.results / "speech/talk/words.ctm").unlink()
    assert project.build("words") == once("export_timings")
    assert project.build() == splicing
    assert contents(project.results) == before


def test_one_more_round_relabels_without_cutting_again(project):
    before = contents(project.results)
    following = each_shard("cut_pieces") + once("publish_aligner") + EXPORTS + EGS_INDEXES
    project.settings["speech"]["align"]["rounds"] = 1
    assert (
        project.build() == once("train_network") + each_shard("realign", "relabel_egs") + following
    )

    project.settings["speech"]["align"]["rounds"] = 2
    plan = jobs_in(project.snakemake("-n"))
    assert plan == once("train_network") + each_shard("realign", "relabel_egs") + following

    project.settings["speech"]["align"]["rounds"] = 0
    assert project.build() == following
    assert contents(project.results) == before


@pytest.mark.parametrize(
    ("section", "settings", "rules"),
    [
        ("mlm", {"max_seq_len": 32}, ["pack_items", "mask_items"]),
        ("mlm", {"max_seq_len": 64, "masking": {"rate": 0.3}}, ["mask_items"]),
        (
            "vocab",
            {"min_counts": {"induced": 3}},
            ["build_vocabularies", "pack_items", "mask_items"],
        ),
    ],
)
def test_a_text_setting_reruns_its_step_and_those_after(project, section, settings, rules):
    project.settings["text"][section] = settings
    assert project.build() == once(*rules)


def test_a_lexicons_content_reruns_alignment_but_not_features(project):
    lexicon = project.folder / "lexicon.txt"
    lexicon.write_text("the DH AH\n")
    project.settings["speech"]["align"]["lexicon"] = "lexicon.txt"
    assert project.build() == RETRAINING
    lexicon.write_text("the DH IY\n")
    assert jobs_in(project.snakemake("-n")) == RETRAINING


def test_a_code_version_reruns_its_stage_and_those_after(project):
    """Made by ageing the build: its records say that an earlier version of packing ran."""
    for path in (project.results / "provenance/specs/pack_items").rglob("*.json"):
        spec, times = read_json(path), path.stat()
        spec["stage"]["version"] -= 1
        write_json(path, spec)
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert project.build() == once("pack_items", "mask_items")


def test_deleted_outputs_are_restored_and_the_dry_run_says_so(project):
    before = contents(project.results)
    talk = project.results / "speech/talk"
    (talk / "feats.scp").unlink()
    next((talk / "textgrids").rglob("*.TextGrid")).unlink()
    next(talk.glob("shards/*/spliced/*.ark")).write_bytes(b"cut short")
    needed = once("index_features", "export_timings", "splice_features", "index_spliced")
    assert jobs_in(project.snakemake("-n")) == needed
    assert project.build() == needed
    assert contents(project.results) == before


def test_a_removed_corpus_goes_but_another_configs_results_stay(project):
    other = Project(project.folder, {key: project.settings[key] for key in ("speech",)})
    other.config = project.folder / "other.yaml"
    (project.results / "speech/talk/feats.scp").unlink()
    other.build("features")
    assert (project.results / "text/mlm/index.json").exists()

    del project.settings["text"], project.settings["targets"]
    project.build("tokenizers")
    assert not (project.results / "text").exists()

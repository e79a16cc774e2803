"""Each change reruns what it must and nothing else: the table in docs/rebuilds.md."""

import os
import random
import re
import shutil
from collections import Counter
from dataclasses import replace
from functools import partial

import pytest

from corpusmill.corpora.speech.shards import FIRST_SHARD
from corpusmill.formats.features import FeatureShard
from corpusmill.hashing import stable_int
from corpusmill.speech.align.hmm.training import sample
from corpusmill.text.mlm import plan as mlm
from corpusmill.workflow.layout import Layout
from corpusmill.workflow.receipts.receipt import all_receipts
from tests.support import Project, run
from tests.workflow.corpus import DEMO, add_utterance, contents

SHARDS = 2


def each_shard(*rules, shards=SHARDS):
    return Counter(dict.fromkeys(rules, shards))


def once(*rules):
    return Counter(rules)


LEARNING = once("sample_text", "train_tokenizer")
TOKENIZING = once("gather_transcripts") + LEARNING
TIMINGS = once("export_words", "export_ctm", "export_textgrids")
EXPORTS = TIMINGS + once(
    "export_lhotse", "export_kaldi", "export_nemo", "list_rejections", "check_rejections"
)
EGS_INDEXES = once("index_alignments", "index_egs")
FROM_ALIGNMENT = ("align", "cut_pieces", "cut_egs")
REALIGNING = once("write_topology", "publish_aligner") + each_shard(*FROM_ALIGNMENT)
RETRAINING = once("train_aligner") + REALIGNING + EXPORTS + EGS_INDEXES
AUDIO_RULES = {"extract_features", "splice_features", "sum_cmvn"}
HEAVY_RULES = {*AUDIO_RULES, *FROM_ALIGNMENT, "train_aligner"}


def heavy(jobs):
    return Counter({rule: number for rule, number in jobs.items() if rule in HEAVY_RULES})


@pytest.fixture
def project(finished):
    return finished


def date_in_the_future(folder):
    for path in (folder, *folder.rglob("*")):
        os.utime(path, (0, 2**31 - 1))


def test_comments_cores_resources_and_times_of_files_rerun_nothing(project):
    project.settings["compute"] = {"account": "lab", "request_gpu": True}
    project.save()
    project.config.write_text(f"# A comment\n{project.config.read_text()}")
    chance = random.Random(0)
    for file in project.folder.rglob("*"):
        os.utime(file, (0, chance.randrange(2**31)))
    options = ["--cores", "1", "--set-resources", "align:mem_mb=9000"]
    result = run("corpusmill", "build", project.config, *options, cwd=project.folder)
    assert "Nothing to be done" in result.stdout + result.stderr


def test_a_transcript_reruns_what_reads_text(project):
    (project.folder / "audio/john/john-02.txt").write_text("Something else was said.")
    possible = project.plan()
    assert project.certain == once("resolve_transcripts")
    assert "1 job would run:\n  resolve_transcripts (1): utterances changed: john-02\n" in (
        project.explanation
    )
    assert "more may run" in project.explanation
    assert "  export_ctm (1): follows cut_pieces\n" in project.explanation
    ran = project.build()
    assert RETRAINING + once("train_tokenizer") <= ran <= possible
    assert AUDIO_RULES.isdisjoint(ran) and "index_features" in possible - ran
    assert "Something" in (project.results / "speech/talk/words.ctm").read_text()
    assert not project.plan()


def test_a_transcript_that_is_only_saved_otherwise_reruns_nothing_more(project):
    before, file = contents(project.results), project.folder / "audio/john/john-02.txt"
    file.write_text(file.read_text().replace(" ", "\n", 1))
    assert project.plan()["align"] == SHARDS
    result = project.snakemake()
    assert re.search(r"Done: 1 job ran, and \d+ found their inputs unchanged", result.stderr)
    assert contents(project.results) == before
    assert not project.plan()
    assert not list(project.results.glob("provenance/drafts/*"))


def test_a_replaced_recording_reruns_one_shards_features(project):
    shutil.copyfile(
        DEMO / "speech/ljspeech/ljspeech-01.opus", project.folder / "audio/john/john-01.opus"
    )
    first = project.build("features")
    for file in project.results.rglob("*"):  # As a restore from a backup leaves them.
        os.utime(file, (0, 10**9))
    assert heavy(first + project.build()) == once(*AUDIO_RULES) + heavy(RETRAINING)


def test_a_recording_that_the_aligner_does_not_learn_from_aligns_only_its_shard(
    project, monkeypatch
):
    monkeypatch.setattr(sample, "SAMPLE_S", 6)
    shutil.rmtree(project.results / "speech/training/sample")
    project.build()
    chosen = FeatureShard(project.results / "speech/training/sample/0").entries
    ranks = partial(stable_int, 0, "talk")
    others = DEMO.glob("speech/john/john-1?.opus")
    add_utterance(project.folder, new := max(others, key=lambda audio: ranks(audio.stem)))
    assert ranks(new.stem) > max(map(ranks, chosen))
    assert project.plan()["train_aligner"] == 1 and "train_aligner" not in project.certain
    assert heavy(project.build()) == once(*AUDIO_RULES, *FROM_ALIGNMENT)
    assert new.stem in (project.results / "speech/talk/words.ctm").read_text()


def test_with_a_saved_aligner_a_recording_reruns_only_its_shard(project):
    project.settings["speech"]["align"]["model"] = "results/speech/aligner"
    date_in_the_future(project.results / "speech/aligner")
    assert project.build() == each_shard("align") + once("write_topology", "check_rejections")
    add_utterance(project.folder, DEMO / "speech/john/john-06.opus")
    assert heavy(project.build()) == once(*AUDIO_RULES, *FROM_ALIGNMENT)

    # The only recording of the first shard: no shard reruns, and nothing of it remains.
    for file in (project.folder / "audio/cori").glob("cori-01.*"):
        file.unlink()
    assert not heavy(project.build())
    assert len(list(project.results.glob("speech/talk/shards/*/features"))) == 1
    for path in contents(project.results):
        assert "cori-01" not in path
        assert b"cori-01" not in (project.results / path).read_bytes(), path


def test_splice_context_reruns_splicing_even_when_snakemake_forgets(project, tmp_path):
    """From A to B and back to A, from two folders, with a build of another target between."""
    before = contents(project.results)
    splicing = each_shard("splice_features") + once("index_spliced")
    project.settings["speech"]["splice"] = {"left_context": 2}
    date_in_the_future(project.results / "provenance")
    date_in_the_future(project.results / "speech")
    assert project.plan() == splicing
    assert "speech.splice.left_context changed from null to 2" in project.explanation
    assert "splice_features (2): left changed from 5 to 2" in project.explanation
    assert project.build_with_snakemake(cwd=tmp_path) == splicing
    assert contents(project.results) != before

    del project.settings["speech"]["splice"]
    shutil.rmtree(project.folder / ".snakemake")
    (project.results / "speech/talk/words.ctm").unlink()
    assert project.build("words") == once("export_ctm")
    assert project.build() == splicing
    assert contents(project.results) == before


def test_one_more_round_relabels_without_cutting_again(project):
    before = contents(project.results)
    following = each_shard("cut_pieces") + once("publish_aligner") + EXPORTS + EGS_INDEXES
    following += once("gather_transcripts")
    project.settings["speech"]["align"]["rounds"] = 1
    assert (
        project.build() == once("train_network") + each_shard("realign", "relabel_egs") + following
    )

    project.settings["speech"]["align"]["rounds"] = 2
    plan = project.plan()
    assert (
        plan == once("train_network") + each_shard("realign", "relabel_egs") + following + LEARNING
    )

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
    assert project.plan() == once(*rules)


def test_a_lexicons_content_reruns_alignment_but_not_features(project):
    lexicon = project.folder / "lexicon.txt"
    lexicon.write_text("the DH AH\n")
    project.settings["speech"]["align"]["lexicon"] = "lexicon.txt"
    assert project.build() == RETRAINING + once("gather_transcripts")
    lexicon.write_text("the DH IY\n")
    assert project.plan() == RETRAINING + TOKENIZING
    assert "the content of lexicon changed" in project.explanation


def test_a_code_version_reruns_its_stage_and_those_after(project, monkeypatch):
    monkeypatch.setattr(mlm, "PACK", replace(mlm.PACK, version=mlm.PACK.version + 1))
    assert project.plan() == once("pack_items", "mask_items")


def test_a_librarys_upgrade_reruns_every_shard_that_used_it(project):
    for name, receipt in all_receipts(layout := Layout(project.results)).items():
        if name.startswith("extract_features"):
            replace(receipt, libraries=receipt.libraries | {"av": "1.0"}).save(layout)
    project.plan()
    assert "extract_features (2): av changed from 1.0 to " in project.explanation
    assert project.build() == each_shard("extract_features")


def test_a_function_that_moves_reruns_nothing(project, monkeypatch):
    monkeypatch.setattr(mlm, "PACK", replace(mlm.PACK, function="elsewhere:pack_items"))
    assert not project.plan()


def test_lost_outputs_are_restored_with_what_follows_and_the_dry_run_says_so(project):
    before = contents(project.results)
    talk = project.results / "speech/talk"
    (talk / "ali.scp").unlink()
    next((talk / "textgrids").rglob("*.TextGrid")).unlink()
    (talk / "words.ctm").write_bytes((talk / "words.ctm").read_bytes()[:100].rstrip())
    next(talk.glob("shards/*/spliced/*.ark")).write_bytes(b"cut short")
    needed = once(
        "index_alignments", "export_textgrids", "export_ctm", "splice_features", "index_spliced"
    )
    assert project.plan() == needed
    assert "speech/talk/ali.scp is missing" in project.explanation
    assert "spliced.ark is damaged" in project.explanation
    assert project.build_with_snakemake() == needed
    assert contents(project.results) == before


def test_damage_that_keeps_the_size_is_found_by_content_and_rebuilt(project):
    before = contents(project.results)
    assert "as written" in run("corpusmill", "verify", project.config).stdout
    archive = next(project.results.glob("speech/talk/shards/*/spliced/*.ark"))
    archive.write_bytes(archive.read_bytes()[::-1])
    assert not project.plan()
    found = run("corpusmill", "verify", project.results, check=False)
    assert found.returncode == 1
    assert found.stdout.endswith(f"again:\n  {archive.relative_to(project.results)}\n")
    assert project.build() == once("splice_features")
    assert contents(project.results) == before


def test_what_follows_a_model_reruns_in_a_later_build_only_if_the_model_changed(project):
    model = project.results / "speech/training/hmm"
    shutil.rmtree(model)
    assert project.build(model) == once("train_aligner")
    assert not project.plan()
    (project.folder / "lexicon.txt").write_text("the DH AH\n")
    project.settings["speech"]["align"]["lexicon"] = "lexicon.txt"
    assert project.build(model) == once("train_aligner")
    assert project.plan() == RETRAINING + TOKENIZING - once("train_aligner")
    assert project.certain == each_shard("align") + once("write_topology", "publish_aligner")
    assert "align (2): its input from train_aligner is new" in project.explanation


def test_a_forced_job_runs_although_its_inputs_come_out_the_same(project):
    next(project.results.glob("speech/talk/shards/*/spliced/*.ark")).unlink()
    assert project.build("--forcerun", "index_spliced") == once("splice_features", "index_spliced")


def test_a_failed_build_leaves_the_outputs_of_the_jobs_that_it_did_not_reach(project):
    words = (project.results / "speech/talk/words.jsonl").read_bytes()
    for file in project.folder.glob("audio/*/*.txt"):
        file.write_text("word " * 2000)
    assert "no utterance to train the aligner on" in project.snakemake(check=False).stderr
    assert (project.results / "speech/talk/words.jsonl").read_bytes() == words
    assert len(list(project.results.glob("speech/talk/shards/*/round0"))) == SHARDS


def test_a_forced_rule_reruns_with_all_its_inputs(project):
    before = contents(project.results)
    shutil.rmtree(next(project.results.glob("speech/talk/shards/*/spliced")))
    forced = project.build_with_snakemake("--forcerun", "index_spliced", "sum_cmvn")
    following = each_shard("sum_cmvn") + once("merge_cmvn", "index_cmvn")
    assert forced == once("splice_features", "index_spliced") + following
    assert not project.plan()
    assert contents(project.results) == before


def test_an_old_shard_stays_for_as_long_as_a_stale_index_points_into_it(project):
    for file in (project.folder / "audio/cori").glob("cori-01.*"):
        file.unlink()
    project.config = project.folder / "copy.yaml"
    project.settings["speech"]["align"]["model"] = "results/speech/aligner"
    shard = project.results / "speech/talk/shards" / FIRST_SHARD
    assert project.build("splice") == once(
        "list_audio_rejections", "index_features", "index_spliced"
    )
    assert not (shard / "spliced").exists()
    examples = (project.results / "speech/talk/egs.scp").read_text()
    assert str(shard / "egs") in examples
    assert (shard / "egs").exists()


def test_a_removed_corpus_goes_but_another_configs_results_stay(project, tmp_path):
    other = Project(project.folder, {key: project.settings[key] for key in ("speech",)})
    other.config = project.folder / "other.yaml"
    (project.results / "speech/talk/feats.scp").unlink()
    other.build("features")
    assert (project.results / "text/mlm/index.json").exists()

    del project.settings["text"], project.settings["targets"]
    project.config = project.folder / "audio/../my.yaml"
    assert "To be removed" in project.snakemake("features", cwd=tmp_path).stderr
    assert not (project.results / "text/mlm").exists()
    project.build("tokenizers")
    assert not (project.results / "text").exists()

import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.config.corpora import TextCorpus
from corpusmill.config.root import Config
from corpusmill.corpora import limits
from corpusmill.corpora.planner import CorpusPlanner
from corpusmill.corpora.text.files import scan_text_files
from corpusmill.corpora.text.reading import read_sentences, read_span_lines
from corpusmill.corpora.text.sentences import split_sentences
from corpusmill.corpora.text.spans import cut_file
from corpusmill.corpora.text.spoken import with_transcripts
from corpusmill.errors import UserError
from corpusmill.records import Rejection
from corpusmill.workflow.planning.cache import ScanCache
from tests.corpora.writing import write, write_pair
from tests.support import Project

DOCUMENTS = [[f"Café {d} has line {s} of it." for s in range(1 + d % 7)] for d in range(300)]
CLEAN = "".join("\n".join(document) + "\n\n" for document in DOCUMENTS)
EXPECTED = CLEAN.splitlines()


def shards_of(path, shard_mb=0.004, speech=None, **corpus):
    text = {"corpora": {"it": {"path": path, **corpus}}, "shard_mb": shard_mb}
    config = Config.model_validate({"text": text, "speech": {"corpora": speech or {}}})
    return CorpusPlanner(config, ScanCache()).text_shards["it"]


def read(path, **settings):
    return [item for shard in shards_of(path, **settings) for item in read_sentences(shard)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", CLEAN),
        ("a.txt", "\ufeff" + CLEAN.replace("\n", "\r\n").replace("é", "e\u0301")),
        ("a.txt", CLEAN.replace("\n", "\r")),
        ("a.txt", CLEAN.replace("\n\n", "\n \t\n\n").rstrip()),
        ("a.txt", "\n\n".join(map(" ".join, DOCUMENTS))),
        ("a.TXT.GZ", gzip.compress(CLEAN.encode())),
        ("a.jsonl", "\n".join(json.dumps({"id": 1, "text": "\n".join(d)}) for d in DOCUMENTS)),
    ],
    ids=["clean", "windows", "cr", "spaces", "paragraphs", "gzip", "json"],
)
def test_every_form_gives_the_same_sentences(tmp_path, name, content):
    path = write(tmp_path / name, content)
    assert len(shards_of(path)) > 5
    assert read(path) == EXPECTED


def test_other_encodings_need_the_setting(tmp_path):
    for encoding in ("utf-32", "utf-16-le", "cp1252"):
        assert read(write(tmp_path / "a.txt", CLEAN, encoding), encoding=encoding) == EXPECTED
    write(tmp_path / "b.txt", "Fine.")
    *rejections, fine, _ = read(tmp_path)
    assert fine == "Fine." and "a.txt is not UTF-8" in rejections[0].detail


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_outweighs_the_setting(tmp_path, encoding):
    path = write(tmp_path / "a.txt", "\ufeff" + CLEAN, encoding)
    assert read(path) == read(path, encoding="cp1252") == EXPECTED


@pytest.mark.parametrize("edited", [CLEAN.upper(), CLEAN[:-9]])
def test_a_file_that_changed_since_the_scan_is_not_read(tmp_path, edited):
    shards = shards_of(write(tmp_path / "a.txt", CLEAN))
    write(tmp_path / "a.txt", edited)
    with pytest.raises(UserError, match=r"a\.txt has changed since the build was planned"):
        list(read_sentences(shards[-1]))


def test_a_cut_does_not_invent_a_documents_end(tmp_path):
    lines = [line for line in EXPECTED if line]
    assert read(write(tmp_path / "a.txt", "\n".join(lines))) == [*lines, ""]


@given(st.lists(st.sampled_from([b"words " * 9, b"x", b"\n", b"\r\n", b"\r"]), min_size=60))
def test_spans_tile_the_file_and_number_its_lines(pieces):
    content = b"".join(pieces)
    cuts = list(cut_file(io.BytesIO(content), 100, only_at_blank_lines=False))
    assert [cut.start for cut in cuts] + [len(content)] == [0] + [cut.end for cut in cuts]
    numbered = [
        line
        for cut in cuts
        for line in enumerate(content[cut.start : cut.end].splitlines(), cut.first_line)
    ]
    assert numbered == list(enumerate(content.splitlines(), 1))


def test_an_edit_changes_the_content_of_few_shards(tmp_path):
    def digests(content):
        shards = shards_of(write(tmp_path / "a.txt", content))
        return {(shard.name, *(span.digest for span in shard.spans)) for shard in shards}

    assert len(digests(CLEAN) - digests(f"A new first line.\n{CLEAN}")) == 1


def test_small_files_share_shards_and_others_are_accounted_for(tmp_path):
    for number, document in enumerate(DOCUMENTS):
        write(tmp_path / f"{number:03}.txt", "\n".join(document))
    others = {"LICENSE": "Free.", "a.png": b"\x89PNG\0\0", "b.csv": "a,b", "c.gz": "no", "d": ""}
    for name, content in others.items():
        write(tmp_path / name, content)
    assert 5 < len(shards_of(tmp_path)) < 25
    items = read(tmp_path)
    assert items[len(others) :] == EXPECTED
    assert [r.source for r in items[: len(others)]] == [str(tmp_path / name) for name in others]


def test_bad_lines_are_rejected_with_their_numbers(tmp_path):
    long_sentence = json.dumps({"text": "x" * (limits.MAX_SENTENCE_CHARACTERS + 1)})
    lines = ['{"text": "Good."}'] * 999 + ['{"text": "é"}', "{", '{"a": 1}', long_sentence]
    content = "\n".join([*lines, "x" * (limits.MAX_LINE_CHARACTERS + 1), '{"text": "Last."}'])
    items = read(write(tmp_path / "a.jsonl", content, "cp1252"))
    assert [(r.source[-5:], r.reason) for r in items if isinstance(r, Rejection)] == [
        (":1000", "bad_encoding"),
        (":1001", "malformed_line"),
        (":1002", "malformed_line"),
        (":1003", "line_too_long"),
        (":1004", "line_too_long"),
    ]
    assert (items.count("Good."), items[-2]) == (999, "Last.")


def test_a_treebank_is_cut_between_sentences(shared):
    spans = [
        span
        for shard in shards_of(shared / "data/ud-turkish-boun", 0.002, format="conllu")
        for span in shard.spans
    ]
    assert len(spans) > 100
    assert all(list(read_span_lines(span, "utf-8"))[-1][1] == "" for span in spans)


@pytest.mark.parametrize(
    ("path", "configured", "actual"),
    [
        ("ud-turkish-boun", "raw", "conllu"),
        ("kinyabert/qnli/dev_input1_parsed.txt", "raw", "parsed"),
        ("kinyarwanda-sentences", "parsed", "raw"),
        ("librispeech-test-other", "raw", "transcripts"),
        ("kinyarwanda-sentences", "transcripts", "raw"),
    ],
)
def test_a_wrong_format_names_the_right_one(shared, path, configured, actual):
    with pytest.raises(UserError, match=f"`format: {actual}`"):
        shards_of(shared / "data" / path, 32, format=configured)


def test_transcripts_by_name_by_path_or_all(tmp_path):
    for stem in ("a/ann/1", "a/ann/2", "a/bob/3", "b/4", "outside/5"):
        write_pair(tmp_path, stem, f"Said {stem[-1]}")
    speech = {"first": {"path": str(tmp_path / "a")}, "second": {"path": str(tmp_path / "b")}}
    unchecked = {"align": {"drop_suspect": False}}  # The audio is no speech.
    first, second = ["Said 1", "Said 2", "", "Said 3", ""], ["Said 4", ""]
    for path, expected in [
        (None, first + second),
        ("second", second),
        (tmp_path / "a", first),
        (tmp_path / "outside", ["Said 5", ""]),
    ]:
        text = {"corpora": {"it": {"path": path and str(path), "format": "transcripts"}}}
        project = Project(tmp_path, {"speech": {"corpora": speech, **unchecked}, "text": text})
        [shard] = shards_of(path, 1, speech, format="transcripts")
        if shard.speech:
            project.build(gathered := project.results / f"text/it/shards/{shard.name}/spoken.txt")
            shard = with_transcripts(shard, gathered)
        assert [*read_sentences(shard)] == expected


@pytest.mark.parametrize(
    "sentences",
    [
        [
            "Dr. Smith met J. R. Jones, e.g. Mrs. Li.",
            '"Why?" she asked.',
            "It cost 3.5 in 1999.",
            "Oh!",
        ],
        ['He said "Go."', '"No," I said.', "Am 3. Mai war es."],
        ["यह एक है।", "यह दो है।"],
        ["¿Qué?", "¡Sí!"],
    ],
)
def test_paragraphs_split_into_sentences(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_sentences_without_spaces_and_lines_kept_whole(tmp_path):
    path = write(tmp_path / "a.txt", "你好。「再见！」好")
    assert read(path) == ["你好。", "「再见！」", "好", ""]
    assert read(path, split_sentences=False) == ["你好。「再见！」好", ""]


def test_a_text_corpus_loses_no_folder_to_a_link_or_to_output_dir(tmp_path):
    root, corpus = tmp_path / "corpus", TextCorpus(path=tmp_path / "corpus")
    write(root / "news/a.txt", "One sentence.")
    write(root / "news/provenance/plan.json", "{}")
    write(root / "news/text/vocab.txt", "an output")
    (tmp_path / "mount point").mkdir()
    (root / "books").symlink_to(tmp_path / "mount point")
    spans, rejections = scan_text_files(root, corpus, 1000, ScanCache(), None)
    assert [span.path for span in spans] == [str(root / "news/a.txt")]
    assert [(r.id, r.reason) for r in rejections] == [("books", "unreadable_file")]
    with pytest.raises(UserError, match="holds part of the corpus"):
        scan_text_files(root, corpus, 1000, ScanCache(), root / "news")

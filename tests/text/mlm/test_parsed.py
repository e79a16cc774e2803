import re
import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.errors import UserError
from corpusmill.formats.rejections import read_rejections
from corpusmill.formats.text.fields import FieldIndex, split_fields
from corpusmill.mlm import MlmDataset, collate
from corpusmill.text.vocab.export import export_parsed
from corpusmill.vocab import write_tfidf
from tests.text.mlm.support import invented_text, mill

CLEAN = "0.651/0.168/9:12,5:8,6:9; 1/1e-05/7:20*21\n1/2/7:8\n\n0.5/3/8:9\n"


def exported(folder, tfidf_range=None):
    shards = sorted(folder.glob("text/corpus/shards/*/analyses"))
    export_parsed(tfidf_range, shards, None, folder / "vocab", folder / "parsed.txt")
    return (folder / "parsed.txt").read_text()


def tfidf(folder, text, *arguments):
    (folder / "in.txt").write_text(text)
    write_tfidf(folder / "in.txt", folder / "out.txt", *arguments)
    return (folder / "out.txt").read_text()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace("; ", ";").replace("\n\n", "\n\n\n"),
    ],
)
def test_parsed_text_is_written_back_clean_however_it_was_saved(tmp_path, text):
    mill(tmp_path, text)
    assert exported(tmp_path) == CLEAN + "\n"


def test_the_published_file_is_written_back_unchanged(published, parsed_lines):
    assert exported(published.parent).split("\n") == [*parsed_lines, "", ""]


def test_a_read_only_file_is_read_and_its_end_ends_a_document(tmp_path):
    source = tmp_path / "corpus.txt"
    source.write_text("1/1/7:7\n")
    source.chmod(0o444)
    assert MlmDataset(mill(tmp_path, source))[0].stems.tolist() == [3, 7, 4]


def test_without_vocabularies_the_ids_are_kept(tmp_path):
    data = MlmDataset(mill(tmp_path, CLEAN), masked=False)
    assert data[0].pos_tags.tolist() == [3, 9, 7, 7, 7, 4, 8, 4]
    assert data[0].render(data.vocabularies) == ("<CLS> ?:12+?:8+?:9 ?:20 ?:21 ?:8 <SEP> ?:9 <SEP>")


@pytest.mark.parametrize(
    "bad",
    ["Plain words.", "1/1", "1/1/7:7/1", "x/1/7:7", "1//7:7", "1/1/7", "1/1/7:7,5", "1/1/7:-7", ""],
)
def test_a_malformed_line_is_rejected_and_is_no_separator(tmp_path, bad):
    data = MlmDataset(mill(tmp_path, f"1/1/7:7\n1/1/7:9; {bad}\n1/1/7:8\n"))
    (rejection,) = read_rejections(tmp_path / "rejected.tsv")
    assert rejection.source.endswith("0/analyses.txt:2") and rejection.reason == "malformed_line"
    assert rejection.detail.startswith(f"word 2 is {bad!r}")
    assert data[0].render(data.vocabularies).count("?:9") == 0
    assert data[0].stems.tolist() == [3, 7, 8, 4]


def test_line_numbers_and_documents_are_right_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("corpusmill.formats.text.parsed._BLOCK_CHARACTERS", 9)
    mill(tmp_path, CLEAN * 3 + "oops\n" + CLEAN)
    assert read_rejections(tmp_path / "rejected.tsv")[0].source.endswith(":13")
    assert exported(tmp_path) == CLEAN * 4 + "\n"


@pytest.mark.parametrize(("text", "message"), [("\n\n", "no records"), ("a b\n", "1 of 1")])
def test_a_corpus_with_nothing_usable_is_explained(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        mill(tmp_path, text)


def test_unlisted_ids_and_an_empty_stem_are_unknown_and_keep_their_affixes(invented, tmp_path):
    text = "1/1/7:7; 1/1/999:99999,5:999; 1/1/7:,5:6; 1/1/3:3; 1/1/7:8\n"
    settings = {"vocab": {"dir": invented / "vocab"}, "mlm": {"rel_pos_max_distance": 2}}
    batch = collate([MlmDataset(mill(tmp_path, text, **settings), masked=False)[0]])
    assert batch.pos_tags.tolist() == [3, 7, 6, 7, 6, 7, 4]
    assert batch.stems.tolist() == [3, 7, 6, 6, 6, 8, 4]
    assert batch.affixes.tolist() == [4, 6]
    assert batch.rel_pos_arr.count_nonzero() == 14


def test_analysed_text_written_as_parsed_gives_the_same_items(tmp_path):
    text = invented_text(40)
    first = mill(tmp_path / "a", text)
    second = mill(tmp_path / "b", exported(first.parent), vocab={"dir": first / "vocab"})
    batches = [collate(list(MlmDataset(folder))).to_reference() for folder in (first, second)]
    assert batches[0] == batches[1]
    vocab = MlmDataset(first).vocabularies
    idf = vocab.idf[vocab.stems.ids[text[0][0].stems[0]]]
    assert exported(first.parent).startswith(f"1/{idf:.3g}/")


def test_tfidf_counts_a_document_that_shards_cut_as_one(tmp_path):
    text = invented_text(5)
    cut = next(place for place in range(3, len(text)) if text[place - 1] and text[place])
    whole = mill(tmp_path / "whole", text)
    mill(tmp_path / "cut", text[:cut], text[cut:], vocab={"dir": whole / "vocab"})
    scored = exported(tmp_path / "cut", (0.01, 0.24))
    assert scored == exported(whole.parent, (0.01, 0.24)) != exported(whole.parent)


def test_tfidf_needs_no_blank_line_and_takes_an_empty_file(tmp_path):
    assert tfidf(tmp_path, "1/0.24/7:7") == "1/0.997/7:7\n\n"
    assert tfidf(tmp_path, "") == ""


def test_tfidf_splits_at_spaces_keeps_empty_stems_and_does_not_overflow(tmp_path):
    assert tfidf(tmp_path, "1/-1e9/7:,5:6\n \n1/0.01/7:7\n") == "1/0/7:,5:6\n\n1/0.00391/7:7\n\n"


def test_tfidf_names_a_malformed_line_and_writes_nothing(tmp_path):
    with pytest.raises(UserError, match=r"in\.txt:2: word 1 is 'oops'"):
        tfidf(tmp_path, "1/1/7:7\noops\n")
    assert not (tmp_path / "out.txt").exists()


def test_a_narrower_range_spreads_the_published_scores(tmp_path, parsed_lines):
    text = "\n\n".join("\n".join(parsed_lines[start : start + 20]) for start in range(0, 400, 20))

    def deciles(*arguments):
        scores = re.findall(r"/([^/]+)/\d+:", tfidf(tmp_path, text, *arguments))
        return statistics.quantiles(map(float, scores), n=10)

    assert deciles()[-1] < 0.01
    assert deciles((0, 0.005))[0] < 0.1 and deciles((0, 0.005))[-1] > 0.9


@settings(deadline=None)  # The first example compiles.
@given(st.lists(st.lists(st.text("01\0", max_size=70) | st.text("01").map(("0" * 64).__add__))))
def test_equal_fields_and_only_those_share_a_number(blocks):
    seen = []
    index = FieldIndex(lambda field: seen.append(field) or len(seen) - 1)
    for block in blocks * 2:
        texts = [text.encode() for text in block]
        content = b"".join(b"a/b/%s\n" % text for text in texts)
        fields, _, _ = split_fields(np.frombuffer(content, np.uint8))
        assert [seen[number] for number in index.look_up(content, fields[2])] == texts
    assert len(seen) == len(set(seen))

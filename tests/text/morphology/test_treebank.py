import pytest

from corpusmill.config.root import Config
from corpusmill.corpora.text.shards import scan_text_corpora
from corpusmill.corpora.text.treebank import read_treebank
from corpusmill.formats.text.analyses import gather_analyses
from corpusmill.records import Analysis, Rejection, TextShard, TextSpan
from corpusmill.workflow.planning.cache import ScanCache


def row(number, form, lemma="_", upos="_", features="_"):
    return "\t".join([str(number), form, lemma, upos, "_", features, *"____"]) + "\n"


SPANISH = (
    "# newdoc id = one\n# text = Vámonos.\n"
    + row("1-2", "Vámonos")
    + row(1, "Vamos", "Ir", "VERB", "Mood=Imp|Number[psor]=Plur")
    + row(2, "nos", "yo", "PRON", "Case=Acc,Dat")
    + row("2.1", "ya", "ya", "ADV")
    + row(3, "#", "#", "PUNCT")
    + "\n"
    + row(1, "New York")
    + "\n# newdoc\n"
    + row(1, "_", "_", "SYM")
)
EXPECTED = [
    [
        Analysis("VERB", ("VERB:ir",), ("UD:Mood:Imp", "UD:Number[psor]:Plur")),
        Analysis("PRON", ("PRON:yo",), ("UD:Case:Acc,Dat",)),
        Analysis("PUNCT", ("PUNCT:#",)),
    ],
    [Analysis("X", ("X:new york",))],
    [],
    [Analysis("SYM", ("SYM:_",))],
    [],
]


def read(tmp_path, content):
    content = content if isinstance(content, bytes) else content.encode()
    (tmp_path / "t.conllu").write_bytes(content)
    span = TextSpan(str(tmp_path / "t.conllu"), 0, len(content), 1, "", True)
    return list(read_treebank(TextShard("0", "conllu", (span,))))


@pytest.mark.parametrize(
    "text",
    [SPANISH, "\ufeff" + SPANISH.replace("\n", "\r\n"), SPANISH.replace("\n\n", "\n \t\n\n")],
)
def test_words_documents_multiword_tokens_and_empty_nodes(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_documents_are_the_same_however_the_file_is_sharded(tmp_path, line_end):
    path = tmp_path / "t.conllu"
    comments = ["# newdoc\n", "", "# sent_id = 1\n# newdoc id = d\n"]
    text = "".join(f"{comments[n % 3]}{row(1, f'word{n}')}\n" for n in range(900))
    path.write_text(text, newline=line_end)
    corpora = {"it": {"path": path, "format": "conllu"}}
    config = Config.model_validate({"text": {"corpora": corpora, "shard_mb": 0.004}})
    shards = scan_text_corpora(config, {}, ScanCache())["it"]
    analyses = [gather_analyses(read_treebank(shard)) for shard in shards]
    assert {shard.ends_document for shard in analyses} == {True, False}
    assert sum(len(shard.document_offsets) - 1 for shard in analyses) == 600


@pytest.mark.parametrize(
    ("line", "detail"),
    [
        (row(2, "b").replace("\t", " ").encode(), "10 tab-separated columns"),
        (row(1, "b").encode(), "word 2 should come next"),
        (row("two", "b").encode(), "two"),
        (row(2, "é").encode("cp1252"), "encoding"),
    ],
)
def test_a_bad_line_costs_only_its_sentence(tmp_path, line, detail):
    content = row(1, "a").encode() + line + b"\n" + row(1, "c").encode()
    rejection, *kept = read(tmp_path, content)
    assert isinstance(rejection, Rejection) and detail in rejection.detail
    assert rejection.source == f"{tmp_path / 't.conllu'}:2"
    assert kept == [[Analysis("X", ("X:c",))], []]


def test_every_word_of_a_real_treebank_is_kept(shared, tmp_path):
    text = (shared / "data/ud-turkish-boun/tr_boun-ud-dev.conllu").read_text("utf-8")
    words = sum(line.split("\t")[0].isdigit() for line in text.split("\n"))
    sentences = read(tmp_path, text)
    assert sum(map(len, sentences)) == words
    assert sentences[0][0].stems == ("NOUN:fakülte",)


def test_conllu_plus_names_its_own_columns(tmp_path):
    content = "# global.columns = ID UPOS FORM MY:TAG\n1\tNOUN\tMill\t*\n"
    assert read(tmp_path, content) == [[Analysis("NOUN", ("NOUN:mill",))], []]


@pytest.mark.parametrize("start", ["", "\ufeff", "\n"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_conllu_plus_keeps_its_columns_in_every_shard(tmp_path, start, line_end):
    path = tmp_path / "t.conllup"
    rows = "".join(f"1\t*\tMills{n}\tmill\tNOUN\n\n" for n in range(900))
    header = "# global.columns = ID PARSEME:MWE FORM LEMMA UPOS\n"
    path.write_text(start + header + rows, newline=line_end)
    corpora = {"it": {"path": path, "format": "conllu"}}
    config = Config.model_validate({"text": {"corpora": corpora, "shard_mb": 0.004}})
    shards = scan_text_corpora(config, {}, ScanCache())["it"]
    sentences = [sentence for shard in shards for sentence in read_treebank(shard) if sentence]
    assert len(shards) > 1
    assert sentences == [[Analysis("NOUN", ("NOUN:mill",))]] * 900


def test_a_treebank_without_its_words_is_named(tmp_path, caplog):
    read(tmp_path, row(1, "_", "_", "DET") + row(2, "_", "_", "NOUN") + "\n" + row(1, "mill"))
    assert "has no words in 1 sentence," in caplog.text

import pytest

from corpusmill.config.load import load_config
from corpusmill.errors import UserError
from tests.support import ROOT, Project, run

CORPUS = "text:\n  corpora:\n    pages: {path: pages.txt}\n"


def load(folder, text, encoding="utf-8"):
    (folder / "my.yaml").write_bytes(text.encode(encoding))
    return load_config(folder / "my.yaml")


def test_paths_are_relative_to_the_config(tmp_path):
    config = load(tmp_path, CORPUS)
    assert config.output_dir == tmp_path / "results"
    assert config.text.corpora["pages"].path == tmp_path / "pages.txt"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CORPUS.replace("\n", "\r\n"), "utf-8-sig"),
        (CORPUS, "utf-16"),
        (f"---\n\n# Title\n{CORPUS}\n\nspeech:\n", "utf-8"),
    ],
)
def test_a_config_saved_another_way_means_the_same(tmp_path, text, encoding):
    assert load(tmp_path, text, encoding) == load(tmp_path, CORPUS)


@pytest.mark.parametrize("name", ["no", "2024", "010", "1.10"])
def test_a_corpus_keeps_the_name_it_was_given(tmp_path, name):
    assert list(load(tmp_path, CORPUS.replace("pages:", f"{name}:")).text.corpora) == [name]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{CORPUS}ouput_dir: x", "ouput_dir: unknown key. Did you mean `output_dir`?"),
        (
            f"{CORPUS}  mlm: {{max_seq_length: 9}}",
            "text.mlm.max_seq_length: unknown key. Did you mean `max_seq_len`?",
        ),
        (
            CORPUS.replace("path", "Path"),
            "text.corpora.pages.Path: unknown key. Did you mean `path`?",
        ),
        (f"{CORPUS}zzz: 1", "The keys here are: output_dir, seed"),
        (f"{CORPUS}device: gpu", "device: Input should be 'auto', 'cpu' or 'cuda', not 'gpu'"),
        (f"{CORPUS}speech: recordings", "speech: expected `key: value` settings, not 'recordings'"),
        (CORPUS + CORPUS, "`text` is repeated"),
        (CORPUS.replace("pages:", "../up:"), "'../up' cannot name a corpus's folder"),
        (CORPUS.replace("pages:", "vocab:"), "'vocab' cannot name a corpus's folder"),
        (f"{CORPUS}output_dir: a{{b}}", "has a brace"),
        (CORPUS.replace("    ", "\t"), "line 3"),
        (f"{CORPUS}output_dir:", "output_dir: it has no value"),
        ("seed: 1", "there is no corpus"),
        ("", "holds no `key: value` settings"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(UserError) as error:
        load(tmp_path, text)
    assert message in str(error.value)


def test_snakemake_names_a_mistake_without_a_traceback(tmp_path):
    result = Project(tmp_path, {"speach": {}}).snakemake(check=False)
    assert result.returncode != 0
    assert "Did you mean `speech`?" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_missing_config_is_named(tmp_path):
    result = run("corpusmill", "build", tmp_path / "gone.yaml", check=False)
    assert result.returncode == 1
    assert (
        result.stderr
        == f"Error: Cannot read the config {tmp_path}/gone.yaml: No such file or directory.\n"
    )


@pytest.mark.parametrize(
    "example", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda p: p.name
)
def test_an_example_is_a_valid_config(example):
    config = load_config(example)
    assert config.speech.corpora or config.text.corpora

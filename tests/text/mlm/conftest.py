import pytest

from tests.text.mlm.reference import load_reference, reference_vocab
from tests.text.mlm.support import invented_text, mill


@pytest.fixture(scope="session")
def reference(shared):
    return load_reference(shared)


@pytest.fixture(scope="session")
def kinyabert(shared):
    return shared / "data" / "kinyabert"


@pytest.fixture(scope="session")
def their_vocab(reference, kinyabert):
    vocab = reference_vocab(reference, kinyabert / "vocab")
    vocab.compute_subsampling_weights()
    return vocab


@pytest.fixture(scope="session")
def parsed_lines(kinyabert):
    return (kinyabert / "qnli" / "dev_input1_parsed.txt").read_text().splitlines()


@pytest.fixture(scope="session")
def frozen(kinyabert):
    sets = {"dictionary": kinyabert / "reduced_affix_dict_34008.csv"}
    return {"dir": kinyabert / "vocab", "affix_sets": sets}


@pytest.fixture(scope="session")
def published(tmp_path_factory, kinyabert, frozen):
    """text/mlm of the published parsed file."""
    source = kinyabert / "qnli" / "dev_input1_parsed.txt"
    folder = tmp_path_factory.mktemp("published")
    return mill(folder, source, vocab=frozen, mlm={"rel_pos_max_distance": 5})


@pytest.fixture(scope="session")
def invented(tmp_path_factory):
    """text/mlm of two invented shards, with two stored epochs."""
    settings = {"max_seq_len": 64, "epochs": 2, "rel_pos_max_distance": 3}
    shards = invented_text(150), invented_text(150, seed=1)
    return mill(tmp_path_factory.mktemp("invented"), *shards, mlm=settings)

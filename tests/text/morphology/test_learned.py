import json
import random
from collections import Counter

import numpy as np
import pytest

from corpusmill.config.text.analyzer import LearningSettings
from corpusmill.errors import UserError
from corpusmill.morphology import Analysis, load_analyzer
from corpusmill.text.morphology.counts import WordCounts
from corpusmill.text.morphology.lattice import Lattice, number_substrings
from corpusmill.text.morphology.learning import learn_analyzer
from corpusmill.text.morphology.trie import Trie
from tests.text.morphology.languages import MORPHEMES, NOUNS, VERBS, sentences

UNSEEN = "".join(VERBS[0])
TEXT = [line for line in sentences(2000) if UNSEEN not in line]


def learn(folder, text, seed=0, **settings):
    learn_analyzer(WordCounts.of(text), LearningSettings(**settings), seed, folder)
    return load_analyzer(folder)


def texts(names):
    return [name.split(":")[-1] for name in names]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned") / "analyzer"
    learn(folder, TEXT, classes=4)
    return folder


def test_prefixes_and_suffixes_are_told_apart(folder):
    na, noun, verb, mark = load_analyzer(folder).analyse(f"NA {''.join(NOUNS[0])} {UNSEEN}:")
    assert (na.stems, na.affixes) == (("I:na",), ())
    assert (noun.stems, texts(noun.affixes)) == ((f"I:{NOUNS[0][1]}",), ["umu"])
    assert (verb.stems, texts(verb.affixes)) == ((f"I:{VERBS[0][0]}",), ["lar"])
    assert (noun.affixes[0][:4], verb.affixes[0][:4]) == ("PRE:", "SUF:")
    assert mark == Analysis("PT", ("PT::",))


def test_induced_classes_separate_nouns_from_verbs(folder):
    analyzer = load_analyzer(folder)
    nouns, verbs = (
        Counter(analyzer.analyse("".join(word))[0].tag for word in words)
        for words in (NOUNS, VERBS)
    )
    assert (nouns & verbs).total() < 0.02 * len(MORPHEMES)
    assert verbs[analyzer.analyse(UNSEEN)[0].tag] > 20


@pytest.mark.parametrize("kind", ["sentencepiece", "youtokentome"])
def test_a_rare_stem_becomes_subwords_that_spell_the_word(tmp_path, kind):
    pytest.importorskip(kind)
    analyzer = learn(tmp_path / "analyzer", [*TEXT[:200], "Zzhrrkv"], subwords=kind)
    for word in ("zzhrrkv", "gkkbzt"):
        (analysis,) = analyzer.analyse(word)
        assert len(analysis.stems) > 1 and not analysis.affixes
        assert all(stem.startswith("T:") for stem in analysis.stems)
        assert "".join(texts(analysis.stems)) == f"▁{word}"
    assert all(analysis.stems for analysis in analyzer.analyse("日本 ▁ 1999 \u0301"))


def test_clauses_in_a_large_unspaced_script_share_subwords(tmp_path):
    rng = random.Random(0)
    words = [chr(0x4E00 + 2 * n) + chr(0x4E01 + 2 * n) for n in range(60)]
    clauses = ["".join(rng.choices(words, k=25)) for _ in range(101)]
    (unseen,) = learn(tmp_path / "analyzer", clauses[1:]).analyse(clauses[0])
    assert "".join(texts(unseen.stems)) == f"▁{clauses[0]}"
    assert len(set(texts(unseen.stems)) & set(words)) >= 10


def test_substrings_are_numbered_by_their_text():
    lattices = [Lattice(["banana", "𝔞n"]), Lattice(["nab"])]
    ids, counts = number_substrings(lattices)
    found = [text for lattice in lattices for text in lattice.substrings().texts(lattice.text)]
    numbers = dict(zip(found, np.concatenate(ids), strict=True))
    assert {text: counts[number] for text, number in numbers.items()} == Counter(found)
    assert len(counts) == len(numbers)


def test_the_trie_finds_what_each_lexicon_has_for_every_substring():
    lexicons = [{"an": 3, "banana": 1, "𝔞": 2, "a n": 9}, {}, {"a": 5, "nab": 4, "bananas": 6}]
    lattice, trie = Lattice(["banana", "nab", "𝔞n", "z"]), Trie(lexicons)
    texts = lattice.substrings().texts(lattice.text)
    expected = [[lexicon.get(text, 0) for text in texts] for lexicon in lexicons]
    assert trie.counts[:, trie.find_substrings(lattice)].tolist() == expected


def test_a_word_is_analysed_alike_alone_and_among_others(folder):
    words = [*MORPHEMES, "umuzzzlar"]
    together = load_analyzer(folder).analyse(" ".join(words))
    alone = load_analyzer(folder)
    assert [alone.analyse(word)[0] for word in words[::16]] == together[::16]


def test_the_same_text_and_seed_give_the_same_bytes(folder, tmp_path):
    learn(tmp_path / "again", TEXT, classes=4)
    for path in folder.rglob("*.*"):
        assert (tmp_path / "again" / path.relative_to(folder)).read_bytes() == path.read_bytes()


@pytest.mark.parametrize("text", ["Hi", "1 2 1", "?!", "天下大事" * 30, "a a a a a a"])
def test_any_scrap_of_text_gives_an_analyzer(tmp_path, text):
    analyses = learn(tmp_path / "analyzer", [text]).analyse(f"{text} new 7")
    assert analyses[-1].tag == "NUM"
    assert all(analysis.stems for analysis in analyses)


def test_counts_merge_and_stay_bounded(tmp_path):
    WordCounts.of(["The cat, the dog"]).save(tmp_path / "words.json")
    counts = WordCounts.of(["the cat"])
    counts.add(WordCounts.load(tmp_path / "words.json"), max_words=2)
    assert counts.words == {"the": 3, "cat": 2}
    assert (counts.pairs["the cat"], counts.pairs[" the"], counts.pairs["dog "]) == (2, 2, 1)


@pytest.mark.parametrize(
    ("header", "message"),
    [(None, "does not hold"), ({"version": 99}, "Upgrade"), ({"version": 1}, "damaged")],
)
def test_a_folder_that_is_no_analyzer_is_explained(tmp_path, header, message):
    if header:
        (tmp_path / "analyzer.json").write_text(json.dumps(header))
    with pytest.raises(UserError, match=message):
        load_analyzer(tmp_path)

"""Which sentences go, by the two jobs alone."""

import random

import pytest

from benchmarks import messy_text
from benchmarks.web_text import score
from corpusmill.config.text.cleaning import CleanSettings
from corpusmill.errors import UserError
from corpusmill.formats.text.fates import Fate, read_fates
from corpusmill.formats.text.sentences import SentenceFile
from corpusmill.records import TextShard, TextSpan
from corpusmill.text.cleaning.clean import clean_text
from corpusmill.text.sifting.sift import Sieve, sift_sentences


def invented(count, seed=0, consonants="bkmnrst", vowels="aiu", words=8):
    """Sentences in a language of these sounds."""
    draw = random.Random(seed)

    def word():
        return "".join(draw.choice(consonants) + draw.choice(vowels) for _ in range(3))

    return [" ".join(word() for _ in range(words)).capitalize() + "." for _ in range(count)]


def foreign(count):
    return invented(count, 1, "bdlmpsv", "aeo")


def shard_of(path):
    span = TextSpan(str(path), 0, path.stat().st_size, 1, "", ends_file=True)
    return TextShard("0", "raw", (span,))


def sift(folder, *shards, clean=None, deduplicate=False, held_out=0, sample=None):
    """Each fate's sentences. A shard is a file, or a list of documents."""
    settings, folders = None if clean is None else CleanSettings(**clean), []
    for number, shard in enumerate(shards):
        folders.append(folder / f"web/shards/{number}/sentences")
        folders[-1].parent.mkdir(parents=True)
        if isinstance(documents := shard, list):
            shard = folder / f"{number}.txt"
            shard.write_text("\n\n".join(map("\n".join, documents)), encoding="utf-8")
        clean_text(shard_of(shard), folders[-1], settings)
    sieve = Sieve(deduplicate, held_out, 0, {"web": settings} if settings else {})
    sift_sentences(sieve, ["web"], folders, [], folder / "sifted", folder / "dropped.tsv", sample)
    found = {fate: [] for fate in Fate}
    for one in folders:
        for line, fate in zip(SentenceFile(one), read_fates(folder / "sifted", one), strict=True):
            found[fate].append(line)
    return found


def pages(sentences, size=6):
    return [sentences[start : start + size] for start in range(0, len(sentences), size)]


@pytest.mark.parametrize("strangers", [0, 3, 200])
def test_other_languages_go_even_from_a_shard_of_their_own(tmp_path, strangers):
    own, others = invented(300), [*foreign(strangers), "这是一个很好的例子。"]
    found = sift(tmp_path, [own], [others], clean={})
    assert (found[Fate.TRAIN], found[Fate.OTHER_LANGUAGE]) == (own, others)


def test_a_sample_chooses_the_language_and_losing_most_of_a_corpus_stops(tmp_path):
    (tmp_path / "sample.txt").write_text("\n".join(invented(60, seed=2)))
    text, sample = [invented(100), foreign(300)], [shard_of(tmp_path / "sample.txt")]
    with pytest.raises(UserError, match=r"drop 75%.*\n  300 sentences as other_language, such as"):
        sift(tmp_path / "a", text, clean={}, sample=sample)
    found = sift(tmp_path / "b", text, clean={"max_dropped_share": 1}, sample=sample)
    assert found[Fate.TRAIN] == invented(100)


@pytest.mark.parametrize("lines", [["12 34", "{}"], ["<p></p>"]])
def test_leaving_nothing_stops(tmp_path, lines):
    with pytest.raises(UserError, match=r"drop 100%|leaves nothing"):
        sift(tmp_path, [lines], clean={"max_dropped_share": 1})


def test_boilerplate_goes_and_a_reprinted_article_stays(tmp_path):
    head, foot, *own = invented(128)
    framed = [[head, *page, f"{foot[:-1]} {n}/{n + 1}"] for n, page in enumerate(pages(own))]
    text = framed + [own[:6]] * 7
    found = sift(tmp_path, text[::2], text[1::2], clean={})
    assert (len(found[Fate.BOILERPLATE]), set(found[Fate.TRAIN])) == (42, set(own))


def test_near_duplicates_go_across_shards(tmp_path):
    own = [*invented(4), *invented(1, 1, words=4), *invented(1, 2, words=40), "Uyu ni umwana."]
    words = [sentence.split() for sentence in own]
    copies = [
        words[0][1:],
        ["Kandi", *words[1]],
        [*words[2][:3], "kandi", *words[2][4:]],
        [own[4][:9] + own[4][10:]],
        ["Kandi", *words[5][1:20], *words[5][21:30], "kandi", *words[5][30:]],
    ]
    copies, other = [*map(" ".join, copies)], "Uyu ni umugabo."
    repeat = own[3].upper().replace(" ", ", ")
    found = sift(tmp_path, [own], [[*copies, repeat, other]], deduplicate=True)
    assert found[Fate.TRAIN] == [*own, other]
    assert (found[Fate.NEAR_DUPLICATE], found[Fate.REPEAT]) == (copies, [repeat])


def test_a_copied_document_goes_whole_but_not_one_that_quotes_many(tmp_path):
    added, comment, *own = invented(122)
    text = [*pages(own), [*own[:5], added], [*own[10::25], comment]]
    assert sift(tmp_path, text, deduplicate=True)[Fate.TRAIN] == [*own, comment]


@pytest.mark.parametrize("deduplicate", [False, True])
def test_no_held_out_sentence_is_in_train_with_other_case_or_punctuation(tmp_path, deduplicate):
    own = invented(300, consonants="kßş", vowels="ıiσ", words=3)
    shouted = [f"«{line.upper().replace('I', 'İ', 1).replace(' ', ' - ')[:-1]}»" for line in own]
    found = sift(tmp_path, pages(own), [shouted], held_out=0.2, deduplicate=deduplicate)
    number = {line: n % 300 for n, line in enumerate(own + shouted)}
    train, held = ({number[line] for line in found[fate]} for fate in (Fate.TRAIN, Fate.HELD_OUT))
    assert len(held) > 50 and not train & held and len(train | held) == 300


def test_planted_faults_in_turkish(tmp_path, shared):
    own = messy_text.distinct(
        [s for s in messy_text.turkish() if s.count(".") == 1 == s[-1].count(".")]
    )
    planted = messy_text.write_messy_text(tmp_path / "in", own, messy_text.foreign(), seed=2)
    found = sift(tmp_path, *(tmp_path / "in").iterdir(), clean={}, deduplicate=True)
    scores = score(planted, found[Fate.TRAIN])
    assert scores.pop("sentences with markup or mojibake") == "0"
    shares = {name: float(value.partition("%")[0]) for name, value in scores.items()}
    assert shares["true sentences kept"] >= 97 and min(shares.values()) >= 95


def test_a_corpus_that_is_repeated_whole_is_no_boilerplate(tmp_path):
    own = invented(60)
    assert sift(tmp_path, pages(own, 3) * 60, clean={}, deduplicate=True)[Fate.TRAIN] == own

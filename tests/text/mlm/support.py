"""Small corpora, and the workflow's jobs run on them without Snakemake."""

import random
from pathlib import Path

from corpusmill.config.text.section import TextSettings
from corpusmill.formats.rejections import write_rejections
from corpusmill.formats.text.analyses import gather_analyses
from corpusmill.formats.text.written import noting_written
from corpusmill.records import Analysis, TextShard, TextSpan
from corpusmill.text.cleaning.clean import clean_text
from corpusmill.text.mlm.pack import pack_items
from corpusmill.text.mlm.store import mask_items
from corpusmill.text.sifting.sift import Sieve, sift_sentences
from corpusmill.text.vocab.build import build_vocabularies
from corpusmill.text.vocab.count import list_text_rejections, merge_counts
from corpusmill.text.vocab.read import read_parsed


def word(stems: str, *affixes: str, tag: str = "X") -> Analysis:
    return Analysis(tag, tuple(stems.split()), affixes)


def invented_text(documents: int, seed: int = 0) -> list[list[Analysis]]:
    """Sentences of inflected, bare and subword words, with an empty one after each document."""
    draw = random.Random(seed)

    def one() -> Analysis:
        if draw.random() < 0.1:
            return word(" ".join(f"T:{draw.randrange(9)}" for _ in range(3)), tag="T")
        affixes = [f"V:{slot}:{draw.choice('abc')}" for slot in range(draw.randrange(3))]
        return word(f"V:{draw.randrange(40)}", *affixes, tag=draw.choice("ABCDE"))

    sentences = []
    for _ in range(documents):
        sentences += [
            [one() for _ in range(draw.randint(1, 15))] for _ in range(draw.randint(1, 6))
        ]
        sentences.append([])
    return sentences


def mill(folder: Path, *shards, seed=0, threads=1, **settings) -> Path:
    """Build `folder`/mlm. A shard is a list of analysed sentences, parsed text or a parsed file."""
    text = TextSettings(**settings)
    names = [str(number) for number in range(len(shards))]
    analyses = [folder / "text/corpus/shards" / name / "analyses" for name in names]
    for shard, path in zip(shards, analyses, strict=True):
        _analyse(shard, path)
    counts, vocab, mlm = folder / "corpus", folder / "vocab", folder / "mlm"
    sifted = folder / "sifted" if text.deduplicate or text.mlm.held_out else None
    if sifted:
        sieve = Sieve(text.deduplicate, text.mlm.held_out, seed)
        texts = [path for path in (a.with_name("sentences") for a in analyses) if path.exists()]
        parsed = [] if texts else analyses
        sift_sentences(sieve, ["corpus"], texts, parsed, sifted, folder / "dropped.tsv")
    merge_counts("corpus", 0.5, None, analyses, sifted, counts)
    list_text_rejections(None, analyses, folder / "rejected.tsv")
    build_vocabularies(text.vocab, [counts], vocab)
    items = [mlm / "items" / "corpus" / name for name in names]
    items[0].parent.mkdir(parents=True)
    for source, target in zip(analyses, items, strict=True):
        pack_items(text.mlm.max_seq_len, source, sifted, vocab, target)
    outputs = [mlm / name for name in ("masks", "vocab", "summary.json", "index.json")]
    mask_items(text.mlm, seed, items, vocab, *outputs, threads=threads)
    return mlm


def _analyse(shard, output: Path) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(shard, list):
        gather_analyses(shard).save(output)
        with noting_written(output) as note:
            for sentence in filter(None, shard):
                note(repr(sentence))
        write_rejections(output / "rejected.tsv", [])
        lines = tuple(repr(sentence) if sentence else "" for sentence in shard)
        text = TextShard("0", "transcripts", lines=lines, split_sentences=False)
        clean_text(text, output.with_name("sentences"))
        return
    if isinstance(shard, str):
        output.with_suffix(".txt").write_bytes(shard.encode())
        shard = output.with_suffix(".txt")
    span = TextSpan(str(shard), 0, shard.stat().st_size, 1, "", ends_file=True)
    read_parsed(TextShard("0", "parsed", (span,)), output)


def stem_names(data) -> list[list[str]]:
    """Each item's stems, unmasked."""
    return [[stem for _, stem, _ in item.morphemes(data.vocabularies)] for item in data]


def expected_stems(sentences) -> list[str]:
    return [s for line in sentences for s in [s for w in line for s in w.stems] or ["<SEP>"]]

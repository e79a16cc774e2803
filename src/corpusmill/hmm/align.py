"""Aligning one shard."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np

from corpusmill.files import write_records
from corpusmill.formats.alignments import Alignment, Tokens, Word, encode_pdfs
from corpusmill.formats.rejections import write_rejections
from corpusmill.hmm.frontend import Floats, NormalizedShard, with_deltas
from corpusmill.hmm.gmm import powers
from corpusmill.hmm.graph import build_graph
from corpusmill.hmm.model import Aligner, write_symbols
from corpusmill.hmm.search import Band, best_path
from corpusmill.hmm.spelling import spell
from corpusmill.normalize import written_words
from corpusmill.records import Rejection, Transcript

log = logging.getLogger(__name__)

Scorer = Callable[[Floats, int, int], Floats]


def realign_shard(
    transcripts, refine, aligner, features, previous, output, scorer, seeds=None, threads=1
):
    align_shard(transcripts, refine, aligner, features, output, seeds, threads, scorer)


def align_shard(
    transcripts: list[Transcript],
    refine: bool,
    aligner: Path,
    features: Path,
    output: Path,
    seeds: Path | None = None,
    threads: int = 1,
    scorer: Scorer | None = None,
) -> None:
    model, shard = Aligner.load(aligner), NormalizedShard(features, transcripts)
    ids = {symbol: number for number, symbol in enumerate(model.symbols)}
    output.mkdir()
    records, rejections = [], []
    with (output / "ali.ark").open("wb") as archive:
        for transcript in (t for t in transcripts if t.id in shard):
            heard, written = shard.hear(transcript.id), written_words(transcript.text)
            graph = build_graph(
                [spell(w, model.lexicon) for w in written], model.acoustics.inventory
            )
            if scorer:
                scores = scorer(heard.fbank, 0, len(heard.fbank))
            else:
                scores, _ = model.acoustics.mixtures.score(powers(with_deltas(heard.cepstra)))
            arcs = graph.arcs(model.acoustics.transitions)
            path = best_path(
                arcs, graph.pdfs, 0.2 * scores, Band.full(len(scores), len(graph.pdfs))
            )
            if path is None:
                rejections.append(Rejection(transcript.id, "", "transcript_too_long", ""))
                continue
            edges = np.searchsorted(graph.blocks[path], np.arange(1, 2 * len(written) + 1)) / 100
            edges = np.minimum(edges, shard.stored.entries[transcript.id].duration_s).tolist()
            words = [Word(w, *edges[2 * i : 2 * i + 2], 1.0) for i, w in enumerate(written)]
            units = graph.units[path]
            firsts = np.flatnonzero((np.diff(units, prepend=-1) != 0) & (units >= 0))
            symbols = [ids.get(graph.contexts[unit].symbol, 1) for unit in units[firsts]]
            archive.write(f"{transcript.id} ".encode())
            tokens = Tokens(0.01, len(path), firsts.tolist(), symbols)
            records.append(Alignment(transcript.id, archive.tell(), 1.0, False, words, tokens))
            archive.write(encode_pdfs(graph.pdfs[path]))
    write_records(output / "index.jsonl", records)
    write_rejections(output / "rejected.tsv", rejections)
    write_symbols(output / "tokens.txt", model.symbols)
    log.info("Aligned %d utterances; rejected %d.", len(records), len(rejections))

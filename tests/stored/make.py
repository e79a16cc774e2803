"""Makes the stored cases again: python -m tests.stored.make

It needs eSpeak NG's library, Kaldi's programs and KinyaBERT's loader. The tests then need none.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from corpusmill.vocab import Vocabularies
from starter.voices import Synthesiser
from tests import support
from tests.formats.kaldi.tables import kaldi_output, random_features, save_posteriors
from tests.formats.kaldi.test_same_as_kaldi import posteriors
from tests.stored.cases import BATCH, KALDI, KALDI_RUNS, MAX_SEQ_LEN, SPEECH, masked_items, plain
from tests.text.mlm.reference import load_reference, options, reference_vocab
from tests.text.mlm.test_reference import gather, lines_of

_RATE, _PAUSE_FRAMES = 16000, 30
_VOICES = {"es+m3": 150, "es+f2": 165}
_SENTENCES = [
    "Mañana llevamos fruta fresca para nuestra familia",
    "Los niños suben juntos, mientras llueve fuera",
    "Siempre compramos leche, sal, miel y naranjas",
    "Nadie sabe dónde duerme ese gato negro",
    "Su hermana lee novelas largas cada noche",
    "Felipe vende flores rojas junto al mercado",
    "Muchos marineros salen solos, sin mapa ni faro",
    "Necesito cinco sillas nuevas para la sala",
    "La luna sube lenta sobre las montañas",
    "Rosa mezcla harina, limón y mucha nata",
    "Ese señor nunca firma sus cartas",
    "Luego seguimos hasta la fuente seca",
]


def make_speech():
    synthesiser, random, spans = Synthesiser(), np.random.default_rng(0), {}
    for number, text in enumerate(_SENTENCES):
        voice, pace = [*_VOICES.items()][number % len(_VOICES)]
        samples, frames = synthesiser.timed(text, voice, pace)
        assert len(frames) == len(text.split())
        samples = np.pad(samples, _PAUSE_FRAMES * _RATE // 100)
        audio = SPEECH / voice[-2:] / f"{number:02}.opus"
        audio.parent.mkdir(parents=True, exist_ok=True)
        noisy = 0.7 * samples + random.normal(0, 0.0005, len(samples))
        soundfile.write(audio, noisy, _RATE, "OPUS", format="OGG", compression_level=0.95)
        audio.with_suffix(".txt").write_text(f"{text}\n", encoding="utf-8")
        spans[audio.stem] = ((np.array(frames) + _PAUSE_FRAMES) / 100).tolist()
    (SPEECH.parent / "words.json").write_text(json.dumps(spans) + "\n")


def make_kaldi():
    KALDI.mkdir(exist_ok=True)
    lengths = {"a-1": 11, "b": 1, "c": 8}
    with (KALDI / "feats.txt").open("w") as feats, (KALDI / "ali.txt").open("w") as ali:
        for key, rows in random_features(lengths).items():
            print(
                key,
                "[",
                *("\n" + " ".join(f"{x:.3f}" for x in row) for row in rows),
                "]",
                file=feats,
            )
            print(key, *range(7, 7 + len(rows)), file=ali)
    save_posteriors(KALDI / "post.txt", posteriors(lengths, 0, 0.1))
    for program, _, arguments, output in KALDI_RUNS:
        kaldi_output(support.KALDI, program, *arguments.split(), f"ark:{output}", cwd=KALDI)


def make_batch(folder):
    reference, (items, text, draws) = load_reference(support.SHARED), masked_items(folder)
    tables = folder / "vocab"
    ours = Vocabularies.load(tables)
    vocab = reference_vocab(reference, tables, verb_min_count=2, other_token_min_count=1)
    sets = reference.AffixSetVocab(
        tables / "reduced_affix_dict.csv", tables / "reduced_affix_dict_map.csv"
    )

    def parsed(word):
        stems = "*".join(str(ours.stems.ids[stem]) for stem in word.stems)
        affixes = "".join(f",1:{ours.affixes.ids[affix]}" for affix in word.affixes)
        return f"1/1/{ours.tags.ids[word.tag]}:{stems}{affixes}"

    lines, table = ["; ".join(map(parsed, one)) for one in text], items[0].schema.rel_pos_dict()
    theirs = [
        gather(reference, vocab, sets, own, choices, options(), table, MAX_SEQ_LEN)
        for own, choices in zip(lines_of(items, lines), draws, strict=True)
    ]
    batch = plain(reference.morpho_seq_collate_wrapper(theirs))
    BATCH.write_text(json.dumps(batch, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    make_speech()
    make_kaldi()
    with tempfile.TemporaryDirectory() as name:
        make_batch(Path(name))

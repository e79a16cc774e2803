"""The table of stages, and the targets that users ask for."""

from typing import NamedTuple

# The module that plans each stage, and the corpora that it needs: speech is audio with transcripts.
# They are in the order of the build, since a planner may ask what the earlier ones planned.
STAGES: dict[str, str | None] = {
    "corpusmill.speech.recognition.plan": "speech",
    "corpusmill.speech.book.plan": "speech",
    "corpusmill.speech.transcripts.plan": "speech",
    "corpusmill.speech.features.plan": "audio",
    "corpusmill.speech.align.pretrained.plan": "speech",
    "corpusmill.speech.align.encoder.plan": "speech",
    "corpusmill.speech.align.hmm.plan": "speech",
    "corpusmill.speech.align.realignment.plan": "speech",
    "corpusmill.speech.segments.plan": "audio",
    "corpusmill.speech.export.plan": "audio",
    "corpusmill.speech.export.documents.plan": "speech",
    "corpusmill.speech.egs.plan": "speech",
    "corpusmill.speech.splice.plan": "speech",
    "corpusmill.speech.selection.plan": "audio",
    "corpusmill.text.cleaning.plan": "text",
    "corpusmill.text.sifting.plan": "text",
    "corpusmill.text.morphology.plan": "text",
    "corpusmill.text.vocab.plan": "text",
    "corpusmill.text.mlm.plan": "text",
    "corpusmill.text.probe.plan": "text",
    "corpusmill.text.export.plan": "text",
    "corpusmill.tokenizers.plan": None,
    "corpusmill.speech.recogniser.plan": "speech",
    "corpusmill.report.plan": None,
}

# What a build's fork server imports while Snakemake starts, for each section that has corpora.
SLOW_TO_IMPORT = {
    "speech": (
        "corpusmill.speech.features.extract",
        "corpusmill.formats.audio.playback",
        "corpusmill.speech.transcripts.resolve",
        "corpusmill.speech.align.hmm.training.train",
        "corpusmill.speech.align.hmm.align",
        "corpusmill.speech.segments.cut",
        "corpusmill.speech.segments.measures.sound",
    ),
    "text": ("corpusmill.text.mlm.store", "corpusmill.text.morphology.analyse"),
}

# The packages that can change what the jobs of a module write. An upgrade of one runs them again.
_DECODERS = ("soundfile", "av", "soxr")
_SUBWORDS = ("sentencepiece", "youtokentome")
LIBRARIES = {
    "corpusmill.speech.features.extract": (*_DECODERS, "numpy", "scipy", "numba"),
    "corpusmill.speech.recognition": ("ctranslate2", "faster-whisper"),
    "corpusmill.speech.transcripts": ("unicode-rbnf", "babel"),
    "corpusmill.speech.recogniser": (*_DECODERS, "numpy", "torch"),
    "corpusmill.speech.book": ("numpy", "scipy", "numba", "anyascii"),
    "corpusmill.speech.align.hmm": ("numpy", "scipy", "numba", "anyascii"),
    "corpusmill.speech.align.encoder": (*_DECODERS, "torch", "transformers"),
    "corpusmill.speech.align.pretrained": (
        *_DECODERS,
        "torch",
        "transformers",
        "onnxruntime",
        "sentencepiece",
    ),
    "corpusmill.speech.align.realignment": ("numpy", "numba", "torch"),
    "corpusmill.speech.segments": ("numpy", "scipy"),
    "corpusmill.speech.export": (*_DECODERS, "sentencepiece"),
    "corpusmill.tokenizers": _SUBWORDS,
    "corpusmill.text.cleaning": ("ftfy", "regex"),
    "corpusmill.text.export": ("tokenizers",),
    "corpusmill.text.probe.comparison": ("tokenizers",),
    "corpusmill.text.morphology": (*_SUBWORDS, "regex"),
}

# What `corpusmill freeze` keeps, by its name under frozen/, and the settings it is learned with.
LEARNED_WITH = {
    "aligner": tuple(f"speech.align.{key}" for key in ("lexicon", "graphemes")),
    "speakers": (),
    "tokenizers": (
        *(f"tokenizers.{key}" for key in ("vocab_size", "algorithm", "chars_to_ignore")),
        "text.mlm.held_out",
    ),
    "recogniser": ("speech.recogniser.encoder",),
    "analyzer": ("text.analyzer", "text.mlm.held_out"),
    "vocab": ("text.vocab", "text.mlm.held_out"),
    "text_tokenizer": ("text.export.vocab_size", "text.mlm.held_out"),
    "splits.json": ("speech.split",),
}


class Target(NamedTuple):
    brings: tuple[str, ...] = ()
    """The targets that are built with it."""
    shown_with: tuple[str, ...] = ()
    """Further ones that a report of it describes, and so builds."""
    by_default: bool = True
    """Whether it is built when no target is named."""
    needs: str = ""
    """A setting without which it is not planned."""
    is_one_set: bool = False
    """Its files are read together, so none may be left from another config."""


TARGETS = {
    "features": Target(),
    "tokenizers": Target(),
    "words": Target(shown_with=("features",)),
    "egs": Target(brings=("features",), shown_with=("words",)),
    "splice": Target(brings=("features",)),
    "datasets": Target(needs="speech.export.formats or text.export.formats", is_one_set=True),
    "recogniser": Target(shown_with=("words", "features"), by_default=False),
    "vocab": Target(),
    "mlm": Target(brings=("vocab",)),
    "probe": Target(brings=("vocab", "mlm"), by_default=False),
    "report": Target(),
}

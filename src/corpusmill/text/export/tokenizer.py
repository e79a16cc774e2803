"""Learning a BERT's tokenizer, and saving it for `AutoTokenizer`."""

import logging
import os
import re
from collections.abc import Iterable
from pathlib import Path
from zlib import crc32

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers
from tokenizers.processors import TemplateProcessing
from tokenizers.trainers import BpeTrainer

from corpusmill.files import write_json
from corpusmill.formats.text.fates import Fate, kept_documents
from corpusmill.formats.text.sentences import TEXT
from corpusmill.normalize import character_rules

log = logging.getLogger(__name__)

SPECIAL_TOKENS = {
    f"{name}_token": f"[{name.upper()}]" for name in ["pad", "unk", "cls", "sep", "mask"]
}
FILE = "tokenizer.json"

_ASCII = "".join(map(chr, range(32, 127)))
_ASCII_RUN = re.compile("[ -~]+")


def train_text_tokenizer(
    vocab_size: int, training_mb: float, sentences: list[Path], sifted: Path, output: Path
) -> None:
    """From a sample of the training text, with tokens for ASCII and for all its letters."""
    size = sum((folder / TEXT).stat().st_size for folder in sentences)
    limit, sample, alphabet = 2**32 * training_mb * 1e6 / max(1, size), [], set(_ASCII)
    for folder in sentences:
        for document in kept_documents(sifted, folder, Fate.TRAIN):
            if not all(map(str.isascii, document)):
                alphabet.update(_ASCII_RUN.sub("", "".join(document)))
            if text := " ".join(line for line in document if crc32(line.encode()) < limit):
                sample.append(text)
    tokenizer = learn_tokenizer(sample, alphabet, vocab_size)
    output.mkdir()
    tokenizer.save(str(output / FILE))
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", "token_type_ids", "attention_mask"],
    }
    write_json(output / "tokenizer_config.json", config | SPECIAL_TOKENS)
    log.info("Learned %d tokens.", tokenizer.get_vocab_size())


def learn_tokenizer(text: Iterable[str], alphabet: set[str], vocab_size: int) -> Tokenizer:
    """It is BPE, because the library learns other pieces for WordPiece in every run."""
    os.environ["TOKENIZERS_PARALLELISM"] = "false"  # A job keeps to the cores that it was given.
    tokenizer = Tokenizer(models.BPE(unk_token=SPECIAL_TOKENS["unk_token"]))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace(), pre_tokenizers.Punctuation()]
    )
    trainer = BpeTrainer(
        vocab_size=vocab_size,
        min_frequency=2,
        show_progress=False,
        special_tokens=list(SPECIAL_TOKENS.values()),
        initial_alphabet=sorted(alphabet - {" "}),
    )
    tokenizer.train_from_iterator(text, trainer)
    # The corpus is normalised already, but the text that a user types is not.
    rules = [normalizers.Replace(Regex(old), new) for old, new in character_rules()]
    tokenizer.normalizer = normalizers.Sequence([*rules, normalizers.NFC()])
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.post_processor = TemplateProcessing(
        single="[CLS] $A [SEP]",
        pair="[CLS] $A [SEP] $B:1 [SEP]:1",
        special_tokens=[(name, tokenizer.token_to_id(name)) for name in ("[CLS]", "[SEP]")],
    )
    return tokenizer

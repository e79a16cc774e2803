"""A Whisper model's languages, and its copy in CTranslate2's format."""

import re
from pathlib import Path

from platformdirs import user_cache_path

from corpusmill.errors import UserError
from corpusmill.files import atomic, read_json
from corpusmill.speech.models import Pretrained

_CONVERTED = "model.bin"
_RENAMED = {"nb": "no", "jv": "jw", "fil": "tl", "cmn": "zh", "iw": "he"}


def whisper_code(language: str) -> str:
    """From a BCP 47 code."""
    code = re.split("[-_]", language.lower())[0]
    return _RENAMED.get(code, code)


def whisper_languages(model: Pretrained) -> set[str]:
    if not (file := model.file("tokenizer.json")):
        raise UserError(f"The Whisper model {model.name} has no tokenizer.json.")
    added = read_json(file)["added_tokens"]
    first = next(token["id"] for token in added if token["content"] == "<|endoftext|>")
    is_english = first < 50_257  # The multilingual vocabulary is one token longer.
    codes = (re.fullmatch(r"<\|([a-z]{2,3})\|>", token["content"]) for token in added)
    return {"en"} if is_english else {code[1] for code in codes if code}


def converted(model: Pretrained) -> Path:
    """In 8-bit integers. It is made once for each revision, in the user's cache folder."""
    folder = user_cache_path("corpusmill") / "whisper" / model.revision
    if folder.exists():
        return folder
    if ((source := model.fetch()) / _CONVERTED).exists():
        return source
    import transformers
    from ctranslate2.converters import TransformersConverter

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with atomic(folder) as draft:
        try:
            converter = TransformersConverter(str(source), copy_files=["tokenizer.json"])
            converter.convert(str(draft), quantization="int8")
        except Exception as error:  # The loaders raise many unrelated types for a bad file.
            raise UserError(f"Cannot load the Whisper model {model.name}: {error}") from error
    return folder

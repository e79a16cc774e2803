"""A first config for a corpus, with the settings that are most often changed."""

import os
from pathlib import Path

import yaml

from corpusmill.config.methods import METHODS
from corpusmill.config.root import corpus_name
from corpusmill.corpora.detect import detect_format, detect_text_format, text_files
from corpusmill.corpora.readers import reader_of
from corpusmill.corpora.speech.books import has_lone_audio, likely_book
from corpusmill.corpora.speech.split_names import own_splits, split_to_learn_from
from corpusmill.corpora.text.files import is_web_page
from corpusmill.corpora.text.symptoms import describe_symptoms
from corpusmill.errors import UserError
from corpusmill.records import Split
from corpusmill.workflow.planning.cache import ScanCache

_Part = tuple[Path, str, Split | None]

_OPENING = """\
# Paths start from this file's folder. Remove the # before a setting to change it.
# `corpusmill check` reports what would be rejected, and `corpusmill build` builds.

output_dir: results
# seed: 0
# device: auto  # auto | cpu | cuda
# max_rejected_share: 0.5  # the build fails when more of a corpus is rejected
"""

_SPEECH_CORPUS = """\
    {name}:
      path: {path}
      format: {format}
{split}{book}\
      # encoding: utf-8  # of the transcripts and manifests
      # channel: mix  # or one channel, from 0
{option}\
"""

_CARVING = "  # split: {dev: 0.05, test: 0.05}  # shares of the audio to hold out\n"

_SPEECH = """
speech:
  corpora:
{corpora}\
  # transcribe:
  #   model: openai/whisper-base  # recognises the recordings that have no transcript
  # export:
  #   formats: [lhotse]  # training sets: lhotse | huggingface | ljspeech
  # align:
  #   method: hmm  # {methods}
  #   model: null  # an earlier build's speech/aligner, so that nothing trains
  #   lexicon: null  # a pronunciation dictionary, which adds a phone tier
  #   rounds: 1  # of training a frame network and realigning with it

# Remove each # below to make vocabularies and masked-LM data from the transcripts too.
# text:
#   corpora:
#     transcripts: {{format: transcripts}}
"""

_TEXT = """
text:
  corpora:
    {name}:
      path: {path}
      format: {format}
      # encoding: utf-8
{option}\
  # mlm:
  #   max_seq_len: 512  # positions in a training item
  #   epochs: 1  # of masked shards to write
"""

_TEXT_EXPORT = """\
  # export:
  #   formats: [jsonl, tokens]  # the text, and packed subwords for a BERT
"""

_TEXT_OPTIONS = {
    "raw": "      # split_sentences: true  # false keeps each line whole\n",
    "parsed": "  # vocab:\n  #   dir: null  # the vocabularies that the text's ids refer to\n",
}


def write_first_config(corpus: Path, output: Path) -> str:
    """Write a config for the corpus, and return its format. An existing file is left alone."""
    if not corpus.exists():
        raise UserError(f"{corpus} does not exist.")
    corpus, folder = corpus.resolve(), output.resolve().parent
    parts: list[_Part] = [*own_splits(corpus)]
    format = parts[0][1] if parts else detect_format(corpus)
    if format := format or ("folder" if corpus.is_dir() and has_lone_audio(corpus) else None):
        content = _speech_section(parts or [(corpus, format, split_to_learn_from(corpus))], folder)
    elif format := detect_text_format(corpus):
        name, path = _scalar(corpus_name(corpus)), _scalar(_as_written(corpus, folder))
        option = _TEXT_OPTIONS.get(format, "")
        option += _cleaning(corpus) + _TEXT_EXPORT if format == "raw" else ""
        content = _TEXT.format(name=name, path=path, format=format, option=option)
    else:
        raise UserError(
            f"{corpus} holds neither recordings, nor a manifest, nor text. The "
            "simplest corpus is a folder of audio files, each beside a .txt of the same name."
        )
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with output.open("x", encoding="utf-8") as file:
            file.write(_OPENING + content)
    except FileExistsError as error:
        raise UserError(f"{output} exists already. Name another file with --output.") from error
    return format


def text_advice(corpus: Path) -> str:
    """What to tell the user of a `folder` corpus's untranscribed recordings, if it has any."""
    if book := likely_book(corpus):
        return f"It takes {book.name} for the `book` that the recordings are read from."
    return has_lone_audio(corpus) * (
        "Some recordings have no transcript. To recognise them, remove the # before `transcribe` "
        "and its `model`. For audio with no speech, such as noise, set `format: audio`."
    )


def _cleaning(corpus: Path) -> str:
    """The lines of `clean` and `deduplicate`, which are on for text that looks like the web's."""
    paths = text_files(corpus)
    seen = (
        "web pages"
        if any(map(is_web_page, paths))
        else describe_symptoms(paths, "utf-8", ScanCache())
    )
    if seen:
        return f"  clean: true  # the text has {seen}\n  deduplicate: true\n"
    return "  # clean: true  # for text from the web\n  # deduplicate: true\n"


def _speech_section(parts: list[_Part], folder: Path) -> str:
    """A corpus for each split that the data comes with."""
    corpora: dict[str, str] = {}
    for path, format, split in parts:
        name = corpus_name(path)
        name += f"-{len(corpora) + 1}" if name in corpora else ""
        book = likely_book(path) if format == "folder" else None
        corpora[name] = _SPEECH_CORPUS.format(
            name=_scalar(name),
            path=_scalar(_as_written(path, folder)),
            format=format,
            split=f"      split: {split}\n" if split else "",
            book=f"      book: {_scalar(_as_written(book, folder))}\n" if book else "",
            option=_speech_option(format),
        )
    listed = "".join(corpora.values()) + ("" if len(parts) > 1 else _CARVING)
    return _SPEECH.format(corpora=listed, methods=" | ".join(METHODS))


def _speech_option(format: str) -> str:
    setting = reader_of(format).setting
    return f"      # {setting}\n" if setting else ""


def _as_written(corpus: Path, folder: Path) -> str:
    """Relative if the corpus lies near the config, so that the two can be moved together."""
    if not corpus.is_relative_to(folder):
        return str(corpus)
    relative = os.path.relpath(corpus, folder)
    return f"./{relative}" if relative.startswith("~") else relative


def _scalar(text: str) -> str:
    """Quoted, if YAML would read it as anything else."""
    return yaml.safe_dump([text], allow_unicode=True, default_flow_style=True, width=2**20)[1:-2]

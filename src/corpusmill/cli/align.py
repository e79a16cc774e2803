from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from corpusmill.config.methods import MethodName
from corpusmill.errors import UserError

_HEADER = "# Written by `corpusmill align`, which overwrites it. Copy it to add your settings.\n"


def align(
    corpus: Path,
    folder: Path,
    /,
    *,
    method: MethodName = "hmm",
    model: str | None = None,
    lexicon: Path | None = None,
    report: Annotated[bool, Parameter(negative="--no-report")] = True,
    cores: int | None = None,
    snakemake_log: Annotated[bool, Parameter(negative="")] = False,
) -> None:
    """Find when each word is spoken, with no config.

    Examples:

        corpusmill align recordings aligned
        corpusmill align more-recordings more-aligned --model aligned/speech/aligner

    Parameters
    ----------
    corpus
        A folder of recordings with transcripts, or a corpus in any other speech format.
    folder
        Where to write. The timings go to speech/NAME/, named after the corpus.
    method
        What finds the words.
    model
        A saved aligner, or the model that the method needs.
    lexicon
        A pronunciation dictionary, which adds a phone tier.
    report
        Also write report.html.
    cores
        How many cores to use. Default: all.
    snakemake_log
        Show Snakemake's log in place of the progress.
    """
    import yaml

    from corpusmill.cli.launch import LOG_FLAG, launch
    from corpusmill.config.root import corpus_name
    from corpusmill.corpora.detect import detect_format
    from corpusmill.files import write_bytes

    corpus = corpus.resolve()
    if model and Path(model).exists():
        model = str(Path(model).resolve())
    settings = {
        "output_dir": ".",
        "targets": ["words", "report"] if report else ["words"],
        "speech": {
            "corpora": {
                corpus_name(corpus): {
                    "path": str(corpus),
                    "format": detect_format(corpus) or "folder",
                }
            },
            "align": {
                "method": method,
                "model": model,
                "lexicon": lexicon and str(lexicon.resolve()),
            },
        },
    }
    config = folder / "corpusmill.yaml"
    if config.exists() and not config.read_bytes().startswith(_HEADER.encode()):
        raise UserError(f"{config} is your own. Build it with `corpusmill build`, or move it.")
    write_bytes(config, (_HEADER + yaml.safe_dump(settings, allow_unicode=True)).encode())
    options = ["--cores", str(cores or "all"), "--directory", str(folder)]
    launch(config, options + [LOG_FLAG] * snakemake_log)

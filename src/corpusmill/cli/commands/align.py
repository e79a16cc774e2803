from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from corpusmill.config.methods import MethodName


def align(
    corpus: Path,
    folder: Path,
    /,
    *,
    method: MethodName = "hmm",
    model: str | None = None,
    encoder: str | None = None,
    lexicon: Path | None = None,
    graphemes: Path | None = None,
    tier: list[str] | None = None,
    keep_times: bool = False,
    elan: bool = False,
    subtitles: bool = False,
    report: Annotated[bool, Parameter(negative="--no-report")] = True,
    cores: int | None = None,
    snakemake_log: bool = False,
) -> None:
    """Find when each word is spoken, with no config.

    Examples:

        corpusmill align recordings aligned
        corpusmill align fieldwork aligned --tier 'tx@*' --graphemes spelling.txt
        corpusmill align more-recordings more-aligned --model aligned/speech/aligner

    Parameters
    ----------
    corpus
        A folder of recordings with transcripts, or a corpus in any other speech format.
    folder
        Where to write. The timings go to speech/NAME/, named after the corpus. Corpora that were
        aligned into it before stay, and the aligner learns from them all.
    method
        What finds the words.
    model
        A saved aligner, or the model that the method needs.
    encoder
        A pretrained speech model to listen through, such as openai/whisper-tiny, or its folder.
    lexicon
        A pronunciation dictionary, whose phones then stand in the phone tier.
    graphemes
        A table of spellings and their sounds, such as `ng ŋ`.
    tier
        An ELAN or Praat tier to align. Repeat it for more. Default: the transcriptions.
    keep_times
        Keep the word times that the ELAN or Praat files already have.
    elan
        Write an ELAN file for every recording, and not only for those that have one.
    subtitles
        Likewise, write WebVTT with word times.
    report
        Also write report.html.
    cores
        How many cores to use. Default: all.
    snakemake_log
        Show Snakemake's log in place of the progress.
    """
    settings = {
        "method": method,
        "model": located(model),
        "encoder": located(encoder),
        "lexicon": lexicon and str(lexicon.resolve()),
        "graphemes": graphemes and str(graphemes.resolve()),
    }
    write = ["elan"] * elan + ["subtitles"] * subtitles
    reading = {"tiers": tier, "keep_times": keep_times, "write": write}
    build_folder(corpus, folder, {"align": settings}, reading, report, cores, snakemake_log)


def build_folder(
    corpus: Path,
    folder: Path,
    sections: dict[str, Any],
    reading: dict[str, Any],
    report: bool,
    cores: int | None,
    snakemake_log: bool,
) -> None:
    """`sections` are those of `speech` in the folder's config, and `reading` is the corpus's."""
    from corpusmill.workflow.running.fork_server import start_server

    if not snakemake_log:  # With it, Snakemake replaces this process, and starts its own.
        start_server(["speech"])
    from corpusmill.cli.align_config import write_align_config
    from corpusmill.cli.launch import LOG_FLAG, launch

    config = write_align_config(corpus.resolve(), folder.resolve(), sections, report, reading)
    options = ["--cores", str(cores or "all"), "--directory", str(folder)]
    launch(config, [*options, LOG_FLAG] if snakemake_log else options)


def located(model: str | None) -> str | None:
    """The config is kept in another folder, so a path is made absolute. A name stays as it is."""
    return str(Path(model).resolve()) if model and Path(model).exists() else model

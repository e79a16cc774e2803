from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from corpusmill.cli.commands.align import build_folder, located


def transcribe(
    corpus: Path,
    folder: Path,
    /,
    *,
    model: str,
    second_model: str | None = None,
    language: str | None = None,
    subtitles: bool = False,
    report: Annotated[bool, Parameter(negative="--no-report")] = True,
    cores: int | None = None,
    snakemake_log: bool = False,
) -> None:
    """Recognise the recordings that have no transcript, and time every word, with no config.

    Examples:

        corpusmill transcribe recordings transcribed --model openai/whisper-base
        corpusmill transcribe radio transcribed --model openai/whisper-small --language sw

    Parameters
    ----------
    corpus
        A folder of recordings, or a corpus in any other speech format. Transcripts are used.
    folder
        Where to write. The text and timings go to speech/NAME/, named after the corpus.
    model
        A Whisper or CTC model, by name or folder, or the folder of an icefall transducer.
    second_model
        Another such model. Words on which the two disagree get a low confidence.
    language
        Its BCP 47 code, such as `en`. Default: Whisper tells that of each recording.
    subtitles
        Also write WebVTT with word times.
    report
        Also write report.html.
    cores
        How many cores to use. Default: all.
    snakemake_log
        Show Snakemake's log in place of the progress.
    """
    sections = {"transcribe": {"model": located(model), "second_model": located(second_model)}}
    reading = {"language": language, "write": ["subtitles"] * subtitles}
    build_folder(corpus, folder, sections, reading, report, cores, snakemake_log)

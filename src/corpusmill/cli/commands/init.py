import shlex
from pathlib import Path


def init(path: Path, /, *, output: Path = Path("config.yaml")) -> None:
    """Write a commented config for the corpus found at a path.

    If it comes in splits, as LibriSpeech and Common Voice do, each is listed with its `split`.

    Examples:

        corpusmill init recordings
        corpusmill init data/train/cuts.jsonl.gz --output train.yaml

    Parameters
    ----------
    path
        A corpus of speech or text, in any format: its folder, its manifest or its one file.
    output
        The config to write. It must not exist yet.
    """
    from corpusmill.corpora.first_config import text_advice, write_first_config

    format = write_first_config(path, output)
    config = shlex.quote(str(output))
    advice = text_advice(path) if format == "folder" else ""
    print(f"Wrote {output} for the `{format}` corpus {path}.", *filter(None, [advice]), "Next:")
    print(f"  corpusmill check {config}\n  corpusmill build {config}")

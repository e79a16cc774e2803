from pathlib import Path


def freeze(config: Path, /) -> None:
    """Keep what the last build learned, so that adding data moves nothing that is there.

    The aligner, tokenizers, analyzer, vocabularies and splits go to frozen/ under `output_dir`, and
    later builds use them. Delete that folder to learn them anew.

    Example:

        corpusmill freeze my.yaml

    Parameters
    ----------
    config
        The config file.
    """
    from corpusmill.cli.freezing import freeze_build
    from corpusmill.config.load import load_config

    print(freeze_build(load_config(config).output_dir))

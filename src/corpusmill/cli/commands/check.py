from pathlib import Path


def check(
    config: Path,
    /,
    *,
    decode: bool = False,
    output: Path | None = None,
) -> None:
    """Report which records a build would reject, and why, without building.

    It fails if the build would: for a wrong config, or for too many rejections.

    Examples:

        corpusmill check my.yaml
        corpusmill check my.yaml --decode --output rejected.tsv

    Parameters
    ----------
    config
        The config file.
    decode
        Decode all the audio, and run the commands that the config allows. This finds damage in
        the middle of a file.
    output
        Write every rejection to this TSV file. It replaces only an earlier such list.
    """
    from corpusmill.config.load import load_config
    from corpusmill.corpora.check import check_corpora
    from corpusmill.errors import UserError
    from corpusmill.files import refuse_to_replace
    from corpusmill.formats.rejections import is_list_of_rejections
    from corpusmill.workflow.planning.inputs import paths_read

    settings = load_config(config)
    if output and not (output.is_file() and is_list_of_rejections(output)):
        refuse_to_replace(output, [config, *paths_read(settings)])
        # A manifest can name files anywhere, so only an earlier list is known to be no input.
        if output.exists() and output.stat().st_size:
            raise UserError(f"{output} exists, and is no list of rejections. Name another file.")
    check_corpora(settings, decode=decode, output=output)

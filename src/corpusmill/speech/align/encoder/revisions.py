"""Which encoder a setting or a saved aligner means, down to its revision."""

import importlib.util
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.hashing import digest
from corpusmill.speech.align.hmm.header import read_header, way_to_retrain
from corpusmill.workflow.planning.cache import ScanCache


def of_saved_aligner(cache: ScanCache, saved: Path, given: str | None) -> tuple[str, str] | None:
    """Its own encoder. The setting can only say where that encoder's folder now lies."""
    trained = read_header(saved).get("encoder")
    if not trained:
        if given:
            raise UserError(
                f"The aligner in {saved} was trained without an encoder. Remove "
                f"speech.align.encoder, or {way_to_retrain(saved)}."
            )
        return None
    name, revision = trained["name"], trained["revision"]
    wanted = given or name
    found = resolve(
        cache, f"{name}@{revision}" if wanted == name and not _is_folder(name) else wanted
    )
    if found[1] != revision:
        raise UserError(
            f"The aligner in {saved} was trained with the encoder {name} at revision {revision}, "
            f"and {wanted} is at {found[1]}. Set speech.align.encoder to the one it was trained "
            f"with, or {way_to_retrain(saved)}."
        )
    return found


def resolve(cache: ScanCache, encoder: str) -> tuple[str, str]:
    """The name to load, and the revision: a commit on the hub, or a digest of the folder."""
    if importlib.util.find_spec("transformers") is None:
        raise UserError(
            "An encoder needs transformers, which is not installed. "
            "Run: pip install 'corpusmill[encoder]'"
        )
    if not _is_folder(encoder):
        name, _, revision = encoder.partition("@")
        return name, _commit(name, revision or None)
    if not (Path(encoder) / "config.json").is_file():
        raise UserError(
            f"The encoder's folder {encoder} has no config.json. "
            "Set speech.align.encoder to the folder of a Hugging Face model."
        )
    files = sorted(file for file in Path(encoder).glob("[!.]*") if file.is_file())
    return encoder, digest(" ".join(map(cache.content_digest, files)).encode())


def _commit(name: str, revision: str | None) -> str:
    """The copy on this machine comes first, so that the plan is the same with no network."""
    import huggingface_hub

    try:
        file = huggingface_hub.try_to_load_from_cache(name, "config.json", revision=revision)
        if not isinstance(file, str):
            file = huggingface_hub.hf_hub_download(name, "config.json", revision=revision)
    except Exception as error:  # The hub's client raises many unrelated types.
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"speech.align.encoder: {name} is not a folder, is not in the Hugging Face cache, and "
            f"could not be fetched: {cause}"
        ) from error
    return Path(file).parent.name


def _is_folder(encoder: str) -> bool:
    return Path(encoder).is_absolute()

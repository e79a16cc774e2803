"""Planning the encoder, whose revision is fixed here, before any job runs."""

import importlib.util
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.hashing import digest
from corpusmill.speech.align.hmm.header import read_header
from corpusmill.speech.features.plan import audio_of
from corpusmill.workflow.costs import TORCH, Cost
from corpusmill.workflow.jobs import Stage
from corpusmill.workflow.planner import Argument, Planner

ENCODE = Stage("encode_audio", f"{__package__}.encode:encode_shard", 1, "words", runs_network=True)

# The model's size is not known here, so these allow for one of a few hundred million weights.
_MODEL = TORCH + Cost(mem_mb=2000, seconds=10)
_PER_HOUR = Cost(seconds=400, disk_mb=280)
_PER_HOUR_OF_THE_LONGEST = Cost(mem_mb=700)


def add_jobs(planner: Planner) -> None:
    settings = planner.config.speech.align
    if saved := settings.saved_aligner:
        chosen = _of_saved_aligner(planner, saved, settings.encoder)
    else:
        chosen = _resolve(planner, settings.encoder) if settings.encoder else None
    if chosen is None:
        return
    name, revision = chosen
    for shard in planner.all_shards:
        planner.add(
            ENCODE,
            shard.wildcards,
            {"clips": audio_of(planner, shard), "name": Argument(name), "revision": revision},
            _MODEL + _PER_HOUR * shard.hours + _PER_HOUR_OF_THE_LONGEST * shard.longest_hours,
        )


def _of_saved_aligner(planner: Planner, saved: Path, given: str | None) -> tuple[str, str] | None:
    """Its own encoder. The setting can only say where that encoder's folder now lies."""
    trained = read_header(saved).get("encoder")
    if not trained:
        if given:
            raise UserError(
                f"The aligner in {saved} was trained without an encoder. Remove "
                "speech.align.encoder, or remove speech.align.model to train a new aligner."
            )
        return None
    name, revision = trained["name"], trained["revision"]
    wanted = given or name
    found = _resolve(
        planner, f"{name}@{revision}" if wanted == name and not _is_folder(name) else wanted
    )
    if found[1] != revision:
        raise UserError(
            f"The aligner in {saved} was trained with the encoder {name} at revision {revision}, "
            f"and {wanted} is at {found[1]}. Set speech.align.encoder to the one it was trained "
            "with, or remove speech.align.model to train a new aligner."
        )
    return found


def _resolve(planner: Planner, encoder: str) -> tuple[str, str]:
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
    return encoder, digest(" ".join(map(planner.cache.content_digest, files)).encode())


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

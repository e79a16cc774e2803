"""Which encoder a setting or a saved aligner means, down to its revision."""

from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.speech.align.hmm.header import read_header, way_to_retrain
from corpusmill.speech.models import find_model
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
        cache, f"{name}@{revision}" if wanted == name and not Path(name).is_absolute() else wanted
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
    model = find_model(cache, encoder, "speech.align.encoder")
    return model.name, model.revision

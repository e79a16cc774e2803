"""The header of a saved aligner, which planning reads without loading the model."""

from pathlib import Path
from typing import Any

from corpusmill.config.speech.features import FeatureSettings
from corpusmill.errors import UserError
from corpusmill.files import read_versioned

HEADER = "aligner.json"
VERSION = 3


def read_header(folder: Path) -> dict[str, Any]:
    return read_versioned(folder / HEADER, "an aligner", VERSION)


def way_to_retrain(folder: Path) -> str:
    what = (
        f"delete {folder.parent}" if folder.parent.name == "frozen" else "remove speech.align.model"
    )
    return f"{what} to train a new aligner"


def check_features(folder: Path, settings: FeatureSettings) -> None:
    """Refuse features of another kind than the aligner was trained on."""
    trained = read_header(folder).get("features", {})
    for key, value in settings.model_dump().items():
        if trained.get(key, value) != value:
            raise UserError(
                f"The aligner in {folder} was trained with speech.features.{key}: {trained[key]}, "
                f"and this config has {value}. Set it to {trained[key]}, or "
                f"{way_to_retrain(folder)}."
            )

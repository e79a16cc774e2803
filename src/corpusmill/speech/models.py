"""Pretrained models, by their folder or name on the Hugging Face hub, down to the revision."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.hashing import digest
from corpusmill.workflow.planning.cache import ScanCache

FETCH_ENCODER = f"{__name__}:fetch_encoder"
"""The `prepare` of a stage that takes an `encoder`."""

_SMALL_FILES = ("*.json", "*.txt", "*.model")
_WEIGHTS = (("model*.safetensors",), ("pytorch_model*.bin", "model.bin"))


@dataclass(frozen=True)
class Pretrained:
    name: str
    """An absolute folder, or a name on the hub."""
    revision: str
    """A digest of the folder, or the hub's commit."""

    @property
    def is_folder(self) -> bool:
        return Path(self.name).is_absolute()

    def file(self, name: str) -> Path | None:
        """One of its small files, if it has it."""
        if self.is_folder:
            return next(Path(self.name).glob(name), None)
        return _hub_file(self.name, name, self.revision)

    def __str__(self) -> str:
        return self.name if self.is_folder else f"{self.name}@{self.revision}"

    def fetch(self, adapter: str | None = None) -> Path:
        """Its folder, with the weights. A build calls this first, since nodes may be offline."""
        if self.is_folder:
            return Path(self.name)
        from huggingface_hub import snapshot_download

        config = self.file("config.json")
        assert config
        for patterns in _WEIGHTS:
            if not _has_weights(config.parent):
                with _fetching(self.name):
                    snapshot_download(
                        self.name,
                        revision=self.revision,
                        allow_patterns=[*_SMALL_FILES, *patterns],
                        ignore_patterns="*/*",
                    )
        if not _has_weights(config.parent):
            raise UserError(
                f"The weights of {self.name} are not in the Hugging Face cache, and could not be "
                "fetched. Build once where there is a network."
            )
        if adapter:
            self.file(f"adapter.{adapter}.safetensors")
        return config.parent


def fetch_encoder(encoder: dict[str, str]) -> None:
    Pretrained(**encoder).fetch()


def find_model(cache: ScanCache, model: str, setting: str) -> Pretrained:
    """`model` is a folder, or a name with `@revision` if the user wishes."""
    if (folder := Path(model)).is_absolute():
        if not (folder / "config.json").is_file():
            why = "it has no config.json" if folder.is_dir() else "there is no such folder"
            raise UserError(f"{setting}: {folder} is not a Hugging Face model's folder; {why}.")
        # Subfolders hold a trainer's checkpoints or a language model, which are not read.
        files = sorted(file for file in folder.glob("[!.]*") if file.is_file())
        return Pretrained(model, digest(" ".join(map(cache.content_digest, files)).encode()))
    name, _, revision = model.partition("@")
    try:
        if config := _hub_file(name, "config.json", revision or None):
            return Pretrained(name, config.parent.name)
    except UserError as error:
        raise UserError(f"{setting}: {error}") from error
    raise UserError(f"{setting}: {name} has no config.json, so it is no model of transformers.")


def _has_weights(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for patterns in _WEIGHTS for pattern in patterns)


def _hub_file(name: str, file: str, revision: str | None) -> Path | None:
    """The copy on this machine comes first, so that the plan is the same with no network."""
    import huggingface_hub
    from huggingface_hub.errors import RemoteEntryNotFoundError

    with _fetching(name):
        found = huggingface_hub.try_to_load_from_cache(name, file, revision=revision)
        try:
            found = found or huggingface_hub.hf_hub_download(name, file, revision=revision)
        except RemoteEntryNotFoundError:
            return None
    return Path(found) if isinstance(found, str) else None


@contextmanager
def _fetching(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's client raises many unrelated types.
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"{name} is not a folder, is not in the Hugging Face cache, and could not be fetched: "
            f"{cause}"
        ) from error

"""Finding the parts of an icefall transducer in its folder."""

from dataclasses import dataclass
from pathlib import Path

from corpusmill.errors import UserError
from corpusmill.files import files_under

_ONNX_PARTS = ("encoder", "decoder", "joiner")
_EXPECTED = (
    "A transducer's folder holds bpe.model, and either encoder, decoder and joiner .onnx files "
    "or a TorchScript export such as cpu_jit.pt."
)


@dataclass(frozen=True, slots=True)
class TransducerFiles:
    sentencepiece: Path
    networks: tuple[Path, ...]
    """The ONNX encoder, decoder and joiner; or one TorchScript file."""

    @property
    def is_onnx(self) -> bool:
        return len(self.networks) == len(_ONNX_PARTS)

    @property
    def all(self) -> list[Path]:
        """With the files beside them in which ONNX keeps large weights."""
        weights = [
            file
            for network in self.networks
            for file in (Path(f"{network}.data"), network.with_suffix(".weights"))
            if file.exists()
        ]
        return [self.sentencepiece, *self.networks, *weights]


def find_transducer(folder: Path, setting: str = "align.model") -> TransducerFiles:
    """Look at any depth, as icefall publishes models with exp/ and data/lang_bpe_500/."""
    if not folder.is_dir():
        raise UserError(f"`{setting}`: {folder} is not a folder. {_EXPECTED}")
    files = files_under(folder)

    def named(*patterns: str) -> list[Path]:
        """The files that match the first pattern that any file matches."""
        matches = ([file for file in files if file.match(pattern)] for pattern in patterns)
        return next(filter(None, matches), [])

    pieces = _only(named("bpe.model", "*.model"), "SentencePiece model", folder, setting)
    onnx = [file for file in named("*.onnx") if "_proj" not in file.name]
    if not onnx:
        script = _only(named("*jit*.pt", "*.pt"), "ONNX or TorchScript export", folder, setting)
        return TransducerFiles(pieces, (script,))
    parts = []
    for part in _ONNX_PARTS:
        exports = [file for file in onnx if part in file.name]
        full = [file for file in exports if not {".int8", ".fp16"} & set(file.suffixes)]
        parts.append(_only(full or exports, f"ONNX {part}", folder, setting))
    return TransducerFiles(pieces, tuple(parts))


def _only(files: list[Path], what: str, folder: Path, setting: str) -> Path:
    if not files:
        raise UserError(f"`{setting}`: {folder} has no {what}. {_EXPECTED}")
    if len(files) > 1:
        names = ", ".join(str(file.relative_to(folder)) for file in files)
        raise UserError(f"`{setting}`: {folder} has more than one {what} ({names}). Keep one.")
    return files[0]

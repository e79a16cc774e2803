"""The cuBLAS that CTranslate2 needs on a GPU. PyTorch brings another one, so it is an extra."""

import ctypes
import sys
from pathlib import Path

from corpusmill.runtime.extras import install

_LIBRARY, _EXTRA = "libcublas.so.12", "transcribe-cuda"


def install_cublas() -> None:
    install("nvidia.cublas", _EXTRA)


def load_cublas() -> None:
    """CTranslate2 asks for it by name, which finds the extra's only if that is loaded already."""
    files = (Path(folder, "nvidia/cublas/lib", _LIBRARY) for folder in sys.path)
    try:
        ctypes.CDLL(str(next(filter(Path.exists, files), _LIBRARY)))
    except OSError as error:
        raise OSError(f"it needs {_LIBRARY}: pip install 'corpusmill[{_EXTRA}]'") from error

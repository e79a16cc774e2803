"""Choosing the device inside a job, where the GPU can be seen."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from corpusmill.errors import UserError

if TYPE_CHECKING:
    import torch

log = logging.getLogger(__name__)

DeviceSetting = Literal["auto", "cpu", "cuda"]
Device = Literal[DeviceSetting, "reserved"]
"""`reserved` is `auto` in a job that has asked for a GPU."""


def resolve_device(device: Device) -> "torch.device":
    import torch

    def add() -> None:
        torch.ones(1, device="cuda").add(1).item()

    on_gpu = takes_gpu(device, f"PyTorch {torch.__version__}", torch.cuda.is_available, add)
    return torch.device("cuda" if on_gpu else "cpu")


def takes_gpu(
    device: Device, library: str, finds_gpu: Callable[[], object], try_gpu: Callable[[], object]
) -> bool:
    """A library also finds GPUs for which it has no kernels, so `try_gpu` must not fail."""
    if device == "cpu":
        return False
    problem = f"{library} finds no GPU here"
    if is_found := finds_gpu():
        try:
            try_gpu()
            return True
        except (RuntimeError, OSError) as error:
            cause = str(error).strip().partition("\n")[0]
            problem = f"{library} cannot use this GPU ({cause})"
    if device == "cuda":
        raise UserError(
            f"`device` is cuda, but {problem}. Set `device: auto` or `cpu`, or run where there is "
            f"a GPU and a build of {library.split()[0]} for it."
        )
    if device == "reserved":
        log.warning("A job reserved a GPU but runs on the CPU, because %s.", problem)
    elif is_found:
        log.warning("A job runs on the CPU, because %s.", problem)
    return False


def has_bfloat16(device: "torch.device") -> bool:
    """Whether it multiplies those in hardware, and so about three times as fast."""
    import torch

    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features: dict[str, object] = getattr(
        torch.cpu, "get_capabilities", dict
    )()  # Older releases cannot tell.
    return bool(features.get("avx512_bf16"))

"""Choosing the device inside a job, where the GPU can be seen."""

import logging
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

    if device == "cpu":
        return torch.device("cpu")
    if (problem := _gpu_problem()) is None:
        return torch.device("cuda")
    if device == "cuda":
        raise UserError(
            f"`device` is cuda, but {problem}. Set `device: auto` or `cpu`, or run where there is "
            "a GPU and a build of PyTorch for it."
        )
    if device == "reserved":
        log.warning("A job reserved a GPU but runs on the CPU, because %s.", problem)
    elif torch.cuda.is_available():
        log.warning("A job runs on the CPU, because %s.", problem)
    return torch.device("cpu")


def has_bfloat16(device: "torch.device") -> bool:
    """Whether it multiplies those in hardware, and so about three times as fast."""
    import torch

    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features: dict[str, object] = getattr(
        torch.cpu, "get_capabilities", dict
    )()  # Older releases cannot tell.
    return bool(features.get("avx512_bf16"))


def _gpu_problem() -> str | None:
    """A GPU counts as available even if PyTorch has no kernels for it, so one is tried."""
    import torch

    if not torch.cuda.is_available():
        return f"PyTorch {torch.__version__} finds no GPU here"
    try:
        torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0]
        return f"PyTorch {torch.__version__} cannot use this GPU ({cause})"
    return None

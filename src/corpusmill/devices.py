"""Choosing the device inside a job, where the GPU can be seen."""

from typing import TYPE_CHECKING, Literal

from corpusmill.errors import UserError

if TYPE_CHECKING:
    import torch

Device = Literal["auto", "cpu", "cuda"]


def resolve_device(device: Device) -> "torch.device":
    import torch

    if device != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if device == "cuda":
        raise UserError(
            f"`device` is cuda, but PyTorch {torch.__version__} finds no GPU here. "
            "Set `device: auto` or `cpu`, or run where there is a GPU and a CUDA build of PyTorch."
        )
    return torch.device("cpu")

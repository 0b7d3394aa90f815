"""Choosing between the CPU and CUDA."""

from typing import TYPE_CHECKING

from fluentia.errors import UsageError

if TYPE_CHECKING:
    import torch

DEVICES = ("auto", "cpu", "cuda")


def check_device_name(name: str) -> None:
    if name not in DEVICES:
        raise UsageError(f"expected a device of auto, cpu or cuda, received {name!r}")


def pick_device(name: str) -> "torch.device":
    """`auto` is CUDA if there is one."""
    check_device_name(name)
    import torch

    if name == "cuda" and not torch.cuda.is_available():
        raise UsageError("CUDA was asked for, but torch finds no CUDA device. Use the device cpu or auto")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def mixed_precision(device: "torch.device") -> "torch.autocast":
    """bfloat16 where the hardware has it. On such a CPU, a text encoder trains three times as fast."""
    import torch

    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=native)

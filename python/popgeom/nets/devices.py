"""Where networks run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or else a CUDA GPU if there is one, or else the CPU."""
    try:
        return torch.empty(
            0, device=name or ("cuda" if torch.cuda.is_available() else "cpu")
        ).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"cannot use the device {name}: {str(error).splitlines()[0]}") from error


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 products where the hardware has them; elsewhere they are slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16 if native else None, enabled=native)


@contextmanager
def torch_threads(threads: int | None) -> Iterator[None]:
    """PyTorch on so many threads for a while; None keeps its own number."""
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)

"""Libraries that may not be installed, be too old, or not be loaded."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """A library that an extra would have installed is asked for by that extra's name."""
    if missing := [name for name in modules if find_spec(name) is None]:
        raise ModuleNotFoundError(
            f'{purpose} needs {" and ".join(missing)}: run pip install "popgeom[{extra}]"',
            name=missing[0],
        )


def load_tensors(path: Path, mapped: bool = False) -> Any:
    """What `torch.save` wrote. A PyTorch that was there before popgeom may be below its floor."""
    import torch

    if torch.__version__ < "2.10":  # It compares as a version. The advisory is CVE-2026-24747.
        raise ImportError(
            f"{path} is not opened, because PyTorch {torch.__version__} can be made to run code "
            'that such a file holds: run pip install "torch>=2.10", or use a .safetensors file'
        )
    return torch.load(path, "cpu", weights_only=True, mmap=mapped)


def is_from(value: object, library: str, *kinds: str) -> bool:
    """Whether it is of one of the library's classes. It cannot be, unless that is loaded."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, k) for k in kinds))

"""Published findings, rerun: each a short recipe that returns a result with a report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from popgeom.studies._feedback import feedback as feedback

# The study NAME is in _NAME.py, and loads on first use, since only some need PyTorch.
__all__ = ["feedback"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module(f"popgeom.studies._{name}"), name)
    raise AttributeError(f"module 'popgeom.studies' has no attribute {name!r}")

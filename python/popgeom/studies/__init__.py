"""Published findings, rerun: each a short recipe that returns a result with a report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from popgeom.studies._balls import balls as balls
    from popgeom.studies._feedback import feedback as feedback
    from popgeom.studies._language import language as language
    from popgeom.studies._memorization import memorization as memorization
    from popgeom.studies._neural import neural as neural
    from popgeom.studies._speech import speech as speech
    from popgeom.studies._vision import vision as vision

# The study NAME is in _NAME.py, and loads on first use, since only some need PyTorch.
__all__ = ["balls", "feedback", "language", "memorization", "neural", "speech", "vision"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module(f"popgeom.studies._{name}"), name)
    raise AttributeError(f"module 'popgeom.studies' has no attribute {name!r}")

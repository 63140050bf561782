"""Networks: everything that needs PyTorch."""

from importlib.util import find_spec

if find_spec("torch") is None or find_spec("PIL") is None:
    raise ModuleNotFoundError(
        'working with networks needs PyTorch and Pillow: run pip install ".[nets]"', name="torch"
    )

from .feedback.checkpoints import load_network, load_weights, save_network
from .feedback.models import Classifier
from .feedback.network import FeedbackNetwork
from .feedback.steering import Steering
from .training.options import TrainingOptions
from .training.trainer import train

__all__ = [
    "Classifier",
    "FeedbackNetwork",
    "Steering",
    "TrainingOptions",
    "load_network",
    "load_weights",
    "save_network",
    "train",
]

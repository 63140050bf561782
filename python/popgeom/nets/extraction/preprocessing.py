"""The preprocessing that a model brings with it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pkgutil import resolve_name
from typing import Any, Literal

import numpy as np
import torch
from torch import nn

from popgeom._base.options import option
from popgeom._base.text import cause_of

from ..feedback.network import FeedbackNetwork

# By their own modules: before 5.18, the name transformers.AutoImageProcessor needs torchvision.
_AUTO_CLASSES = {
    "image": "image_processing_auto:AutoImageProcessor",
    "sound": "feature_extraction_auto:AutoFeatureExtractor",
    "text": "tokenization_auto:AutoTokenizer",
}


def is_hugging_face(model: nn.Module) -> bool:
    return hasattr(model, "name_or_path") and hasattr(model, "base_model")


def receiver(model: nn.Module) -> nn.Module:
    """The part that decides the form of the inputs: a feedback network passes them on."""
    is_wrapper = (
        isinstance(model, FeedbackNetwork) and getattr(model, "preprocessing", None) is None
    )
    return model.get_submodule("feedforward") if is_wrapper else model


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Its table of unused weights would be all that most runs print."""
    from transformers.utils import logging

    log: Any = logging
    level, hook = log.get_verbosity(), log.set_tqdm_hook(_no_bar)
    log.set_verbosity_error()
    try:
        yield
    finally:
        log.set_verbosity(level)
        log.set_tqdm_hook(hook)


def _no_bar(bar: Any, arguments: Any, options: Any) -> Any:
    return bar(*arguments, **{**options, "disable": True})


def own_preprocessing(model: nn.Module, kind: Literal["image", "sound", "text"]) -> Any:
    """The model's attribute `preprocessing`, or what was published with a Hugging Face model.

    None for a model that takes waveforms as they are.
    """
    if (own := getattr(model, "preprocessing", None)) is not None:
        return own
    if published := getattr(getattr(model, "timm_model", model), "pretrained_cfg", None):
        if kind != "image":
            raise ValueError(f"a timm model takes no {kind} data")
        data = import_module("timm.data")
        # A wrapper's own settings are those of its checkpoint, and not only of the architecture.
        settings = getattr(getattr(model, "config", None), "pretrained_cfg", published)
        return data.create_transform(**data.resolve_data_config(settings))
    remedy = f"give one as {option('transform', ...)}"
    if not is_hugging_face(model):
        if kind == "sound":
            return None
        raise ValueError(f"the model has no preprocessing for {kind} data: {remedy}")
    name, takes = model.name_or_path, getattr(model, "input_modalities", kind)
    if {"sound": "audio"}.get(kind, kind) not in takes and takes != "text":
        raise ValueError(f"{name} takes no {kind} data")
    # Pillow's backend, so that the pixels do not depend on whether torchvision is installed.
    options = {"backend": "pil"} if kind == "image" else {}
    try:
        with quiet_transformers():
            loader = resolve_name(f"transformers.models.auto.{_AUTO_CLASSES[kind]}")
            found = loader.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError, TypeError) as error:
        cause = cause_of(error)
        raise ValueError(
            f"cannot load a preprocessing for {kind} data from '{name}', so {remedy}: {cause}"
        ) from error
    # A folder without tokenizer files gives an empty tokenizer, and no error.
    if kind == "text" and len(found) <= len(found.all_special_tokens):
        raise ValueError(f"'{name}' has no tokenizer: {remedy}")
    return found


def one_at_a_time(transform: Any, **options: Any) -> Callable[[Any], Any]:
    """A function from one stimulus to one input. `options` go to a Hugging Face processor."""

    def process(stimulus: Any) -> Any:
        if not hasattr(transform, "model_input_names"):
            result = transform(stimulus)
            return torch.tensor(result) if isinstance(result, np.ndarray) else result
        raw = stimulus.numpy() if isinstance(stimulus, torch.Tensor) else stimulus
        return {name: x[0] for name, x in transform(raw, return_tensors="pt", **options).items()}

    return process

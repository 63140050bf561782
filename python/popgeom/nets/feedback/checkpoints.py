"""Saving and loading feedback networks: our own files, and the authors' published weights."""

import json
import pickle
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from popgeom._base.extras import require_extra
from popgeom._base.files import whole_file

from .models import CONNECTIONS, MODELS, Classifier
from .network import FeedbackNetwork, module_names
from .published import checked_file

FORMAT = "popgeom-network"
VERSION = 2
MODEL_FILE = "model.safetensors"


def write_tensors(path: Path, tensors: Mapping[str, Tensor], header: Mapping[str, Any]) -> None:
    """Write a safetensors file whole or not at all, with `header` as JSON in its metadata."""
    described = json.dumps({"format": FORMAT, "version": VERSION, **header})
    # Copies, since safetensors refuses tied weights.
    packed = {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}
    with whole_file(path) as partial:
        partial.write_bytes(save(packed, {"popgeom": described}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors of a safetensors file, and our header, which is empty if we did not write it."""
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {}).get("popgeom", "{}"))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, ValueError) as error:
        raise ValueError(f"cannot read the checkpoint {path}: {error}") from error
    if header.get("version", VERSION) > VERSION:
        raise ValueError(f"{path} was written by a newer popgeom; upgrade to open it")
    return tensors, header


def save_network(
    network: FeedbackNetwork, path: str | Path, training: Mapping[str, Any] | None = None
) -> None:
    """Writes a feedback network's weights and connections to a safetensors file.

    Parameters
    ----------
    network : FeedbackNetwork
        A ready-made network, or one with any backbone.
    path : path
        The file, whose name should end in .safetensors.
    training : dict, optional
        Plain values to keep with it, such as the settings of its training.

    Examples
    --------
    >>> pg.nets.save_network(network, "network.safetensors")
    """
    if not isinstance(network, FeedbackNetwork):
        raise ValueError(f"only a FeedbackNetwork can be saved, not a {type(network).__name__}")
    described = _described(network)
    write_tensors(Path(path), network.state_dict(), {"network": described, "training": training})


def load_network(source: str | Path, backbone: nn.Module | None = None) -> FeedbackNetwork:
    """Reads a feedback network that was saved, trained or published.

    Parameters
    ----------
    source : str or path
        A file, a training run's folder, an address, or "lrm1", "lrm2" or "lrm3" for the authors'
        published weights.
    backbone : torch.nn.Module, optional
        A newly built backbone, which receives the stored weights. It is needed for a class of your
        own, since a file holds no code. Ready-made and Hugging Face backbones are rebuilt.

    Returns
    -------
    FeedbackNetwork
        In evaluation mode. A ready-made model is a `Classifier`.

    Examples
    --------
    >>> network = pg.nets.load_network("run")
    >>> own = pg.nets.load_network("network.safetensors", MyBackbone())
    """
    weights, header = _read_weights(source)
    with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random stream
        network = _rebuilt(header.get("network") or _recognize(weights, source), backbone, source)
    assign_weights(network, weights, source)
    return network.eval()


def load_classifier(source: str | Path) -> Classifier:
    """As `load_network`, for what needs a ready-made network."""
    network = load_network(source)
    if not isinstance(network, Classifier):
        raise ValueError(f"{source} is none of the ready-made models {', '.join(MODELS)}")
    return network


def _described(network: FeedbackNetwork) -> dict[str, Any]:
    if isinstance(network, Classifier):
        classes = network.classes or network.outputs
        return {"name": network.name, "classes": classes, "dropout": network.dropout}
    inner: Any = network.feedforward
    backbone = {"class": type(inner).__name__}
    if type(inner).__module__.startswith("transformers.") and hasattr(inner, "config"):
        config = json.loads(inner.config.to_json_string(use_diff=False))
        backbone |= {"config": config, "name": str(inner.name_or_path)}
    plan = {"connections": network.connections, "input_shape": network.input_shape}
    return plan | {"classes": network.classes, "backbone": backbone}


def _rebuilt(
    described: Mapping[str, Any], backbone: nn.Module | None, source: str | Path
) -> FeedbackNetwork:
    if "backbone" not in described:
        if backbone is not None:
            raise ValueError(f"{source} is a ready-made model, which takes no backbone")
        return Classifier(**described)
    if backbone is None:
        backbone = _hugging_face_backbone(described["backbone"], source)
    network = FeedbackNetwork(backbone, described["connections"], described["input_shape"])
    network.classes = described["classes"]
    return network


def _hugging_face_backbone(stored: Mapping[str, Any], source: str | Path) -> nn.Module:
    """A file names a class and never holds code, so only the library's own models are built."""
    if "config" in stored:
        require_extra("nets", "a Hugging Face model", "transformers")
        import transformers

        kind: Any = getattr(transformers, stored["class"], None)
        if isinstance(kind, type) and issubclass(kind, transformers.PreTrainedModel):
            settings: Any = kind.config_class
            config = settings.from_dict(stored["config"])
            config.name_or_path = stored["name"]  # Its preprocessing is found there.
            return kind(config)
    raise ValueError(
        f"{source} has a backbone of your own, a {stored['class']}: build one, and give it as "
        "load_network(source, backbone). For a command, write a function that does so, and name "
        "it as --model package.module:function"
    )


def load_weights(network: FeedbackNetwork, source: str | Path) -> None:
    """Fills a feedback network with stored weights, or leaves it as it is if they do not fit.

    Parameters
    ----------
    network : FeedbackNetwork
        The network to change.
    source : str or path
        A file, a training run's folder, an address, or "lrm1", "lrm2" or "lrm3" for the authors'
        published weights.

    Examples
    --------
    >>> pg.nets.load_weights(network, "run")
    """
    assign_weights(network, _read_weights(source)[0], source)


def read_state(source: str | Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Any checkpoint's tensors as they are named in it, and our header if there is one."""
    in_run = Path(source, MODEL_FILE)
    path = checked_file(in_run if in_run.is_file() else source)
    return read_tensors(path) if path.suffix == ".safetensors" else (_unpack(path), {})


def _read_weights(source: str | Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Tensors under today's names, from either spelling, and our header if there is one."""
    stored, header = read_state(source)
    if header:
        return stored, header
    weights = {}
    for name, tensor in stored.items():
        name = re.sub(r"^backbone\.", "feedforward.", name.removeprefix("module."))
        if name.startswith("lrm."):
            name = re.sub(r"(features|classifier)(\d+)", r"\1_\2", name)
        weights[name] = tensor
    return weights, header


def _unpack(path: Path) -> dict[str, Tensor]:
    """The tensors of a file from `torch.save`, read without running any code that it holds."""
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, OSError, RuntimeError, EOFError, LookupError) as error:
        raise ValueError(
            f"cannot read the checkpoint {path}: it is damaged, or holds more than tensors and "
            "plain values, which is never run; save it as torch.save(model.state_dict(), path)"
        ) from error
    if isinstance(stored, dict):
        keys = ("model", "state_dict", "model_state_dict")
        stored = next((stored[key] for key in keys if isinstance(stored.get(key), dict)), stored)
    if not isinstance(stored, dict) or not all(isinstance(t, Tensor) for t in stored.values()):
        raise ValueError(f"{path} holds no weights, whether alone or as 'model' or 'state_dict'")
    return stored


def _recognize(weights: Mapping[str, Tensor], source: str | Path) -> dict[str, Any]:
    """Which ready-made model a file without our header holds."""
    first, last = (weights.get(f"feedforward.{n}.weight") for n in ("features.0", "classifier.6"))
    count = sum(f"lrm.{'.'.join(module_names(*pair))}.pos_scale" in weights for pair in CONNECTIONS)
    if first is not None and last is not None:
        for name, plan in MODELS.items():
            if plan == ("alexnet" if first.shape[-1] == 11 else "small", count):
                return {"name": name, "classes": len(last)}
    raise ValueError(f"{source} is no ready-made model: build its network, and use load_weights")


def assign_weights(network: nn.Module, weights: Mapping[str, Tensor], source: str | Path) -> None:
    """Check everything first, so that a wrong file leaves the network as it was."""
    needed = {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
    found = {name: tuple(tensor.shape) for name, tensor in weights.items()}
    for name in needed | found:
        if needed.get(name) != found.get(name):
            raise ValueError(
                f"{source} does not fit the model: {name} is {found.get(name, 'absent')} in the "
                f"file and {needed.get(name, 'absent')} in the model"
            )
    network.load_state_dict(weights)

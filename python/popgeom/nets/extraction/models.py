"""Models by name, folder or import path, with their own, a checkpoint's or random weights."""

import copy
import re
import sys
from glob import glob
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
from torch import nn

from popgeom._base.extras import require_extra
from popgeom._base.files import PathLike, natural_order
from popgeom._base.network_options import glossed
from popgeom._base.text import cause_of

from ..feedback.checkpoints import (
    MODEL_FILE,
    assign_weights,
    load_network,
    load_weights,
    read_state,
)
from ..feedback.models import MODELS, Classifier
from ..feedback.network import FeedbackNetwork
from .preprocessing import is_hugging_face, quiet_transformers
from .running import seeded, unwrapped

Model = nn.Module | PathLike
_IMPORT_PATH = re.compile(r"[\w.]+:[\w.]+")
_WRAPPER_PREFIXES = re.compile(r"^((module|_orig_mod)\.)+")


@glossed(
    model="A Hugging Face or timm name or folder, package.module:factory, a ready-made feedback "
    "network's name, or what `train` or `save_network` wrote.",
)
def load_model(
    model: Model, checkpoint: PathLike | None = None, *, random_weights: bool = False, seed: int = 0
) -> nn.Module:
    """Loads a network once, for several extractions.

    A module that is passed in is never changed: other weights go into a copy.

    Returns
    -------
    torch.nn.Module

    Examples
    --------
    >>> untrained = pg.nets.load_model("microsoft/resnet-50", random_weights=True)
    """
    if checkpoint is not None and random_weights:
        raise ValueError("choose either a checkpoint or random weights")
    with seeded(seed):
        if isinstance(model, nn.Module):
            network = unwrapped(model)
            network = copy.deepcopy(network) if checkpoint or random_weights else network
        elif model in MODELS and checkpoint is not None:
            return load_network(Path(checkpoint))
        elif model in MODELS and random_weights:
            return Classifier(str(model)).eval()
        else:
            network = unwrapped(_named(str(model)))
    if random_weights:
        with seeded(seed):
            return _untrained(network)
    if checkpoint is not None:
        _load_checkpoint(network, Path(checkpoint))
    return network


def imported(path: str) -> Any:
    """What "package.module:name" names. The working folder is searched too."""
    sys.path.append(folder := str(Path.cwd()))
    try:
        return resolve_name(path.replace(".py:", ":"))
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"cannot import {path}: {error}") from error
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(folder)]


def find_checkpoints(pattern: PathLike) -> list[Path]:
    """What a pattern matches, with epoch 2 before epoch 10."""
    found = [str(pattern)] if Path(pattern).exists() else glob(str(pattern), recursive=True)  # noqa: PTH207
    if not found:
        raise ValueError(f"no checkpoint matches {pattern}")
    return list(map(Path, sorted(found, key=natural_order)))


def _named(name: str) -> nn.Module:
    path = Path(name)
    if (path / "config.json").is_file():
        return _from_hub(name)
    if name in MODELS or path.is_file() or (path / MODEL_FILE).is_file() or "://" in name:
        return load_network(name)
    if not _IMPORT_PATH.fullmatch(name):
        return _from_hub(name)
    found = imported(name)
    network = found() if callable(found) and not isinstance(found, nn.Module) else found
    if not isinstance(network, nn.Module):
        raise ValueError(f"{name} gives a {type(network).__name__}, not a torch.nn.Module")
    return copy.deepcopy(network) if network is found else network


def _from_hub(name: str) -> nn.Module:
    require_extra("nets", "a Hugging Face model", "transformers")
    import transformers

    try:
        with quiet_transformers():
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            plain = "AutoModel"
            if config.model_type == "timm_wrapper":
                # timm may store this among its arguments, and the wrapper passes it again.
                (getattr(config, "model_args", None) or {}).pop("num_classes", None)
                plain = "AutoModelForImageClassification" if config.num_labels else plain
            # The class that it was saved from: AutoModel would add an untrained pooler to some.
            saved = getattr(transformers, (config.architectures or [plain])[0], None)
            loader: Any = saved or transformers.AutoModel
            network, found = loader.from_pretrained(
                name,
                config=config,
                dtype=torch.float32,
                trust_remote_code=False,
                output_loading_info=True,
            )
    except Exception as error:  # Each library beneath has its own.
        # The command that installs a missing library, such as timm, is not on the first line.
        cause = " ".join(str(error).split()) if isinstance(error, ImportError) else cause_of(error)
        raise ValueError(f"cannot load the model {name}: {cause}") from error
    # Only training reads wav2vec 2.0's mask vector, which its checkpoints lack.
    missing = sorted(key for key in found["missing_keys"] if "masked_spec_embed" not in key)
    # Sentence-embedding models are saved without the head or the pooler that their class has.
    if missing and network.base_model is not network:
        inside = f"{network.base_model_prefix}."
        missing = [key.removeprefix(inside) for key in missing if key.startswith(inside)]
        network = network.base_model
    if missing and all(key.startswith("pooler.") for key in missing):
        network.pooler, missing = None, []
    if missing:
        raise ValueError(f"{name} lacks weights that its model needs, such as {missing[0]}")
    assert isinstance(network, nn.Module)
    return network


def _untrained(network: nn.Module) -> nn.Module:
    """Weights as they are before training, and normalisation's running statistics too."""
    if is_hugging_face(network):
        return type(network)(network.config).eval()
    if isinstance(network, Classifier):
        return Classifier(network.name, network.classes or network.outputs, network.dropout).eval()
    # What is still NaN afterwards has kept what training gave it.
    for parameter in network.parameters():
        nn.init.constant_(parameter, torch.nan)
    for module in reversed(list(network.modules())):
        reset = getattr(module, "reset_parameters", getattr(module, "_reset_parameters", None))
        if reset is not None:
            reset()
    for name, parameter in network.named_parameters():
        if parameter.isnan().any():
            raise ValueError(
                f"no reset_parameters() draws {name} anew: build the model untrained instead of "
                "asking for random weights"
            )
    return network


def _load_checkpoint(network: nn.Module, path: Path) -> None:
    if isinstance(network, FeedbackNetwork):
        load_weights(network, path)
        return
    is_hub_folder = (path / "config.json").is_file()
    stored = _from_hub(str(path)).state_dict() if is_hub_folder else read_state(path)[0]
    needed = network.state_dict()
    if stored.keys() - needed.keys():
        stored = {_WRAPPER_PREFIXES.sub("", name): tensor for name, tensor in stored.items()}
    # safetensors keeps one name of each set of tied weights.
    given = {needed[name].data_ptr() for name in stored if name in needed}
    tied = {name: tensor for name, tensor in needed.items() if tensor.data_ptr() in given}
    assign_weights(network, tied | stored, path)

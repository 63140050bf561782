"""Which layers the user's names, patterns and types mean, and the default."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from torch import nn

from ..feedback.network import OUTPUT
from .running import INPUT
from .trace import Call

Layer = str | nn.Module | type[nn.Module]
Layers = Layer | Sequence[Layer] | None

DEFAULT = "default"
_CONTAINERS = nn.Sequential | nn.ModuleList | nn.ModuleDict
IDLE = re.compile("Dropout|DropPath|Identity|Flatten|flatten")
_FINISHES_A_LAYER = re.compile("Norm|ELU|ReLU|SiLU|Tanh|Sigmoid|Mish|wish|Softplus|Activation")
_POSITIONS = re.compile(r"(^|[._])(pos|positions?|wpe|rotary)([._]|$)")


def select(
    layers: Layers,
    modules: Mapping[str, nn.Module],
    calls: Sequence[Call],
    default: Callable[[], list[Call]],
) -> list[Call]:
    """The calls that `layers` names, in the order of `calls`."""
    listed: Sequence[Any] = (
        layers if isinstance(layers, list | tuple) else [DEFAULT if layers is None else layers]
    )
    if not listed:
        raise ValueError("no layers were named")
    chosen = set()
    for layer in listed:
        what, number = layer, None
        if isinstance(layer, str) and (suffix := re.fullmatch(r"(.+)#(\d+)", layer)):
            what, number = suffix[1], int(suffix[2])
        if what == DEFAULT and DEFAULT not in modules:
            found = default()
        else:
            names = _matching(what, modules)
            found = [call for call in calls if call.layer in names]
        if not (found := [call for call in found if number in (None, call.number)]):
            raise ValueError(_why_none(what, number, modules, calls))
        chosen |= {(call.layer, call.number) for call in found}
    return [call for call in calls if (call.layer, call.number) in chosen]


def _matching(layer: Layer, modules: Mapping[str, nn.Module]) -> set[str]:
    if layer in modules or layer == INPUT:
        return {str(layer)}
    inner = {name: module for name, module in modules.items() if module is not modules[OUTPUT]}
    if isinstance(layer, type):
        return {name for name, module in inner.items() if isinstance(module, layer)}
    if not isinstance(layer, str):
        return {name for name, module in modules.items() if module is layer}
    parts = re.split(r"(\*+|\?)", layer.removeprefix(":"))
    wild = {"*": "[^.]*", "**": ".*", "?": "[^.]"}
    pattern = re.compile("".join(wild.get(part, re.escape(part)) for part in parts))
    return {
        name
        for name, module in inner.items()
        if pattern.fullmatch(type(module).__name__ if layer.startswith(":") else name)
    }


def _why_none(
    layer: Layer, number: int | None, modules: Mapping[str, nn.Module], calls: Sequence[Call]
) -> str:
    if layer == DEFAULT and number is None:
        return "none of the default layers gives one vector for each stimulus: name the layers"
    if layer == DEFAULT or _matching(layer, modules):
        times = "never run" if number is None else f"not run {number} times"
        return f"the layer {layer} is {times}"
    run = list(dict.fromkeys(call.layer for call in calls))
    near = get_close_matches(str(layer), run, 5, 0)
    return f"the model has no layer {layer}. The nearest names are {', '.join(near)}"


def default_calls(
    root: nn.Module, modules: Mapping[str, nn.Module], calls: Sequence[Call]
) -> list[Call]:
    """Each block whole. Outside blocks each layer, after its normalisation and nonlinearity."""
    kinds = Counter(type(module) for module in root.modules())
    units = {name for name in _units(root, "", kinds) if not _POSITIONS.search(name)} or {OUTPUT}
    found = [call for call in calls if call.layer in units]
    found = [call for call in found if not IDLE.search(type(modules[call.layer]).__name__)]

    def is_unfinished(call: Call, following: Call) -> bool:
        first, second = modules[call.layer], modules[following.layer]
        weighted = next(first.parameters(), None) is not None and not isinstance(first, nn.RNNBase)
        simple = weighted and is_leaf(first) and is_leaf(second) and call.shape == following.shape
        return simple and bool(_FINISHES_A_LAYER.search(type(second).__name__))

    return [
        a
        for a, b in zip(found, [*found[1:], None], strict=False)
        if not (b and is_unfinished(a, b))
    ]


def _units(module: nn.Module, prefix: str, kinds: Counter[type[nn.Module]]) -> list[str]:
    """Blocks are the modules that repeat, or that hold no list of further blocks."""
    names = []
    for name, child in module.named_children():
        kind = type(child)
        groups = isinstance(child, _CONTAINERS) or kind.__name__.endswith("Stage")
        listed = isinstance(module, _CONTAINERS)
        if not is_leaf(child) and (groups or _holds_blocks(child, kinds[kind] > 1 and listed)):
            names += _units(child, f"{prefix}{name}.", kinds)
        else:
            names.append(prefix + name)
    return names


def _holds_blocks(module: nn.Module, is_block: bool) -> bool:
    lists = (inner for inner in module.modules() if isinstance(inner, _CONTAINERS))
    return not is_block and any(
        not is_leaf(item) and not isinstance(item, _CONTAINERS)
        for inner in lists
        for item in inner.children()
    )


def is_leaf(module: nn.Module) -> bool:
    return all(name == "parametrizations" for name, _ in module.named_children())

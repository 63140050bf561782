"""Which layer reads which layer's output."""

from collections import Counter
from contextlib import ExitStack
from functools import partial
from typing import Any

from torch import Tensor, nn

from ..stimuli.batch import Batch
from .running import Runner
from .selection import IDLE, is_leaf

_Call = tuple[str, int]


def operations(runner: Runner, batch: Batch) -> list[tuple[str, str, str]]:
    """The names of the layer that is read and of its reader, and the reader's type."""
    leaves = {
        name: module
        for name, module in runner.modules.items()
        if is_leaf(module) and not IDLE.search(type(module).__name__)
    }
    calls = Counter[str]()
    # Each output is kept, so that its id stays its own. Its version counts changes in place.
    outputs: dict[tuple[int, int], tuple[_Call, Tensor]] = {}
    pairs: list[tuple[_Call, _Call]] = []

    def before(name: str, module: nn.Module, arguments: Any) -> None:
        calls[name] += 1
        given = arguments[0] if arguments else None
        if isinstance(given, Tensor) and (source := outputs.get((id(given), given._version))):
            pairs.append((source[0], (name, calls[name])))

    def after(name: str, number: int, output: Any) -> None:
        if isinstance(output, Tensor):
            outputs[id(output), output._version] = (name, number), output

    def named(call: _Call) -> str:
        return call[0] + (f"#{call[1]}" if calls[call[0]] > 1 else "")

    with ExitStack() as hooks:
        for name, module in leaves.items():
            hooks.enter_context(module.register_forward_pre_hook(partial(before, name)))
        runner.run(batch, leaves, after)
    return [(named(a), named(b), type(leaves[b[0]]).__name__) for a, b in pairs]

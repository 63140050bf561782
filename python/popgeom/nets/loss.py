"""Capacity as a loss: a PyTorch scalar whose value and gradient come from the C++ core."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from popgeom import _core
from popgeom._base.arrays import as_matrix, borrow
from popgeom._base.job import fill, job
from popgeom._base.labels import Labels

_DEFAULTS = _core.CapacityLossOptions()


def capacity_loss(
    features: Tensor,
    labels: Any,
    draws: int = _DEFAULTS.draws,
    *,
    seed: int | None = None,
    samples_per_class: int | None = None,
    classes_per_draw: int | None = None,
) -> Tensor:
    """One over the joint capacity of a batch, to minimise beside a task's own loss.

    It is the number of features that a linear readout needs for each class: 0.5 where every class
    is one point, and about half the samples of a class where the labels mean nothing. Scaling or
    shifting all features alike does not change it. The work is done on the CPU, on PyTorch's
    number of threads, wherever `features` lies.

    Parameters
    ----------
    features : Tensor
        Floating-point activations, with samples first. Further axes are flattened.
    labels : Tensor or array-like
        The class of each sample. The batch needs two classes, and is of most use with several
        samples of each.
    draws : int, default 16
        How many random splits of the classes to average. More give a steadier gradient.
    seed : int, optional
        Fixes the draws. By default each call takes new ones from PyTorch's generator.
    samples_per_class, classes_per_draw : int, optional
        The size of a draw, as in `popgeom.analyze`. By default a batch with more than 1.5 samples
        for each feature is taken in subsets, because classes that overlap give no gradient.

    Returns
    -------
    Tensor
        A scalar on the device of `features`. It can be differentiated once.

    Examples
    --------
    >>> hidden = torch.randn(64, 128, requires_grad=True)
    >>> capacity_loss(hidden, torch.arange(64) % 8).backward()
    >>> hidden.grad.shape
    torch.Size([64, 128])
    """
    if not isinstance(features, Tensor) or not features.is_floating_point() or features.ndim < 2:
        raise ValueError("features must be a floating-point tensor of samples × features")
    options = fill(
        _core.CapacityLossOptions(),
        seed=int(torch.randint(2**62, (), device="cpu")) if seed is None else seed,
        draws=draws,
        samples_per_class=samples_per_class,
        classes_per_draw=classes_per_draw,
    )
    loss: Tensor = _CapacityLoss.apply(  # type: ignore[no-untyped-call]
        features.flatten(1), Labels.of(labels).classes, options
    )
    return loss


class _CapacityLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, features: Tensor, classes: _core.Classes, options: _core.CapacityLossOptions
    ) -> Tensor:
        with job(torch.get_num_threads(), False, "Capacity loss") as work:
            found = _core.capacity_loss(borrow(as_matrix(features)), classes, options, work)
        # Half precision would round small gradients to zero before a loss scale could lift them.
        dtype = torch.promote_types(features.dtype, torch.float32)
        ctx.save_for_backward(
            torch.tensor(np.asarray(found.gradient), dtype=dtype, device=features.device)
        )
        return features.new_tensor(found.value, dtype=dtype)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        return upstream * ctx.saved_tensors[0], None, None

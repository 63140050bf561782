"""The training loop, which resumes from its last finished epoch."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from popgeom._base.network_options import glossed

from ..devices import choose_device, mixed_precision, torch_threads
from ..extraction.running import device_of
from ..feedback.checkpoints import MODEL_FILE, load_weights
from ..feedback.models import Classifier
from ..feedback.network import FeedbackNetwork, evaluating
from ..locking import sole_writer
from ..stimuli.sentences import Sentences
from .examples import Examples, noisy_labels, open_examples
from .options import TrainingOptions
from .own_network import identity, in_training, outputs_of
from .run_folder import Epoch, RunFolder

GRADIENT_LIMIT = 2.0
WARM_UP = 0.15  # the share of training over which the learning rate rises


@glossed(
    data="A folder with one subfolder of images for each class, or with `train` and `val` (or "
    "`test`) laid out so. For a text model, labelled `Sentences` or their table.",
    out="The run's folder.",
    options="A `TrainingOptions`: the model, the number of epochs and the other settings.",
    network="A `FeedbackNetwork` of your own, which is trained in place, or filled from a finished "
    "run. It has one output for each class in sorted order, or outputs that are named as the "
    "classes are. Weights whose `requires_grad` is off stay as they are. By default a new "
    "`options.model`.",
    classes="The names of the only classes to use.",
)
def train(
    data: str | Path | Sentences,
    out: str | Path,
    options: TrainingOptions | None = None,
    *,
    network: FeedbackNetwork | None = None,
    classes: Sequence[str] | None = None,
    keep_epochs: bool = False,
    device: str | torch.device | None = None,
    threads: int | None = None,
    on_epoch: Callable[[Epoch], None] | None = None,
) -> list[Epoch]:
    """Trains a feedback network to classify, and saves it as `out`/model.safetensors.

    The same call resumes an interrupted run, and returns at once for a finished one.

    Returns
    -------
    list of dict
        Each epoch's loss and training accuracy, and any held-out accuracy in each pass.

    Examples
    --------
    >>> options = pg.nets.TrainingOptions(epochs=5, freeze_backbone=True)
    >>> history = pg.nets.train("images", "run", options, network=network)
    """
    options, device = options or TrainingOptions(), choose_device(device)
    examples, test = open_examples(data, classes)
    model, is_own = options.model, network is not None
    if network is not None:
        options = _for_own(network, options)
        model = identity(network, options.freeze_backbone)
    elif options.freeze_backbone:
        raise ValueError(f"{model} starts with random weights: freeze a backbone that is trained")
    # A finished run is only read, and may lie where nothing can be written.
    lock = nullcontext() if Path(out, MODEL_FILE).exists() else sole_writer(Path(out))
    with lock, torch.random.fork_rng(), torch_threads(threads):
        run = RunFolder(Path(out), examples, options, model)
        if run.finished:
            if network is not None:
                load_weights(network, out)
                network.classes = run.classes()
            return run.history
        _seed(options.seed, 0)
        if network is None:
            network = Classifier(options.model, examples.classes, options.dropout)
        for some in filter(None, [examples, test]):
            some.prepare(network)
        labels = noisy_labels(examples, options.label_noise, options.seed)
        with in_training(network, device, options.freeze_backbone):
            outputs, optimizer = outputs_of(network, examples), _optimizer(network, options)
            if run.history:
                run.restore(network, optimizer)
            for epoch in range(len(run.history) + 1, options.epochs + 1):
                _seed(options.seed, epoch)
                record = _train_epoch(network, optimizer, examples, outputs[labels], options, epoch)
                if test:
                    record["test_accuracy"] = _accuracy(network, test, outputs[test.labels])
                run.add_epoch({"epoch": epoch, **record}, network, optimizer, keep_epochs)
                if on_epoch:
                    on_epoch(run.history[-1])
        if isinstance(network, Classifier) and not is_own:
            network.center_outputs()
        run.finish(network, labels)
    return run.history


def _for_own(network: FeedbackNetwork, options: TrainingOptions) -> TrainingOptions:
    if not isinstance(network, FeedbackNetwork):
        raise ValueError(
            f"a {type(network).__name__} is no FeedbackNetwork: name its connections, with "
            "FeedbackNetwork(backbone, connections) or --connect"
        )
    if options.dropout is not None:
        raise ValueError("dropout is for the ready-made models: your network keeps its own")
    # Weights that are trained already are undone by the rate that suits new ones.
    usual = 1e-3 if options.freeze_backbone else 1e-4
    return replace(options, learning_rate=usual) if options.learning_rate is None else options


def _seed(seed: int, epoch: int) -> None:
    """Each epoch has a stream of its own, so a resumed run repeats an unbroken one exactly."""
    torch.manual_seed(int(np.random.SeedSequence([seed, epoch]).generate_state(1)[0]))


def _optimizer(network: FeedbackNetwork, options: TrainingOptions) -> torch.optim.Optimizer:
    """Only kernels and matrices decay: gains, scales and biases do not."""
    layers = (m for m in network.modules() if isinstance(m, torch.nn.Conv2d | torch.nn.Linear))
    decayed = list(dict.fromkeys(layer.weight for layer in layers))
    others = [p for p in network.parameters() if not any(p is weight for weight in decayed)]
    groups: list[dict[str, Any]] = [{"params": decayed}, {"params": others, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, weight_decay=options.weight_decay, fused=True)


def _train_epoch(
    network: FeedbackNetwork,
    optimizer: torch.optim.Optimizer,
    examples: Examples,
    labels: Tensor,
    options: TrainingOptions,
    epoch: int,
) -> Epoch:
    """One pass over the data, minimising the mean cross-entropy of passes 1 and 2."""
    device = device_of(network)
    passes = 2 if network.connections else 1
    batches = torch.split(torch.randperm(len(examples)), options.batch_size)
    total, correct = torch.zeros((), device=device), torch.zeros((), device=device)
    for step, rows in enumerate(batches):
        done = (epoch - 1 + (step + 0.5) / len(batches)) / options.epochs
        for group in optimizer.param_groups:
            group["lr"] = options.peak_rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        batch = examples.batch(rows, device, options.augment)
        targets = labels[rows].to(device)
        with mixed_precision(device):
            logits = network(passes=passes, **batch).float()
        loss = F.cross_entropy(
            logits.flatten(0, 1), targets.repeat(passes), label_smoothing=options.label_smoothing
        )
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), GRADIENT_LIMIT)
        optimizer.step()
        total += loss.detach() * len(rows)
        correct += (logits[-1].argmax(1) == targets).sum()
    if not math.isfinite(total.item()):
        raise ValueError(f"the loss is not finite in epoch {epoch}: lower the learning rate")
    return {"loss": total.item() / len(examples), "train_accuracy": correct.item() / len(examples)}


def _accuracy(network: FeedbackNetwork, examples: Examples, labels: Tensor) -> list[float]:
    """Accuracy in each trained pass, at training's precision."""
    device = device_of(network)
    passes = 2 if network.connections else 1
    with torch.no_grad(), evaluating(network), mixed_precision(device):
        guesses = [
            network(passes=passes, **examples.batch(rows, device, augment=False)).argmax(2)
            for rows in torch.split(torch.arange(len(examples)), 128)
        ]
    return (torch.cat(guesses, 1).cpu() == labels).double().mean(1).tolist()

"""Passes 1 and 3 of LRM3 at 224 px, beside the way its authors get them."""

import copy
from functools import partial

import torch
from torch import nn
from torch.nn import functional as F

from harness import Row, timed
from popgeom.nets import Classifier
from popgeom.nets.feedback.connection import resize
from popgeom.nets.feedback.network import module_names


class AuthorsWay:
    """One run for each pass count, the full network each time, and each step as it is defined."""

    def __init__(self, network, layout):
        self.network = copy.deepcopy(network).to(memory_format=layout)
        self.layout = layout
        backbone = self.network.feedforward
        self.layers = [(n, m) for n, m in backbone.named_modules() if not list(m.children())]

    def signal(self, source, destination, x, size):
        block = self.network.lrm.get_submodule(".".join(module_names(source, destination)))
        norm = block.rescale.norm
        if x.ndim == 2:
            x = norm(x).tanh()[..., None, None]
        else:
            gain, shift = (resize(p[None], x.shape[2:])[0] for p in (norm.weight, norm.bias))
            x = F.layer_norm(x, x.shape[1:], gain, shift).contiguous(memory_format=self.layout)
            x = resize(x.tanh(), size)
        return block.modulation(x * torch.where(x < 0, block.neg_scale, block.pos_scale))

    def run(self, images, passes):
        stored = {}
        for _ in range(passes):
            x = images
            for name, layer in self.layers:
                x = (
                    F.linear(x, layer.weight, layer.bias)
                    if isinstance(layer, nn.Linear)
                    else layer(x)
                )
                for source, destination in self.network.connections:
                    if destination == name and source in stored:
                        x = F.relu(x + x * self.signal(source, name, stored[source], x.shape[2:]))
                if any(name == source for source, _ in self.network.connections):
                    stored[name] = x
        return x

    def __call__(self, images):
        return torch.stack([self.run(images, 1), self.run(images, 3)])


@torch.inference_mode()
def run():
    torch.manual_seed(0)
    network = Classifier("lrm3").eval()
    peers = {
        "authors' way": AuthorsWay(network, torch.contiguous_format),
        "authors' way, channels last": AuthorsWay(network, torch.channels_last),
    }
    for batch in (1, 32):
        images = torch.randn(batch, 3, 224, 224)
        ours, found = timed(partial(network, images, 3), repeats=3)
        for name, peer in peers.items():
            theirs, expected = timed(partial(peer, images), repeats=3, budget=4)
            error = (found[::2] - expected).abs().max()
            note = f"{batch / ours:.0f} images a second; largest difference {error:.0e}"
            yield Row(f"LRM3, passes 1 and 3, batch of {batch}", ours, name, theirs, note)

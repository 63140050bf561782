"""Extraction from ResNet-50 beside the bare forward passes on the same batches."""

from unittest.mock import patch

import numpy as np
import torch
import transformers

from harness import Row, timed
from popgeom import nets
from popgeom.nets.extraction.store import Store

BLOCKS = "**.stages.*.layers.*"


def run(images=32, rounds=3):
    config = transformers.AutoConfig.from_pretrained("microsoft/resnet-50")
    model = transformers.AutoModel.from_config(config).eval()
    batches = torch.randn(images, 3, 224, 224).split(32)

    def bare():
        with torch.no_grad():
            for batch in batches:
                model(batch)

    def stored(**options):
        assert len(nets.extract(model, list(batches), BLOCKS, **options)) == 16

    def unwritten():
        # All that a write is handed, contiguous and on the CPU, is still made.
        with patch.object(Store, "write", lambda _, name, rows, x: np.ascontiguousarray(x)):
            stored()

    jobs = {
        "writes aside": unwritten,
        "written to a temporary folder": stored,
        "projected to 5,000 features": lambda: stored(project=5000),
    }
    with torch.no_grad():
        model(batches[0][:2])
    # In turns, so that a machine whose speed drifts favours none.
    times = [[timed(job, repeats=1)[0] for job in (bare, *jobs.values())] for _ in range(rounds)]
    floor, *ours = np.min(times, axis=0)
    for name, seconds in zip(jobs, ours, strict=True):
        job = f"16 blocks of ResNet-50, {images} images, {name}"
        yield Row(job, seconds, "bare forward", floor, f"costs {seconds / floor:.2f}x")

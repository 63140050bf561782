"""A small recurrent network that names a short recording, and its training."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from popgeom._base.label_sets import choose_set, labelled_rows
from popgeom._base.labels import Label
from popgeom._base.network_options import glossed

from .devices import torch_threads
from .extraction.running import seeded
from .stimuli.sounds import Sounds

_WINDOW, _HOP = 256, 160  # 32 ms and 20 ms.
_BATCH_SIZE = 32


class Spectrogram:
    """From a waveform to frames × frequencies of log magnitude, whatever its loudness."""

    sampling_rate = 8000

    def __call__(self, waveform: Tensor) -> Tensor:
        level = waveform / waveform.abs().max().clamp(min=1e-9)
        window = torch.hann_window(_WINDOW)
        spectrum = torch.stft(
            level, _WINDOW, _HOP, window=window, pad_mode="constant", return_complex=True
        )
        return (spectrum.abs() + 0.01).log().T / 2 + 1


class Listener(nn.Module):
    """A small recurrent network that names a short recording, with random weights.

    It has one GRU layer, `rnn`, on a spectrogram, and a readout of that at every step.

    Parameters
    ----------
    classes : list
        The names of its outputs.
    units : int, default 256
        The size of the recurrent layer.

    Examples
    --------
    >>> activations = pg.nets.extract(pg.nets.Listener(range(10)), digits, "rnn", steps=10)
    """

    def __init__(self, classes: Sequence[Label], units: int = 256) -> None:
        super().__init__()
        self.classes, self.preprocessing = list(classes), Spectrogram()
        self.rnn = nn.GRU(_WINDOW // 2 + 1, units, batch_first=True)
        self.readout = nn.Linear(units, len(self.classes))

    def forward(self, frames: Tensor) -> Tensor:
        logits: Tensor = self.readout(self.rnn(frames)[0])
        return logits


@glossed(
    sounds="Whole recordings, with labels.",
    epochs="How many times to go through the recordings.",
    units="The size of the recurrent layer.",
)
def train_listener(
    sounds: Sounds,
    label: str | None = None,
    *,
    epochs: int = 25,
    units: int = 256,
    seed: int = 0,
    threads: int | None = None,
) -> Listener:
    """Trains a `Listener`, on the CPU, to give each recording's label at its last step.

    Returns
    -------
    Listener
        The trained network, in evaluation mode.

    Examples
    --------
    >>> digits = pg.nets.Sounds.open("fsdd", pattern="{digit}_{speaker}_*")
    >>> listener = pg.nets.train_listener(digits, "digit")
    """
    if "start" in sounds.origin or epochs < 1 or units < 1:
        raise ValueError("a listener needs whole recordings, and at least one epoch and one unit")
    labels = sounds.label_sets[choose_set(sounds.label_sets, label or sounds.label)]
    rows = labelled_rows(labels)
    with seeded(seed), torch_threads(threads), torch.enable_grad():
        network = Listener(sorted(set(labels[rows])), units)
        heard = [
            (batch.inputs[0], network.classes.index(labels[rows[row]]))
            for batch in sounds.subset(rows).feed(network, None, 1).batches(0)
            for row in batch.rows
        ]
        optimizer = torch.optim.AdamW(network.parameters())
        steps = epochs * -(-len(heard) // _BATCH_SIZE)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps)
        for _ in range(epochs):
            for chosen in torch.split(torch.randperm(len(heard)), _BATCH_SIZE):
                frames, targets = zip(*(heard[index] for index in chosen.tolist()), strict=True)
                # Padding comes after each recording's last step, and so cannot reach it.
                logits = network(pad_sequence(list(frames), batch_first=True))
                last = logits[torch.arange(len(frames)), [len(one) - 1 for one in frames]]
                optimizer.zero_grad()
                torch.autograd.backward(F.cross_entropy(last, torch.tensor(targets)))
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimizer.step()
                schedule.step()
    network.zero_grad()
    return network.eval()

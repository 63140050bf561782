"""Sound files, whole or cut into words and phones by TIMIT-style alignments."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import default_collate

from popgeom._base.extras import require_extra
from popgeom._base.files import PathLike, read_text
from popgeom._base.network_options import glossed
from popgeom._base.options import option

from ..extraction.preprocessing import one_at_a_time, own_preprocessing
from .base import Stimuli
from .batch import Batch, Feed, Spans, shape_of, tensors_in
from .cut_short import Wave, cuts_short, side_by_side
from .file_feed import FileFeed
from .file_labels import labelled_files

_ALIGNMENTS = {"word": ".wrd", "phone": ".phn"}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Sounds(Stimuli):
    """Recordings, with one row for each or for each segment. Make them with `Sounds.open`.

    The network always hears the whole recording.

    Attributes
    ----------
    root : Path
        The folder that the files' paths start from.
    rate : int or None
        The sampling rate that they are resampled to, unless the model names its own.

    Examples
    --------
    >>> phones = pg.nets.Sounds.open("timit", segments="phone").sample("phone", per_class=50)
    """

    root: Path
    rate: int | None = None

    @classmethod
    @glossed(source="A folder, whose subfolders give the label set folder, or a manifest.")
    def open(
        cls,
        source: PathLike,
        *,
        segments: str | Sequence[str] = (),
        pattern: str | None = None,
        manifest: PathLike | None = None,
        rate: int | None = None,
    ) -> Self:
        """The recordings under a folder, or those that a table lists.

        Returns
        -------
        Sounds

        Examples
        --------
        >>> pg.nets.Sounds.open("fsdd", pattern="{digit}_{speaker}_*")
        """
        if rate is not None and rate < 1:
            raise ValueError(f"rate must be at least 1, not {rate}")
        root, files, labels = labelled_files(source, "sounds", pattern, manifest)
        sounds = cls({"file": np.array(files)}, {}, root=root, rate=rate).with_labels(**labels)
        kinds = list(dict.fromkeys([segments] if isinstance(segments, str) else segments))
        return sounds._segmented(kinds) if kinds else sounds

    def _segmented(self, kinds: list[str]) -> Self:
        if unknown := set(kinds) - set(_ALIGNMENTS):
            raise ValueError(f"segments can be word or phone, not {unknown.pop()}")
        listing = cache(lambda folder: {path.name.lower(): path for path in folder.iterdir()})
        found = []
        for row, path in enumerate(self.root / file for file in self.origin["file"]):
            samples, _ = _samples_and_rate(path)
            for kind in kinds:
                wanted = path.with_suffix(_ALIGNMENTS[kind])
                if (alignment := listing(path.parent).get(wanted.name.lower())) is None:
                    raise ValueError(f"{path} has no alignment {wanted.name} beside it")
                found += [(row, kind, *segment) for segment in _segments(alignment, samples)]
        cut = self.subset([row for row, *_ in found])
        _, of_kind, start, stop, text = map(np.array, zip(*found, strict=True))
        labels = {kind: np.where(of_kind == kind, text.astype(object), np.nan) for kind in kinds}
        main = kinds[0] if len(kinds) == 1 else None
        origin = cut.origin | {"start": start, "stop": stop}
        return replace(cut, origin=origin, label=main).with_labels(**labels)

    def feed(self, model: nn.Module, transform: Any, batch_size: int) -> Feed:
        # A function that the caller wrote may cut recordings on purpose.
        may_cut = transform is not None and not hasattr(transform, "model_input_names")
        return _SoundFeed(self, transform or own_preprocessing(model, "sound"), may_cut, batch_size)


def _segments(path: Path, samples: int) -> Iterator[tuple[int, int, str]]:
    lines = read_text(path).splitlines()
    for number, line in enumerate(lines, 1):
        if not (fields := line.strip().split(maxsplit=2)):
            continue
        if len(fields) < 3 or not (fields[0] + fields[1]).isdecimal():
            raise ValueError(f"{path}, line {number}: expected two sample numbers and a label")
        start, stop = int(fields[0]), int(fields[1])
        if start > stop or start + stop > 2 * samples:
            raise ValueError(
                f"{path}, line {number}: {start} to {stop} is no stretch of the recording's "
                f"{samples} samples"
            )
        yield start, stop, fields[2]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    require_extra("nets", "reading sounds", "soundfile")
    import soundfile

    try:
        with soundfile.SoundFile(path) as file:
            if file.frames == 0:
                raise ValueError(f"cannot read the sound {path}: it is empty")
            yield file
    except soundfile.SoundFileError as error:
        raise ValueError(f"cannot read the sound {path}: {error}") from error


def _samples_and_rate(path: Path) -> tuple[int, int]:
    with _opened(path) as file:
        return file.frames, file.samplerate


class _SoundFeed(FileFeed):
    """Only recordings of one length share a batch.

    A mask would not do: models that normalise over time, as wav2vec 2.0 does, hear padding anyway.
    """

    def __init__(self, sounds: Sounds, transform: Any, may_cut: bool, batch_size: int) -> None:
        self._origin, self._may_cut = sounds.origin, may_cut
        rows_of: dict[Path, list[int]] = {}
        for row, file in enumerate(sounds.origin["file"]):
            rows_of.setdefault(sounds.root / file, []).append(row)
        super().__init__(list(rows_of), len(sounds), batch_size)
        self._rows = list(rows_of.values())
        self._samples, self._rates = np.array([_samples_and_rate(path) for path in self.paths]).T
        rate = getattr(transform, "sampling_rate", None) or sounds.rate
        if rate is None and len(rates := np.unique(self._rates)) > 1:
            raise ValueError(
                f"the recordings' sampling rates are {rates}: give one as {option('rate', ...)}"
            )
        self._rate = int(rate or self._rates[0])
        self._transform = transform and one_at_a_time(transform, sampling_rate=self._rate)
        self._seconds = self._samples / self._rates
        self._probed = int(self._seconds.argmin())
        # Whisper pads every recording to one length.
        self._padded_seconds = getattr(transform, "n_samples", 0) / self._rate
        # CLAP takes a random stretch of a longer one.
        limit = self._padded_seconds or getattr(transform, "nb_max_samples", 0) / self._rate
        if 0 < limit < self._seconds.max():
            raise self._too_long(f"the {limit:g} s that the model takes")

    def check_taken_whole(self, first_response: Callable[[Batch], Tensor]) -> None:
        longest = int(self._seconds.argmax())
        size = int(self._seconds[longest] * self._rate), self._rate

        def transformed(wave: Wave) -> Tensor:
            return side_by_side(list(tensors_in(self._as_input(wave))))

        def heard(wave: Wave) -> Tensor:
            return first_response(self.batch([longest], [self._as_input(wave)]))

        if cuts_short(heard, *size) and not (self._may_cut and cuts_short(transformed, *size)):
            raise self._too_long("the model takes")

    def _too_long(self, limit: str) -> ValueError:
        return ValueError(
            f"{self.paths[self._seconds.argmax()]} ({self._seconds.max():.3g} s) is longer than "
            f"{limit}, and would be cut short: split it, or cut it in a transform of your own"
        )

    def load(self, index: int, repeats: int = 1) -> Any:
        with _opened(self.paths[index]) as file:
            wave = file.read(dtype="float32", always_2d=True).mean(axis=1)
        if self._rates[index] != self._rate:
            from scipy.signal import resample_poly

            wave = resample_poly(wave, self._rate, self._rates[index])
        return self._as_input(np.tile(wave, repeats))

    def _as_input(self, wave: Wave) -> Any:
        waveform = torch.tensor(wave)
        return self._transform(waveform) if self._transform else waveform

    def batch(self, indices: Sequence[int], inputs: list[Any]) -> Batch:
        rows = np.concatenate([self._rows[index] for index in indices])
        item = np.repeat(np.arange(len(indices)), [len(self._rows[index]) for index in indices])
        files = np.array(indices)[item]
        samples = self._samples[files]
        extent = self._padded_seconds * self._rates[files] if self._padded_seconds else samples
        if "start" in self._origin:
            start, stop = self._origin["start"][rows], self._origin["stop"][rows]
            spans = Spans("segments", item, start / extent, np.minimum(stop, samples) / extent, 1)
        else:
            spans = Spans("recordings", item, np.zeros(len(rows)), samples / extent, 1)
        return Batch(default_collate(inputs), len(inputs), rows, spans)

    def longer_probe(self, copies: int) -> Batch | None:
        if self._padded_seconds:
            return None
        try:
            longer = self.load(self._probed, repeats=2)
        except (RuntimeError, ValueError):  # The transform insists on one length.
            return None
        if "start" in self._origin and shape_of(longer) == shape_of(self.load(self._probed)):
            raise ValueError(
                "the preprocessing pads or cuts recordings to one length, so segments cannot be "
                "placed in time: give a transform that keeps their length"
            )
        return self.batch([self._probed] * copies, [longer] * copies)

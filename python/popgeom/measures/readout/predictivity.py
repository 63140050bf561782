"""How well representations predict recorded responses to the same stimuli."""

from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np

from popgeom import _core
from popgeom._base.arrays import as_array
from popgeom._base.job import Progress, fill, job
from popgeom._base.options import documented
from popgeom._base.record import FloatArray
from popgeom._base.wording import digits
from popgeom.io import by_name, guess
from popgeom.io.activations import INDEX_FILE, Activations
from popgeom.io.container import Request
from popgeom.io.formats import split_source
from popgeom.io.layouts.axes import shape_text
from popgeom.io.layouts.missing import suggesting_drop_nan
from popgeom.io.layouts.options import Layout
from popgeom.io.layouts.recording import Recording
from popgeom.io.source import is_path, open_any
from popgeom.measures.options import NOT_FOR_PREDICTIVITY, PREDICTIVITY
from popgeom.measures.readout.predicted import Predictivity, PredictivitySeries
from popgeom.measures.readout.rows import count_or_variable, read_described
from popgeom.measures.readout.series import compared_pairs, one_or_series, place_of, worded

_DEFAULTS = _core.PredictivityOptions()


@documented(
    PREDICTIVITY,
    X="What predicts, as stimuli × features: an array, a file or a Population. Or a list or "
    "mapping of several, such as the layers of a network.",
    responses="What is predicted: stimuli × units, or stimuli × units × repeats with NaN for a "
    "repeat that is lacking. An array or a file, with the stimuli in the order of `X`.",
    layout="How to read `X`: fields of `pg.io.Layout`, such as `data` or `zscore`. `blocks` names "
    "stimuli that must be held out together, such as the frames of one video.",
)
def predictivity(
    X: Any,
    responses: Any,
    method: str = _DEFAULTS.method.name,
    *,
    folds: Any = _DEFAULTS.folds,
    components: int = _DEFAULTS.components,
    seed: int = _DEFAULTS.seed,
    threads: int | None = None,
    progress: Progress = True,
    **layout: Any,
) -> Any:
    """Fit a linear map to recorded responses, and see how well it predicts those to other stimuli.

    Returns
    -------
    Predictivity or PredictivitySeries
        `r` is the median over units of the correlation between prediction and response, with
        `r_se` and `per_unit`. Repeats also give the noise `ceiling` and the `score`. Several layers
        give a series, in which `result["name"]` or `result[0]` is one of these.

    Examples
    --------
    >>> responses = X[:, :5] + X[:, 5:10]
    >>> pg.predictivity(X[:, :20], responses, folds=4).r > 0.99
    True
    """
    if method not in _core.Regression.__members__:
        raise ValueError(f'method is "ridge" or "pls", not {method!r}')
    if unfit := [name for name in NOT_FOR_PREDICTIVITY if layout.get(name) not in (None, False)]:
        raise TypeError(f"predictivity has no option {unfit[0]}")
    count, variables = count_or_variable(folds)
    options = fill(_core.PredictivityOptions(), seed=seed, components=components, **count)
    options.method, notes = _core.Regression[method], list[str]()
    with job(threads, progress, "Predicting") as work:
        values, stimuli = _read_responses(responses, notes)
        stimuli = _in_order_of_files(stimuli, X, notes)
        check = partial(_require_stimuli, shape=values.shape)
        every, ordered = read_described(
            X, stimuli, variables, Layout.of(layout), seed, work, notes, check
        )
        arranged = [one.arranged for one in every]
        kept = values[arranged[0].labels.values]
        repeats = kept.shape[2] if kept.ndim == 3 else 1
        recorded = _core.Responses(kept.reshape(len(kept), -1), repeats, seed, work.part(0))
        options.set_folds(every[0].codes("folds"))
        options.set_blocks(arranged[0].blocks)
        each = work.part(1 / len(every))
        with suggesting_drop_nan(one.session for one in arranged):
            found = [
                _core.predictivity(one.population(work.part(0)), recorded, options, each)
                for one in arranged
            ]
    members = [
        replace(Predictivity.build(native), **place_of(one))
        for native, one in zip(found, arranged, strict=True)
    ]
    tested = _core.predictivity_findings(found, compared_pairs(arranged, ordered))
    findings = [worded(f, members, "zero", "Predictivity", "r", digits) for f in tested]
    if silent := int(np.isnan(members[0].per_unit).sum()):
        notes.append(f"{silent} of the {values.shape[1]} units never vary, and were left out.")
    return one_or_series(PredictivitySeries, members, arranged[0], ordered, findings, notes)


def _read_responses(source: Any, notes: list[str]) -> tuple[FloatArray, Any]:
    """The values, and the number of each row as its label, under its name if it has one."""
    names, request = by_name.names_of_rows(source), Request(Layout())
    if is_path(source) or hasattr(source, "columns"):
        container, key = open_any(source, request)
        names |= by_name.names_of_rows(container)
        keys = container.pick([key] if key else [], [])
        if len(keys) > 1:
            raise ValueError(
                f"the responses must be one array, not {len(keys)}: name it as FILE:KEY"
            )
        source = container[keys[0] if keys else guess.data_key(container, Layout(), None)]
        notes += container.notes
    values = np.asarray(as_array(source), dtype=np.float64)
    if not 1 <= values.ndim <= 3 or values.size == 0:
        raise ValueError(
            "responses must be stimuli × units, or stimuli × units × repeats, not "
            + shape_text(values.shape)
        )
    stimuli: Any = np.arange(len(values))
    if text := [own for own in names.values() if isinstance(own[0], str)]:
        import pandas as pd

        stimuli = pd.Series(stimuli, index=text[0])
    return values[:, None] if values.ndim == 1 else values, stimuli


def _in_order_of_files(stimuli: Any, X: Any, notes: list[str]) -> Any:
    """An extraction knows its stimuli by their paths, and responses may give just the names."""
    first = X[0] if isinstance(X, list | tuple) and X else X
    if is_path(first) and (folder := split_source(first)[0]).joinpath(INDEX_FILE).is_file():
        first = Activations(folder)
    if not isinstance(first, Activations) or "file" not in first.origin:
        return stimuli
    paths = [PurePath(path) for path in first.origin["file"]]
    spellings = np.array([(path.as_posix(), path.name, path.stem) for path in paths]).T
    files = dict(zip(("path", "name", "stem"), spellings, strict=True))
    return by_name.in_order_of(np.asarray(stimuli), by_name.names_of_rows(stimuli), files, notes)


def _require_stimuli(recording: Recording, shape: tuple[int, ...]) -> None:
    own = tuple(recording.values.shape)
    if shape[0] not in own:
        raise ValueError(
            f"{recording.name} is {shape_text(own)} and the responses are {shape_text(shape)}: "
            "both need one row for each stimulus, in the same order"
        )

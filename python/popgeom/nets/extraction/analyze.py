"""From a model and stimuli to the analysis across its layers, in one call."""

from collections.abc import Mapping
from typing import Any

from popgeom._base.files import PathLike
from popgeom._base.label_sets import choose_set
from popgeom._base.network_options import glossed
from popgeom.measures.analysis import analyze as _analyze
from popgeom.measures.analysis.result import Analysis
from popgeom.report.folder import claim

from ..stimuli.base import Stimuli
from .extract import as_stimuli, extract
from .models import Model
from .selection import Layers

_SHARED_OPTIONS = ("seed", "threads", "progress")


@glossed(
    by="The set of labels that defines the classes, if there are several.",
    report="A folder to write a report with figures into.",
    analysis="Options of `pg.analyze`, as a dictionary.",
    options="Options of `extract`. Without `out`, the activations are discarded afterwards.",
)
def analyze(
    model: Model,
    loader: Any,
    layers: Layers = None,
    *,
    by: str | None = None,
    report: PathLike | None = None,
    analysis: Mapping[str, Any] | None = None,
    **options: Any,
) -> Analysis:
    """Runs a network on labelled stimuli, and measures the classes in each layer.

    Returns
    -------
    Analysis
        Capacity and geometry for each layer.

    Examples
    --------
    >>> result = pg.nets.analyze("distilbert/distilgpt2", "queries.csv", by="category")
    >>> print(result)
    """
    # What can be refused is refused before the network runs.
    if report is not None:
        claim(report)
    stimuli = as_stimuli(loader)
    if isinstance(stimuli, Stimuli) and options.get("labels") is None:
        by = choose_set(stimuli.label_sets, by or stimuli.label)
        stimuli = stimuli.subset([label is not None for label in stimuli.label_sets[by]])
    if options.get("out") is None:
        options.setdefault("store", "gram")
    settings = {name: options[name] for name in _SHARED_OPTIONS if name in options}
    with extract(model, stimuli, layers, **options) as activations:
        result = _analyze.analyze(activations.by(by), **settings | dict(analysis or {}))
    if report is not None:
        result.report(report, progress=options.get("progress", True))
    return result

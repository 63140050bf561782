"""Scores for each unit, sample and class, under the names that the user knows them by."""

from typing import Any

from popgeom import _core
from popgeom._base.job import Progress, fill, job
from popgeom._base.labels import Labels, as_vector, require_classes
from popgeom._base.options import documented, taken
from popgeom.io.gather import gather
from popgeom.io.layouts.arrange import Arranged
from popgeom.io.layouts.missing import suggesting_drop_nan
from popgeom.io.layouts.options import Layout
from popgeom.io.layouts.recording import require_length
from popgeom.io.reading import read_one
from popgeom.measures.attribution.result import Attribution
from popgeom.measures.calls import Analysed, Further
from popgeom.measures.options import PRECISION, SIZE

_DEFAULTS = _core.AttributionOptions()


@documented(
    SIZE,
    PRECISION,
    defaults=_DEFAULTS,
    unit_groups="The area, cell type or channel of each unit, or the key that holds them. The "
    "units stay one population, and their scores are summed by group.",
    unit_names="A name for each unit. By default that of its column, or else its number.",
    sample_names="A name for each sample. By default a data frame's index, or else its row.",
    settings="How to read the data: any field of `pg.io.Layout`, such as `blocks` or `zscore`.",
)
def attribution(
    X: Any,
    labels: Any = None,
    *,
    unit_groups: Any = None,
    unit_names: Any = None,
    sample_names: Any = None,
    seed: int = _DEFAULTS.seed,
    threads: int | None = None,
    progress: Progress = True,
    **settings: Any,
) -> Attribution:
    """Find the units that carry the classes, and the samples and classes that are hardest.

    Returns
    -------
    Attribution
        `units` is positive where turning a unit up would raise capacity. `samples` is how much
        capacity would rise without each sample, which is large for mislabelled ones. `classes` is
        each class's share of the dimensions that a readout needs. Each has its `_se`.

    Examples
    --------
    >>> wrong = np.r_[3, labels[1:]]  # The first sample is really of class 0.
    >>> int(pg.attribution(X, wrong).samples.argmax())
    0
    """
    options = fill(_core.AttributionOptions(), seed=seed, **taken(settings, {**SIZE, **PRECISION}))
    names: dict[str, Any] = {}
    with job(threads, progress, "Attributing") as work:
        one = read_one(X, labels, seed=seed, **settings)
        require_classes(one.labels, one.name)
        rows, width = one.values.shape
        if unit_groups is not None:
            # An analysis would split the units by group, so the groups are read on their own.
            layout = Layout.of(settings | {"unit_groups": unit_groups})
            unit_groups = gather(X, labels, layout, [])[0].unit_groups
            groups = Labels.of(_chosen(unit_groups, width, one.units, "unit_groups", "units"))
            options.set_groups(groups.codes.tolist())
            names = {"group_names": groups.names, "unit_groups": groups.values.tolist()}
        if unit_names is not None:
            names["unit_names"] = _chosen(unit_names, width, one.units, "unit_names", "units")
        if sample_names is None and hasattr(X, "columns") and len(X) == rows:
            sample_names = getattr(X, "index", None)
        if sample_names is not None:
            names["sample_names"] = _chosen(sample_names, rows, one.rows, "sample_names", "samples")
        options.set_blocks(one.blocks)
        with suggesting_drop_nan([one.session]):
            found = _core.attribution(one.population(work), one.labels.classes, options, work)
    return _named(found, one, **names)


def _chosen(values: Any, length: int, kept: Any, name: str, things: str) -> list[Any]:
    vector = as_vector(values)
    require_length(vector, length, name, things)
    return [v if isinstance(v, str | int | float) else str(v) for v in vector[kept].tolist()]


def _named(found: _core.Attribution, one: Arranged, **names: Any) -> Attribution:
    given, columns = one.session.feature_names, one.units
    if given is not None and len(given) == one.values.shape[1]:
        columns = given[one.units]
    own = {
        "unit_names": columns[: len(found.units)].tolist(),
        "sample_names": one.rows.tolist(),
        "sample_labels": one.labels.values.tolist(),
    }
    return Attribution.build(found, labels=one.labels.names, **own | names)


def _beside_analysis(one: Analysed) -> Attribution:
    found = one.run(_core.attribution, _core.AttributionOptions, *PRECISION, *SIZE, whole=True)
    return _named(found, one.arranged)


ALSO = Further(Attribution, _beside_analysis)

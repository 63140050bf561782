"""Opening a stored result, of this release or an earlier one."""

import json
import pkgutil
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from popgeom import _core
from popgeom._base.files import PathLike
from popgeom._base.options import documented
from popgeom.report import saved
from popgeom.report.result import Result

_OTHER_RESULTS = ("sweeps.result", "studies.result")


@documented(path="A report's folder, its result.json, or a cell of a sweep.")
def load(path: PathLike) -> Any:
    """Open the result that a report was made from.

    Returns
    -------
    Result
        The same kind of object that the computation returned, with all its numbers.

    Examples
    --------
    >>> pg.load(pg.capacity(X, labels).report("report").parent).separable
    True
    """
    file = Path(path).expanduser()
    if file.is_dir():
        file /= saved.FILE
    if not file.is_file():
        raise ValueError(f"there is no file {file}")
    header, fields = _cell(file) if file.parent.name == "cells" else saved.read(file)
    measures = import_module("popgeom.measures")
    for module in pkgutil.walk_packages(measures.__path__, "popgeom.measures."):
        import_module(module.name)
    for name in _OTHER_RESULTS:
        import_module(f"popgeom.{name}")
    builders = {kind.__name__: kind.build for kind in _descendants(Result)}
    builders["FeedbackStudy"] = import_module("popgeom.studies._feedback_claims").from_first_release
    if header["kind"] not in builders:
        raise ValueError(f"{file} holds a {header['kind']}, which this popgeom does not know")
    try:
        if header["format_version"] == 1:
            _from_version_1(fields)
        return builders[header["kind"]](fields)
    except (ValueError, TypeError, AttributeError, KeyError) as error:
        raise ValueError(f"{file} is damaged: {error}") from None


def _cell(file: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    cell = json.loads(file.read_bytes())
    if cell.get("analysis") is None:
        raise ValueError(f"{file} holds no analysis: {cell.get('error', 'it is not a cell')}")
    return {"kind": "Analysis", "format_version": cell["format_version"]}, cell["analysis"]


def _descendants(kind: type[Result]) -> Iterator[type[Result]]:
    for child in kind.__subclasses__():
        yield child
        yield from _descendants(child)


def _from_version_1(value: Any) -> None:
    """Every draw had all classes. Sampling errors and findings stay absent: there were none."""
    for inner in value.values() if isinstance(value, dict) else value:
        if isinstance(inner, dict | list):
            _from_version_1(inner)
    if not isinstance(value, dict):
        return
    if "samples_per_class_available" in value:
        size = {
            "classes_per_draw": len(value["labels"]),
            "samples_per_class": value["samples_per_class"],
        }
        for part in (value, *value["representations"]):
            part.update(size)
    if "due_to_radius" in value and "before" in value:
        value["classes_per_draw"] = len(value["before"]["mean_field"]["per_class"])
    if value.get("kappa") and "precision" in value and "draws" in value:
        value["joint_kappa"] = 0  # The margin was the mean-field theory's alone.
    if "purity_change_se" in value:
        pairs = zip(value["purity_before"], value["purity_after"], strict=True)
        value["purity_change"] = [after - before for before, after in pairs]
    if "p_corrected" in value:
        verdict = _core.verdict_of(value["difference"] or 0, value["p_corrected"] or 1)
        value.update(verdict=verdict.name, degrees_of_freedom=None)

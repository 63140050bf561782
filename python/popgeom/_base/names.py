"""What the names of columns, keys and axes say about the things that they name."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

_NUMBERED = r"_?(id|idx|index|no|nr|num|number|name)?"
_IN_TIME_UNITS = r"(_?\(?(s|sec|ms|msec)\)?)?"
# These are labels if nothing else is, and otherwise features.
_MAYBE_CLASS = ("y", "target", "targets", "group", "digit")
TIME_AXES = ("time", "time_bin")
_OUTCOMES = ("correct", "is_correct", "accuracy", "choice", "reward", "rewarded")
_GAPS = re.compile(r"[\s.-]+")


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return _GAPS.sub("_", name.strip().lower())


def _test_for(pattern: str) -> Callable[[str], bool]:
    """The pattern must match a whole name, in lower case and with underscores for its gaps."""
    expression = re.compile(pattern)
    return lambda name: bool(expression.fullmatch(_plain(name)))


names_classes = _test_for(r"(label|class|category|condition|stim|stimulus|object)(e?s|_?id|_?idx)?")
names_trials = _test_for(rf"(trial|sample|presentation|rep|repeat|repetition|image)s?{_NUMBERED}")
# Each session, run or block holds many trials.
names_stretches = _test_for(rf"(session|run|block){_NUMBERED}")
_names_rows = _test_for(
    rf"(row|subject)s?{_NUMBERED}|row_?names|id|idx|index|level_0|unnamed:[_\d]+|#"
)
names_units = _test_for(
    r"(unit|neuron|neuroid|cell|cluster|channel|chan|ch|electrode|roi|voxel|feature|variable)s?"
    + _NUMBERED
)
names_unit_property = _test_for(
    r"(brain_?)?(area|region)s?|hemisphere|probe|shank|quality|snr|(unit_|cortical_)?depth(_[uµm]m)?"
)
names_time = _test_for(rf"(t|time|times|bin|time_?bin|time_?point|time_bin_start){_IN_TIME_UNITS}")
names_timing = _test_for(
    r"(rt|(reaction|response|start|stop|end|onset)_?time|latency|onset|duration|time|timestamp)"
    + _IN_TIME_UNITS
)


def last_part(key: str) -> str:
    """The key without the groups or structs that it lies in."""
    return key.rpartition("/")[2].rpartition(".")[2]


def names_labels(key: str) -> bool:
    """True also for names such as y, which may be a feature's."""
    return names_classes(last_part(key)) or _plain(last_part(key)) in _MAYBE_CLASS


def names_records(name: str) -> bool:
    """True for whatever numbers the rows or says when they were recorded."""
    return names_trials(name) or names_stretches(name) or _names_rows(name)


def names_covariate(name: str) -> bool:
    """True for what is measured beside the responses, such as a reaction time or a depth."""
    return names_timing(name) or names_unit_property(name) or _plain(name) in _OUTCOMES


def axis_of_time(axes: Sequence[str]) -> int | None:
    """Of two axes, one named for time holds the samples."""
    return next((i for i, name in enumerate(axes) if name in TIME_AXES and len(axes) > 2), None)


def axis_of_samples(axes: Sequence[object]) -> int | None:
    """The axis that is named for trials, or the only one that is named for nothing else."""
    names = list(map(str, axes))
    found = [i for i, name in enumerate(names) if names_trials(name)]
    if not found and any(map(names_units, names)):
        found = [i for i, name in enumerate(names) if not (names_units(name) or names_time(name))]
    return found[0] if len(found) == 1 else None

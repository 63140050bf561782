"""Spike counts from NWB files that pynwb wrote, against NumPy's histograms."""

from datetime import UTC, datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pynwb import NWBHDF5IO, NWBFile

import popgeom as pg

RNG = np.random.default_rng(0)
STARTS = 2.0 * np.arange(12)
CUES = STARTS + RNG.uniform(0.2, 0.4, 12)
STIMULI = ["left", "right", "up"] * 4
SPIKES = [RNG.uniform(0, 24, count) for count in (300, 0, 200, 400, 250)]
AREAS = ["V1", "V1", "LM", "LM", "LM"]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    file = NWBFile("a session", "id", datetime(2020, 1, 1, tzinfo=UTC))
    file.add_trial_column("stimulus", "what was shown")
    file.add_trial_column("cue_time", "when")
    file.add_trial_column("correct", "whether")
    for i, start in enumerate(STARTS):
        stop = start + 1 + 0.1 * (i % 3)
        file.add_trial(
            start, stop, stimulus=STIMULI[i], cue_time=CUES[i], correct=i != 4, tags=["a"]
        )
    group = file.create_electrode_group("shank", "a shank", "cortex", file.create_device("probe"))
    file.add_unit_column("quality", "of the sorting")
    for area in AREAS:
        file.add_electrode(group=group, location=area)
    for i, times in enumerate(SPIKES):
        observed = [[0.0, 10.5], [10.5, 24.0]] if i < 4 else [[0.0, 20.1]]
        quality = "good" if i < 4 else "lost"
        file.add_unit(spike_times=times, obs_intervals=observed, electrodes=[i], quality=quality)
    path = tmp_path_factory.mktemp("nwb") / "session.nwb"
    with NWBHDF5IO(path, "w") as io:
        io.write(file)
    return path


def counts(onsets, edges):
    return np.array([[np.histogram(t - onset, edges)[0] for t in SPIKES] for onset in onsets])


def test_default_window_is_the_shortest_trial(session):
    (item,), notes = pg.io.read_all(session, "stimulus", units="quality=good")
    assert_array_equal(item.X, counts(STARTS, [0, 1])[:, :4, 0])
    assert_array_equal(item.labels, STIMULI)
    assert notes[0] == "Spikes were counted from 0 to 1 s after start_time."


def test_aligned_bins_of_chosen_trials(session):
    options = {"align": "cue_time", "time_range": (-0.1, 0.5), "bin_width": 0.1, "window": 2}
    items, _ = pg.io.read_all(session, "stimulus", units="id<4", rows="correct=true", **options)
    expected = np.delete(counts(CUES, [-0.1, 0.1, 0.3, 0.5]), 4, axis=0)[:, :4]
    assert_array_equal(np.stack([item.X for item in items], axis=2), expected)
    assert_allclose([item.time for item in items], [0, 0.2, 0.4], atol=1e-12)


def test_a_unit_that_was_not_observed_is_not_silent(session):
    with pytest.raises(ValueError, match=r"2 NaN .* row 10, column 4 .* not being observed"):
        pg.io.read(session, "stimulus")


def test_units_are_grouped_by_their_electrodes(session):
    items, _ = pg.io.read_all(session, "stimulus", unit_groups="location", drop_nan="features")
    assert [item.name for item in items] == ["LM", "V1"]
    assert_array_equal(items[0].X, counts(STARTS, [0, 1])[:, 2:4, 0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"align": "go"}, "no column 'go'"),
        ({"align": "stop_time"}, "--time-range"),
        ({"bin_width": 50}, "bin_width is in seconds"),
        ({"time_range": (1, 0)}, "must end after it starts"),
        ({"units": "quality=god"}, "never god: its values include good, lost"),
    ],
)
def test_messages(session, options, message):
    with pytest.raises(ValueError, match=message):
        pg.io.read(session, "stimulus", **options)

"""What analyze adds to the estimators: the control, the class size and the changes."""

from itertools import combinations

import numpy as np
import pytest

import popgeom as pg
from planted import clouds, labels_for, manifolds, sphere
from popgeom.measures.analysis.result import Analysis
from popgeom.measures.options import FURTHER

ROUGH = {"precision": 0.1, "draws": 20, "shuffled": False}


def test_it_holds_the_estimators_own_results_under_the_users_labels():
    X, codes = clouds(4, 10, 80)
    labels = np.array(["pear", "fig", "lime", "date"])[codes]
    found = pg.analyze({"layer": X}, labels, seed=5)["layer"]
    assert found.capacity.capacity == pytest.approx(pg.capacity(X, labels, seed=5).capacity)
    theory = pg.mean_field(X, labels, seed=5)
    assert found.mean_field.radius == pytest.approx(theory.radius)
    assert [one.label for one in found.mean_field.per_class] == ["date", "fig", "lime", "pear"]


def test_shuffled_labels_give_unstructured_clouds():
    found = pg.analyze(*clouds(20, 10, 2000, 3))[0]
    assert found.shuffled.capacity.capacity == pytest.approx(2 / 10, rel=0.08)
    assert found.capacity.capacity > 1.2 * found.shuffled.capacity.capacity


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ((10, 30, 200), (10, 30)),
        ((10, 30, 199), (8, 30)),
        ((3, 80, 100), (3, 50)),
        ((7, 57, 132), (2, 50)),
        ((2, 60, 30), (2, 20)),
        ((5, 4, 6), (2, 4)),
    ],
)
def test_the_size_follows_from_the_shape_and_not_from_the_signal(shape, size):
    for spread in (0.1, 100):
        result = pg.analyze(*clouds(*shape, spread), **ROUGH)
        assert (result.classes_per_draw, result.samples_per_class) == size


def test_a_draw_is_what_capacity_gives_for_its_classes():
    X, labels = clouds(4, 10, 20)
    pairs = [np.isin(labels, pair) for pair in combinations(range(4), 2)]
    critical = [
        pg.capacity(X[rows], labels[rows], precision=0.005).critical_dimension for rows in pairs
    ]
    found = pg.analyze(X, labels, precision=0.003, shuffled=False)
    assert (found.classes_per_draw, found.samples_per_class) == (2, 10)
    assert found[0].capacity.capacity == pytest.approx(2 / np.mean(critical), rel=0.015)


def test_the_size_can_be_asked_for():
    X, labels = clouds(6, 20, 30, 0.2)
    for options, size in [
        ({"samples_per_class": 5}, (6, 5)),
        ({"classes_per_draw": 4}, (4, 10)),
        ({"classes_per_draw": 3, "samples_per_class": 7}, (3, 7)),
    ]:
        result = pg.analyze(X, labels, **options, **ROUGH)
        assert (result.classes_per_draw, result.samples_per_class) == size
    whole = pg.analyze(X, labels, samples_per_class="all")
    assert whole[0].capacity.capacity == pg.capacity(X, labels).capacity
    assert whole.options["samples_per_class"] == "all"


def test_the_narrowest_sets_the_size_unless_it_would_spoil_the_rest():
    layers = {f"{width}": clouds(10, 30, width)[0] for width in (300, 100, 5, 400)}
    labels = labels_for(10, 30)
    result = pg.analyze(layers, labels, **ROUGH)
    sizes = [
        (one.classes_per_draw, one.samples_per_class, one.apart) for one in result.representations
    ]
    assert sizes == [(4, 30, False), (4, 30, False), (2, 3, True), (4, 30, False)]
    assert result["5"].change is None
    assert "5" not in {name for one in result.findings for name in (one.subject, one.versus)}
    alone = pg.analyze(layers["100"], labels, **ROUGH)
    assert result["100"].capacity.capacity == alone[0].capacity.capacity


def test_an_area_of_three_units_does_not_cut_the_others():
    areas = np.repeat(["A", "B", "C"], [70, 60, 3])
    result = pg.analyze(*clouds(2, 40, 133), unit_groups=areas, **ROUGH)
    assert [(one.features, one.apart) for one in result.representations] == [
        (60, False),
        (60, False),
        (3, True),
    ]


def test_data_of_low_rank_step_down_until_shuffled_labels_are_separable():
    X, labels = clouds(8, 20, 30)
    result = pg.analyze(X @ np.random.default_rng(1).standard_normal((30, 200)), labels)
    assert (result.classes_per_draw, result.samples_per_class) == (2, 20)
    assert result[0].shuffled.capacity.separable


def test_the_simulation_is_of_the_same_subsets():
    X, labels = clouds(6, 20, 30)
    X[labels == 0] += 3  # Pairs of classes now differ much.
    found = pg.analyze(X, labels, also="simulated", shuffled=False)[0]
    assert found.simulated.capacity == pytest.approx(found.capacity.capacity, rel=0.07)


def test_outlying_rows_are_named_as_the_user_counts_them():
    X, labels = clouds(4, 10, 50)
    X[17] *= 30
    result = pg.analyze(X, labels, rows=np.arange(5, 40), **ROUGH)
    assert result[0].outlying_rows == [17]
    assert "(counting from 0): 17." in " ".join(result.remarks())
    assert pg.analyze(*clouds(4, 10, 50), **ROUGH)[0].outlying_rows == []


def test_features_too_small_to_count_come_first_among_the_notes():
    X, labels = clouds(4, 10, 50)
    X[:, 5:] *= 1e-8
    assert pg.analyze(X, labels, **ROUGH).remarks()[0].startswith("45 of the 50 varying features")
    assert "varying" not in pg.analyze(X, labels, zscore=True, **ROUGH).summary()


def test_a_representation_is_found_by_name_or_by_any_integer():
    result = pg.analyze({"a": clouds(3, 4, 20)[0]}, labels_for(3, 4), **ROUGH)
    assert result[np.int64(0)] is result["a"]
    with pytest.raises(KeyError, match="choose from a"):
        result["b"]


@pytest.mark.parametrize(
    ("radius", "dimension", "cause"), [(0.3, 2, "radius"), (0.6, 1, "dimension")]
)
def test_a_planted_change_goes_to_its_cause(radius, dimension, cause):
    before, labels = manifolds(sphere(30, 2, 0.6), 30, 600)
    after = manifolds(sphere(30, dimension, radius), 30, 600)[0]
    change = pg.analyze(
        {"a": before, "b": after}, labels, shuffled=False, rank=0, samples_per_class="all"
    )["b"].change
    assert getattr(change, f"due_to_{cause}") == pytest.approx(change.capacity, rel=0.2)
    parts = change.due_to_radius + change.due_to_dimension + change.due_to_correlation
    assert parts == pytest.approx(change.capacity)


def test_no_change_is_exactly_zero():
    X, labels = clouds(5, 6, 40)
    assert set(pg.analyze({"a": X, "b": X}, labels)["b"].change.to_dict().values()) == {0}


def test_further_measures_come_on_request_and_survive_json():
    X, labels = clouds(4, 8, 30)
    assert pg.analyze(X, labels)[0].further == {}
    result = pg.analyze(X, labels + 10, also="all", precision=0.05)
    assert list(result[0].further) == list(FURTHER)
    assert result[0].few_shot.mean_error == pg.few_shot(X, labels).mean_error
    assert result[0].intervals.samples.capacity.value == result[0].capacity.capacity
    assert Analysis.build(result.to_dict()).summary() == result.summary()
    with pytest.raises(ValueError, match="not bootstrap"):
        pg.analyze(X, labels, also=["few-shot", "bootstrap"])


@pytest.mark.parametrize("size", [None, "all"])
def test_the_control_that_shares_their_matrix_changes_no_digit_of_the_data(size):
    X, labels = clouds(12, 20, 230)
    found = pg.analyze(X, labels, samples_per_class=size)[0]
    assert found.capacity.capacity == pg.capacity(X, labels).capacity
    assert found.shuffled.capacity.capacity < found.capacity.capacity / 2


def test_a_progress_function_sees_it_rise_and_can_cancel():
    seen = []

    def stop_on_third(done):
        seen.append(done)
        if len(seen) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pg.analyze(*clouds(30, 30, 1000), also="intervals", progress=stop_on_third)
    assert 0 <= seen[0] <= seen[1] <= seen[2] < 1
    assert len(seen) == 3


def test_it_says_where_the_mean_field_theory_fails():
    X, labels = clouds(5, 20, 300)
    noise = X - X.reshape(5, 20, -1).mean(1)[labels]
    centres = X - noise
    # Each class alone is a short segment, but its points are scattered thinly in every direction.
    thin = centres * np.where(np.arange(300) < 4, 1, 0.001) + 0.02 * noise
    found = pg.analyze({"plain": X, "shared": thin}, labels, shuffled=False)
    assert found["shared"].mean_field.capacity > 1.5 * found["shared"].capacity.capacity
    assert "1.5 times joint capacity in shared." in found.remarks()[0]


def test_a_layer_that_no_size_helps_is_no_baseline_and_cuts_no_other():
    X, labels = clouds(10, 30, 40, 3)
    alone = pg.analyze(X, labels, **ROUGH)
    result = pg.analyze({"constant": np.ones_like(X), "rich": X, "same": X}, labels, **ROUGH)
    assert result.samples_per_class == alone.samples_per_class == 30
    assert [one.capacity.separable for one in result.representations] == [False, True, True]
    assert result.baseline == 1
    assert {one.versus for one in result.findings} == {"rich"}

"""Joint geometry, chosen dichotomies, global dimension and few-shot learning."""

import json
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import orth
from scipy.optimize import nnls
from sklearn.decomposition import PCA

import popgeom as pg
from degenerate import outside_value
from planted import clouds, manifolds, sphere


@pytest.mark.parametrize(("dimension", "radius"), [(2, 0.5), (3, 1), (4, 2)])
def test_joint_geometry_recovers_planted_balls(dimension, radius):
    found = pg.joint_geometry(*manifolds(sphere(120, dimension, radius), 16, 800))
    assert found.dimension == pytest.approx(dimension, rel=0.08)
    # In a wide ball many anchors lie inside, so the radius reads low.
    assert found.radius == pytest.approx(radius, rel=0.08 if radius < 2 else 0.2)
    assert found.capacity == pytest.approx(found.utility * (1 + found.radius**-2) / found.dimension)
    assert max(found.axis_alignment, found.center_axis_alignment) < 0.05


def test_shared_axes_show_as_alignment():
    centres, _ = clouds(10, 1, 500)
    axis = np.random.default_rng(1).standard_normal(500)
    found = pg.joint_geometry(np.r_[centres + axis, centres - axis], np.tile(np.arange(10), 2))
    assert found.axis_alignment == pytest.approx(1)
    assert found.center_alignment == pytest.approx(1 / 9, abs=0.02)


def test_points_have_no_radius_and_inseparable_data_no_geometry():
    points = pg.joint_geometry(*clouds(10, 1, 50))
    assert (points.radius, points.dimension) == (0, 0)
    assert not pg.joint_geometry(*clouds(10, 30, 5, 9)).separable


def odour_responses(seed, fano, background, cue, background_odours):
    """The model of olfactory receptors on which the published values were computed."""
    rng = np.random.default_rng(seed)
    a, b = rng.standard_normal((2, 26, 400))
    binding, efficacy = np.exp(4 * a), np.exp(a / 2 + np.sqrt(0.75) * b)
    labels, odours = np.repeat([0, 1], 200), np.zeros((400, 26))
    for row, label in zip(odours, labels, strict=True):
        row[label], row[2 + rng.choice(24, background_odours, False)] = cue, background
    means = 1 / (1 + ((1 + odours @ binding) / (odours @ (efficacy * binding))) ** 4)
    return means + np.sqrt(fano * means) * rng.standard_normal(means.shape), labels


@pytest.mark.parametrize("condition", range(5))
def test_joint_geometry_meets_the_published_outputs_of_glue(shared, condition):
    published = json.loads((shared / "reference/glue.json").read_text())["conditions"][condition]
    model = [published[name] for name in ("fano", "background", "cue", "background_odours")]
    found = [pg.joint_geometry(*odour_responses(seed, *model), seed=seed) for seed in range(4)]
    for name in ("capacity", "radius", "dimension", "utility"):
        ours = np.mean([getattr(one, name) for one in found])
        assert ours == pytest.approx(published[name], rel=0.03), name


def test_the_tables_show_which_classes_share_an_axis():
    centres, _ = clouds(6, 1, 500)
    axes = np.random.default_rng(1).standard_normal((6, 500))
    axes[4] = axes[1]
    X, labels = np.r_[centres + axes, centres - axes], np.tile(list("abcdef"), 2)
    for size in ({}, {"classes_per_draw": 4}):
        found = pg.joint_geometry(X, labels, **size)
        between = found.axis_alignments - np.eye(6)
        assert np.argwhere(between > 0.2).tolist() == [[1, 4], [4, 1]]
        assert between[1, 4] == pytest.approx(1)
    assert found.labels == list("abcdef")


def test_subsets_give_inseparable_data_a_geometry():
    X, labels = clouds(8, 40, 30, 4)
    size = {"classes_per_draw": 2, "samples_per_class": 15}
    assert not pg.joint_geometry(X, labels).separable
    found = pg.joint_geometry(X, labels, **size)
    assert found.capacity == pytest.approx(found.utility * (1 + found.radius**-2) / found.dimension)
    joint = pg.analyze(X, labels, shuffled=False, **size)[0].capacity.capacity
    assert abs(found.capacity - joint) < 3 * found.capacity_mc_se < 0.2 * joint


def test_a_chosen_dichotomy_has_its_capacity_and_anchors_on_its_hulls():
    X, labels = manifolds(sphere(2, 1, 0.5), 5, 40)
    X, sides = X + 7, (["b"], ["d", "e"])
    names = np.array(list("abcde"))[labels]
    found = pg.joint_geometry(X, names, 3000, dichotomy=sides, anchors=20)
    [chosen] = pg.dichotomy_capacity(X, names, [sides], precision=0.01).dichotomies
    assert found.capacity == pytest.approx(chosen.capacity, rel=0.06)
    assert sorted(found.anchor_labels) == sorted(20 * list("bde"))
    assert np.isnan(found.center_alignments[[0, 2]]).all()
    # Each class is a segment of length 1, so a point of it is 1 from its two ends together.
    for anchor, label in zip(found.anchors, found.anchor_labels, strict=True):
        assert np.linalg.norm(X[names == label] - anchor, axis=1).sum() == pytest.approx(1)
    assert "for b against d, e" in found.describe().methods[0]


@pytest.mark.parametrize(
    "options", [{"anchors": 201}, {"dichotomy": ([0], [1]), "classes_per_draw": 2}]
)
def test_impossible_requests_of_joint_geometry_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        pg.joint_geometry(*clouds(3, 4, 20), **options)


@pytest.mark.parametrize("features", [200, 24], ids=["whole", "subsets"])
def test_joint_geometry_splits_a_change_with_nothing_left_over(features):
    before, labels = manifolds(sphere(12, 3, 1.0), 6, features)
    after, _ = manifolds(sphere(12, 3, 0.4), 6, features)
    result = pg.analyze([before, after], labels, also="joint_geometry", shuffled=False)
    change, first, second = result[1].change, result[0].joint_geometry, result[1].joint_geometry
    assert (change.exact, change.due_to_correlation) == (True, 0)
    parts = [change.due_to_radius, change.due_to_dimension, change.due_to_utility]
    assert sum(parts) == pytest.approx(change.capacity, rel=1e-9)
    share = np.log(first.dimension / second.dimension) / np.log(second.capacity / first.capacity)
    assert change.due_to_dimension / change.capacity == pytest.approx(share)
    assert change.due_to_radius == max(parts) > change.capacity / 2
    [table] = [one for one in result.describe().tables() if one.name == "causes"]
    assert "From utility" in table.shown[0]
    assert "From correlations and the rest" not in table.shown[0]


@pytest.mark.parametrize("sides", [([0], [1, 2, 3]), ([1], [3]), ([0, 2], [1])])
def test_a_chosen_dichotomy_matches_its_definition(sides):
    X, labels = clouds(4, [5, 12, 7, 9], 25)
    [found] = pg.dichotomy_capacity(
        X, labels + 7, [tuple(np.add(side, 7) for side in sides)], precision=0.01
    ).dichotomies
    means = [np.mean([X[labels == c].mean(0) for c in side], axis=0) for side in sides]
    signed = [
        sign * (X[np.isin(labels, side)] - np.mean(means, 0))
        for sign, side in zip([1, -1], sides, strict=True)
    ]
    targets = np.random.default_rng(0).standard_normal((3000, 25))
    critical = np.mean([outside_value(np.concatenate(signed), t) for t in targets])
    assert found.capacity == pytest.approx(sum(map(len, sides)) / critical, rel=0.045)
    assert found.positive == [c + 7 for c in sides[0]]


def test_few_touching_points_in_many_dimensions_match_the_definition():
    # The solver changes after the first batch of draws.
    X, labels = clouds(20, 10, 400, 0.5)
    [found] = pg.dichotomy_capacity(X, labels, [([0], list(range(1, 20)))]).dichotomies
    signed = (X - (X[:10].mean(0) + X[10:].mean(0)) / 2) * np.where(labels == 0, 1, -1)[:, None]
    points = orth(signed.T).T @ signed.T
    targets = np.random.default_rng(1).standard_normal((600, len(points)))
    critical = np.mean([t @ t - nnls(points, t)[1] ** 2 for t in targets])
    assert found.draws > 100
    assert found.critical_dimension == pytest.approx(critical, rel=0.09)


def test_the_overlapping_pair_stands_out():
    X, labels = clouds(4, 40, 12, 0.3)
    X[labels == 3] += X[labels == 2].mean(0) - X[labels == 3].mean(0)
    pairs = pg.dichotomy_capacity(X, labels, "pairwise").dichotomies
    assert [(one.positive, one.negative) for one in pairs if not one.separable] == [([2], [3])]
    assert len(pairs) == 6
    rest = pg.dichotomy_capacity(X, labels).to_frame()
    assert rest["separable"].tolist() == [True, True, False, False]


@pytest.mark.parametrize("bad", ["triples", [([0], [0])], [([0], [])], [([0], [9])], [0, 1], []])
def test_bad_dichotomies_are_refused(bad):
    with pytest.raises(ValueError, match="dichotom"):
        pg.dichotomy_capacity(*clouds(3, 4, 20), bad)


@given(rows=st.integers(3, 70), features=st.integers(1, 70), seed=st.integers(0, 99))
def test_global_dimension_agrees_with_scikit_learn(rows, features, seed):
    X = 5 + np.random.default_rng(seed).standard_normal((rows, features)) / np.arange(
        1, features + 1
    )
    variances = PCA(svd_solver="full").fit(X).explained_variance_
    found = pg.global_dimension(X)
    ratio = variances.sum() ** 2 / (variances**2).sum()
    assert found.sample_participation_ratio == pytest.approx(ratio)
    assert found.components == 1 + np.searchsorted(np.cumsum(variances), 0.9 * variances.sum())
    np.testing.assert_allclose(found.variances[: rows - 1], variances[: rows - 1], atol=1e-10)


def test_the_participation_ratio_is_its_mean_over_quadruples_of_samples():
    rng = np.random.default_rng(0)
    X = np.outer(rng.standard_normal(30), rng.random(6) + 1) + rng.standard_normal((30, 6))
    a, b, c, d = np.array(list(permutations(range(30), 4))).T
    one, other = X[a] - X[b], X[c] - X[d]
    above = np.mean((one**2).sum(1) * (other**2).sum(1))
    below = np.mean((one * other).sum(1) ** 2)
    own = np.mean(((one * other) ** 2).sum(1))
    found = pg.global_dimension(X)
    assert found.participation_ratio == pytest.approx(above / below)
    assert found.population_participation_ratio == pytest.approx((above - own) / (below - own))
    assert np.isnan(pg.global_dimension(X[:3]).participation_ratio)
    assert np.isnan(pg.global_dimension(X[:, :1]).population_participation_ratio)


def test_thirty_images_give_the_participation_ratio_of_a_thousand(shared):
    [file] = (shared / "data/majaj_hong").glob("*.npz")
    X, rng = np.load(file)["IT"], np.random.default_rng(0)
    few = [pg.global_dimension(X[rng.choice(len(X), 30, False)]) for _ in range(40)]
    many = pg.global_dimension(X[rng.choice(len(X), 1000, False)])
    for name in ("participation_ratio", "population_participation_ratio"):
        usual = np.median([getattr(one, name) for one in few])
        assert usual == pytest.approx(getattr(many, name), rel=0.12)
    assert many.population_participation_ratio == pytest.approx(20, abs=1.5)
    assert np.median([one.sample_participation_ratio for one in few]) < 11


def learner_error(own, other, shots, rng, rounds=3000):
    errors = []
    for _ in range(rounds):
        a, b = rng.permutation(len(own)), rng.permutation(len(other))
        near, far, tests = (
            own[a[:shots]].mean(0),
            other[b[:shots]].mean(0),
            own[a[shots : shots + 20]],
        )
        errors.append(np.mean(((tests - near) ** 2).sum(1) > ((tests - far) ** 2).sum(1)))
    return np.mean(errors)


@pytest.mark.parametrize("shots", [1, 5])
@pytest.mark.parametrize("size", [60, 400])
def test_few_shot_error_matches_simulated_learners(shots, size):
    rng = np.random.default_rng(0)
    shape = np.arange(1, 151) ** -0.25
    a = rng.standard_normal((size, 150)) * shape
    b = 1.05 * rng.standard_normal((size, 150)) * rng.permutation(shape) + 0.17
    found = pg.few_shot(np.r_[a, b], ["a"] * size + ["b"] * size, shots)
    assert found.error[0, 1] == pytest.approx(learner_error(a, b, shots, rng), abs=0.015)
    assert found.error[1, 0] == pytest.approx(learner_error(b, a, shots, rng), abs=0.015)
    assert found.dimension[0] == pytest.approx((shape**2).sum() ** 2 / (shape**4).sum(), rel=0.1)


def test_meaningless_labels_cannot_be_learned():
    X, labels = clouds(20, 10, 300, 1e6)
    # Three standard errors. Uncorrected, the sample's own centres would look far apart.
    assert pg.few_shot(X, labels).mean_error == pytest.approx(0.5, abs=0.055)

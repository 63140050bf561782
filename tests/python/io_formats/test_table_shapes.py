"""Which columns are neurons, tables that are long or have a unit in each row, and their formats."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import popgeom as pg
from popgeom.io.survey import survey

RNG = np.random.default_rng(0)
X = RNG.poisson(5, (12, 14))
Y = np.array(["car", "face", "house"] * 4)
UNITS = [f"unit{i}" for i in range(14)]
AREAS = np.array(["V4", "IT"] * 7)
WIDE = pd.DataFrame(X, columns=UNITS).assign(label=Y)
TRIAL, UNIT = np.indices(X.shape).reshape(2, -1)
LONG = pd.DataFrame({"trial": TRIAL, "label": Y[TRIAL], "unit": UNIT, "count": X.ravel()})
BY_UNIT = pd.DataFrame(X.T).add_prefix("trial")


@pytest.fixture(params=["file", "frame"])
def read(request, tmp_path):
    def run(frame, labels="label", **layout):
        named_index = not pd.api.types.is_integer_dtype(frame.index)
        frame.to_csv(tmp_path / "t.csv", index=named_index)
        source = tmp_path / "t.csv" if request.param == "file" else frame
        return pg.io.read_all(source, labels, **layout)[0]

    return run


def assert_clean(items):
    (item,) = items
    assert_array_equal(item.X, X)
    assert_array_equal(item.labels, Y)


@pytest.mark.parametrize(
    "name", ["reaction_time", "RT (ms)", "depth", "pupil", "X", "X.1", "...1", "y"]
)
def test_a_column_beside_a_series_is_no_feature(read, name):
    assert_clean(read(WIDE.assign(**{name: 3 * RNG.permutation(12) + 7})))


@pytest.mark.parametrize(
    "names",
    [
        ["Fp1", "Fp2", "F3", "F4", "F7", "F8", "Fz", "C3", "C4", "Cz", "P3", "P4", "Pz", "Oz"],
        ["rate", *(f"rate.{i}" for i in range(1, 14))],
        [f"{area}_{i}" for i, area in enumerate(AREAS)],
        list("abcdefghijklmn"),
    ],
)
def test_features_of_other_names_all_stay(read, names):
    assert_clean(read(pd.DataFrame(X, columns=names).assign(label=Y, rt=RNG.random(12))))


def test_columns_that_could_be_either_are_asked_about(read):
    frame = WIDE.assign(lick1=RNG.random(12))
    with pytest.raises(ValueError, match=r"lick1 may or may not be.*'unit\[0-9\]\*'"):
        read(frame)
    assert_clean(read(frame, data="unit[0-9]*"))
    assert read(frame, data="*")[0].X.shape == (12, 15)


LONG_FORMS = {
    "plain": LONG,
    "shuffled": LONG.sample(frac=1, random_state=0),
    "melted": WIDE.assign(trial=range(12)).melt(["trial", "label"]),
    "unit of any name": LONG.rename(columns={"unit": "nid"}),
    "covariates": LONG.assign(pupil=RNG.random(12)[TRIAL], area=AREAS[UNIT], width=UNIT / 3),
    "row numbers": LONG.assign(id=range(len(LONG))),
    "repeats within a class": LONG.drop(columns="trial").assign(repeat=TRIAL // 3),
    "trials within a block": LONG.assign(trial=TRIAL % 6).assign(block=TRIAL // 6)[
        ["block", *LONG]
    ],
}


@pytest.mark.parametrize("form", LONG_FORMS)
def test_long_tables_are_pivoted(read, form):
    assert_clean(read(LONG_FORMS[form]))


def test_what_else_a_long_table_describes(read):
    frame = LONG.assign(area=AREAS[UNIT], rt=TRIAL / 10)
    assert_clean(read(frame, None))
    assert_array_equal(read(frame, units="area=IT", rows="rt<0.6")[0].X, X[:6, 1::2])
    assert_array_equal(pg.io.read(frame, frame["label"])[0], X)
    with pytest.raises(ValueError, match="several arrays that could be the data"):
        read(frame.assign(rate=2 * X.ravel()))
    assert_clean(read(frame.assign(rate=2 * X.ravel()), data="count"))


def test_long_tables_over_time(read):
    items = read(pd.concat([LONG.assign(time=t, count=t * X.ravel()) for t in (30, 10, 20)]))
    assert [item.time for item in items] == [10, 20, 30]
    assert_array_equal(items[2].X, 30 * X)
    rasters = LONG.drop(columns="count").assign(**{f"t{t}": t * X.ravel() for t in range(4)})
    assert_array_equal(read(rasters, window=4)[0].X, 6 * X)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (LONG.drop(columns="trial"), "needs a column 'trial'"),
        (pd.concat([LONG, LONG[:1]]), "one row for each trial and unit"),
        (LONG[1:], "no row for that trial and unit"),
        (LONG.assign(label=Y[(TRIAL + UNIT) % 12]), "'label' differs between the units"),
        (LONG.assign(session=UNIT // 7), "recorded apart"),
    ],
)
def test_long_tables_that_cannot_be_pivoted(read, frame, message):
    with pytest.raises(ValueError, match=message):
        read(frame)


def test_a_wide_table_may_name_a_channel(read):
    assert_clean(read(WIDE.assign(channel=["a", "b"] * 6, trial=np.arange(12) // 2)))


def test_a_unit_in_each_row(read):
    described = BY_UNIT.assign(unit=range(100, 114), area=AREAS, depth=RNG.random(14), width=1.5)
    assert_clean(read(described, Y))
    assert_array_equal(read(described, Y, units="area=IT")[0].X, X[:, 1::2])
    assert_array_equal(read(described[:12], Y)[0].X, X[:, :12])
    assert_array_equal(read(described[:12], Y, transpose=True)[0].X, X[:, :12])
    with pytest.raises(ValueError, match="no labels were found"):
        read(described, None)


def test_a_unit_in_each_row_with_its_labels(read):
    assert_clean(read(WIDE.T))
    assert_clean(read(WIDE[["label", *UNITS]].T.add_prefix("trial"), None))
    for header in (Y, [f"{label}_{i // 3}" for i, label in enumerate(Y)]):
        frame = pd.DataFrame(X.T, UNITS, header).assign(depth=RNG.random(14))
        assert_clean(read(frame, None))


def test_cells_with_labels_of_their_own_are_samples(read):
    genes = pd.DataFrame(X, columns=list("abcdefghijklmn"))
    assert_clean(read(genes.assign(cell_id=range(50, 62), kind=Y), "kind"))
    genes.columns = [f"{family}{i}" for family in ("Gad", "Slc") for i in range(7)]
    assert_clean(read(genes.assign(cell_id=range(50, 62)), Y))


WRITERS = {
    "t.xlsx": lambda frame, path: frame.to_excel(path, startrow=2),
    "t.parquet": lambda frame, path: frame.to_parquet(path),
    "t.csv.gz": lambda frame, path: frame.to_csv(path, sep=";", decimal=","),
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats_of_table(tmp_path, name):
    path, write = tmp_path / name, WRITERS[name]
    values, labels = RNG.normal(size=(12, 3)).round(12), ["NA", "007", "a, b"] * 4
    write(pd.DataFrame(values, columns=UNITS[:3]).assign(label=labels), path)
    (item,), _ = pg.io.read_all(path)
    assert (item.name, item.labels.tolist()) == ("t", labels)
    assert_array_equal(item.X, values)
    write(LONG, path)
    assert_clean(pg.io.read_all(path)[0])
    write(WIDE[["label"]], path)
    assert_clean(pg.io.read_all(X, path)[0])
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ValueError, match=f"{name} cannot be read"):
        pg.io.read(X, path)


def test_sheets_and_columns_of_vectors(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"about": ["monkey B"]}).to_excel(book, sheet_name="notes")
        WIDE.to_excel(book, sheet_name="rates")
    with pytest.raises(
        ValueError, match=r"sheets notes, rates\. Name one with sheet= \(or --sheet"
    ):
        pg.io.read(tmp_path / "t.xlsx")
    assert_clean(pg.io.read_all(tmp_path / "t.xlsx", sheet="rates")[0])
    pd.DataFrame({"embedding": list(X), "label": Y}).to_parquet(tmp_path / "t.parquet")
    assert_clean(pg.io.read_all(tmp_path / "t.parquet")[0])


@pytest.mark.parametrize(("name", "library"), [("t.xlsx", "openpyxl"), ("t.parquet", "pyarrow")])
def test_a_missing_library_is_named(tmp_path, monkeypatch, name, library):
    (tmp_path / name).write_bytes(b"any")
    monkeypatch.setattr("popgeom._base.extras.find_spec", lambda module: None)
    with pytest.raises(ImportError, match=rf"needs {library}.*popgeom\[tables\]"):
        pg.io.read(tmp_path / name)


def test_a_table_beside_a_folders_arrays_is_no_class(tmp_path):
    for label in set(Y):
        np.save(tmp_path / f"{label}.npy", X[label == Y])
    (tmp_path / "about.csv.gz").write_bytes(gzip.compress(b"a,b\n1,2\n"))
    with pytest.warns(UserWarning, match="passed over.*about"):
        assert set(pg.io.read(tmp_path)[1]) == set(Y)


def test_conditions(read):
    a, b = np.arange(12.0), np.full(12, 5.5)
    frame = WIDE.assign(a=a, b=b, side=["left", "right"] * 6, goal=["left"] * 12)
    assert_array_equal(read(frame, rows="a>b")[0].X, X[6:])
    assert_array_equal(read(frame, rows="side!=goal")[0].X, X[1::2])
    assert_array_equal(read(frame, rows="side!=up")[0].X, X)
    with pytest.raises(ValueError, match="side is never Left"):
        read(frame, rows="side!=Left")
    with pytest.raises(ValueError, match="compares numbers with text"):
        read(frame, rows="a>side")


def test_a_value_that_never_occurs_is_refused_with_the_name_of_its_file(tmp_path):
    files = [tmp_path / "monday.npz", tmp_path / "tuesday.npz"]
    for file, area in zip(files, ["V4", "IT"], strict=True):
        np.savez(file, rates=X, labels=Y, area=[area] * X.shape[1])
    with pytest.raises(ValueError, match=r"tuesday\.npz: area is never V4: its values include IT"):
        pg.io.read_all(files, units="area=V4")


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (LONG.assign(area=AREAS[UNIT]), "--data count --labels label"),
        (BY_UNIT.assign(unit=UNITS, area=AREAS), "--labels LABELS_FILE"),
        (WIDE.assign(label=range(12)), "--labels LABELS_FILE"),
        (WIDE.drop(columns="label").assign(direction=[0, 90] * 6), "--labels direction"),
        ({"X": X, "area": AREAS, "session": [1, 2] * 6}, "--data X --labels LABELS_FILE"),
        ({"X": np.ones((12, 5, 3))}, "--data X --labels LABELS_FILE"),
        (
            {"X": np.ones((12, 3, 5)), "y": Y, "time": [1, 2, 3]},
            "--data X --labels y --time-axis 1",
        ),
    ],
)
def test_what_inspect_suggests(tmp_path, content, flags):
    if isinstance(content, dict):
        np.savez(path := tmp_path / "t.npz", **content)
    else:
        content.to_csv(path := tmp_path / "t.csv", index=False)
    assert survey(pg.io.open(path)).commands == [f"popgeom analyze {path} {flags}"]


def test_slips_in_a_long_table(read):
    frame = LONG.assign(label=["Car", *LONG["label"][1:]])
    with pytest.raises(ValueError, match="'car' and 'Car' differ only"):
        read(frame)
    assert_clean(read(frame, similar_labels="merge"))
    with pytest.raises(ValueError, match="column 'count' has 'lost' in row 0"):
        read(LONG.assign(count=["lost", *LONG["count"][1:]]))
    with pytest.raises(ValueError, match="14 values for the 12 rows"):
        read(LONG, rows="unit<5")


def test_a_square_table_whose_columns_are_trials(read):
    assert_array_equal(read(BY_UNIT[:12], Y)[0].X, X[:, :12])

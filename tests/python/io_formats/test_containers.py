"""The same numbers come out of every container, written by the library that labs use."""

import json
import zipfile
from weakref import WeakValueDictionary

import h5py
import hdf5storage
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
import torch
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.torch import save_file

import popgeom as pg
from planted import clouds
from popgeom._base import arrays as _arrays
from popgeom._base.arrays import as_array

X, CODES = clouds(3, 4, 5)
NAMES = np.array(["kiwi", "NA", "écureuil"])[CODES]
CELL = NAMES.astype(object)[:, None]
# netCDF4's wheel was built against another NumPy, and says so when it is imported.
pytestmark = pytest.mark.filterwarnings("ignore:numpy.ndarray size changed")


def savemat(path, variables, version):
    if version == "7.3":
        hdf5storage.savemat(str(path), variables, format="7.3", store_python_metadata=False)
    else:
        scipy.io.savemat(path, variables, do_compression=True)


def write_hdf5(path, **options):
    with h5py.File(path, "w") as file:
        file.create_dataset("layers/fc", data=X, **options)
        file["meta/labels"] = NAMES.astype(object)


def write_netcdf(path, engine):
    coordinates = {"object": ("presentation", NAMES), "id": ("neuroid", list("abcde"))}
    xr.DataArray(X.T, coordinates, ("neuroid", "presentation")).to_netcdf(path, engine=engine)


def write_folder(path):
    path.mkdir()
    np.save(path / "fc.npy", X)
    (path / "labels.json").write_text(json.dumps(NAMES.tolist()))


WRITERS = {
    "plain.npz": lambda path: np.savez(path, X=X, labels=NAMES),
    "packed.npz": lambda path: np.savez_compressed(path, X=np.asfortranarray(X), y=NAMES),
    "big_endian.npz": lambda path: np.savez(path, X=X.astype(">f8"), y=np.char.encode(NAMES)),
    "cell.mat": lambda path: savemat(path, {"resp": X, "stim": CELL}, "5"),
    "char.mat": lambda path: savemat(path, {"resp": X, "stim": NAMES}, "5"),
    "sparse.mat": lambda path: savemat(path, {"r": scipy.sparse.csc_array(X), "y": CELL}, "5"),
    "struct.mat": lambda path: savemat(path, {"S": {"resp": X, "stim": CELL, "rate": 30}}, "5"),
    "cell73.mat": lambda path: savemat(path, {"resp": X, "stim": CELL}, "7.3"),
    "struct73.mat": lambda path: savemat(path, {"S": {"resp": X, "stim": CELL.T}}, "7.3"),
    "plain.h5": write_hdf5,
    "chunked.HDF5": lambda path: write_hdf5(path, chunks=(5, 2), compression="gzip"),
    "netcdf4.nc": lambda path: write_netcdf(path, "netcdf4"),
    "h5netcdf.nc": lambda path: write_netcdf(path, "h5netcdf"),
    "dict.pt": lambda path: torch.save({"x": torch.tensor(X), "labels": NAMES.tolist()}, path),
    "pandas.csv": lambda path: pd.DataFrame(X).assign(label=NAMES).to_csv(path),
    "folder": write_folder,
}


@pytest.mark.parametrize("large", [False, True], ids=["small", "large"])
@pytest.mark.parametrize("name", WRITERS)
def test_same_numbers_from_every_container(tmp_path, monkeypatch, name, large):
    WRITERS[name](tmp_path / name)
    if large:
        monkeypatch.setattr(_arrays, "LARGE_BYTES", 100)
        monkeypatch.setattr("popgeom.io.formats.hdf5._SLAB_BYTES", 200)
        monkeypatch.setattr(_arrays, "SMALL_BYTES", 100)
    values, labels = pg.io.read(tmp_path / name)
    assert_array_equal(values, X)
    assert_array_equal(labels, NAMES)


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in ("folder", "pandas.csv")])
@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_truncated_file_is_named(tmp_path, name, share):
    path = tmp_path / name
    WRITERS[name](path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=name):
        pg.io.read(path)


def test_many_layers_share_one_allowance_of_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(_arrays, "SMALL_BYTES", 100)
    monkeypatch.setattr(_arrays, "LARGE_BYTES", 2 * X.nbytes)
    monkeypatch.setattr(_arrays, "_copies_in_memory", WeakValueDictionary())
    np.savez(tmp_path / "layers.npz", X, 2 * X, 3 * X)
    for _ in range(2):
        mapped = [isinstance(x, np.memmap) for x in pg.io.open(tmp_path / "layers.npz").values()]
        assert mapped == [False, False, True]


def test_an_unaligned_array_is_mapped_and_read_where_it_lies(tmp_path, monkeypatch):
    monkeypatch.setattr(_arrays, "SMALL_BYTES", 100)
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["odd"] = np.zeros(3, np.uint8)
        file["X"] = X
    values, _ = pg.io.read(tmp_path / "x.h5", CODES)
    assert not values.flags.aligned
    assert pg.mean_field(values, CODES).radius == pg.mean_field(X, CODES).radius


def test_npy_is_mapped_and_checked(tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, X)
    assert isinstance(pg.io.open(path)["x"], np.memmap)
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(ValueError, match=r"x.npy .* truncated .* promises 480 bytes, and 472"):
        pg.io.read(path, CODES)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.int16])
@pytest.mark.parametrize("name", ["x.safetensors", "x.pt"])
def test_tensor_types(tmp_path, name, dtype):
    tensors = {"features": torch.tensor(10 * X).to(dtype), "labels": torch.tensor(CODES)}
    (torch.save if name == "x.pt" else save_file)(tensors, tmp_path / name)
    values, labels = pg.io.read(tmp_path / name)
    assert_array_equal(values, as_array(tensors["features"]), strict=True)
    assert_array_equal(labels, CODES)


def test_nothing_is_unpickled(tmp_path):
    marker = tmp_path / "ran"

    class Trap:
        def __reduce__(self):
            return marker.touch, ()

    np.save(tmp_path / "a.npy", np.array([Trap()], dtype=object))
    np.savez(tmp_path / "b.npz", X=X, labels=np.array([Trap()] * len(X), dtype=object))
    np.savez(tmp_path / "c.npz", X=np.array([Trap(), Trap()], dtype=object), labels=CODES)
    torch.save({"X": torch.tensor(X), "labels": Trap()}, tmp_path / "d.pt")
    for name in ["a.npy", "b.npz", "c.npz", "d.pt"]:
        with pytest.raises(ValueError, match=r"could run code\. Save"):
            pg.io.read(tmp_path / name, CODES if name == "a.npy" else None)
    assert not marker.exists()
    assert_array_equal(pg.io.read(tmp_path / "b.npz", CODES)[0], X)


def test_a_pytorch_whose_loader_is_unsafe_opens_no_file(tmp_path, monkeypatch):
    torch.save({"X": torch.tensor(X)}, tmp_path / "a.pt")
    monkeypatch.setattr(torch, "__version__", torch.torch_version.TorchVersion("2.9.1+cpu"))
    for load in pg.io.open, pg.nets.load_network:
        with pytest.raises(ImportError, match=r"PyTorch 2\.9\.1.*torch>=2\.10"):
            load(tmp_path / "a.pt")


def test_claimed_sizes_are_refused_before_allocation(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("X.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (12, 10**11)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(ValueError, match="header promises 9600000000000 bytes"):
        pg.io.read(tmp_path / "a.npz", CODES)
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file.create_dataset("blank", (12, 5), "f4")
        file.create_dataset("vast", (12, 10**9), "f4", chunks=(1, 100))[0, 0] = 1
    with pytest.raises(ValueError, match="nothing was written"):
        pg.io.read(f"{tmp_path}/b.h5:blank", CODES)
    with pytest.raises(ValueError, match=r"claims 48 GB in 400 bytes"):
        pg.io.read(f"{tmp_path}/b.h5:vast", CODES)


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_struct_array_of_trials_of_unequal_length(tmp_path, version):
    rng = np.random.default_rng(0)
    spikes = [rng.poisson(1, (5, 8 + i % 3)).astype(np.uint8) for i in range(12)]
    trials = np.zeros((1, 12), [("data", object), ("condition", object)])
    for i, trial in enumerate(trials[0]):
        trial["data"], trial["condition"] = spikes[i], str(NAMES[i])
    savemat(tmp_path / "d.mat", {"D": trials}, version)
    values, labels = pg.io.read(tmp_path / "d.mat", time_axis=2, window=8, time_range=(0, 8))
    assert_array_equal(values, [trial[:, :8].sum(axis=1) for trial in spikes])
    assert_array_equal(labels, NAMES)
    with pytest.raises(ValueError, match="trials differ in length"):
        pg.io.read(tmp_path / "d.mat", "condition", time_axis=2, window=10)


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_matlab_manifolds(tmp_path, version):
    kept = np.arange(12) != 5
    padded = np.where(kept[:, None], X, np.nan).reshape(3, 4, 5).T
    cell = np.empty((1, 3), object)
    for code in range(3):
        cell[0, code] = X[kept & (code == CODES)].T
    savemat(tmp_path / "m.mat", {"padded": padded, "cell": cell, "names": CELL[::4]}, version)
    for key, axis in [("padded", 2), ("cell", 0)]:
        values, labels = pg.io.read(f"{tmp_path}/m.mat:{key}", "names", class_axis=axis)
        assert_array_equal(values, X[kept])
        assert_array_equal(labels, NAMES[kept])


def test_netcdf_axes_and_packing_agree_with_xarray(tmp_path):
    values = np.random.default_rng(0).uniform(0, 50, (12, 12, 2))
    values[3, 7, 1] = np.nan
    coordinates = {
        "object": ("presentation", NAMES),
        "region": ("neuroid", ["V4", "IT"] * 6),
        "time_bin_start": ("time_bin", [70, 170]),
        "time_bin_end": ("time_bin", [170, 270]),
    }
    assembly = xr.DataArray(values, coordinates, ("neuroid", "presentation", "time_bin"), "data")
    packing = {"dtype": "int16", "scale_factor": 0.01, "add_offset": 25, "_FillValue": -9999}
    encoding = {"data": packing, "object": {"dtype": "S1"}}
    assembly.to_netcdf(tmp_path / "a.nc", engine="netcdf4", encoding=encoding)
    expected = xr.load_dataarray(tmp_path / "a.nc").values
    items, _ = pg.io.read_all(tmp_path / "a.nc", "object", units="region=IT", drop_nan="rows")
    assert [item.time for item in items] == [70, 170]
    assert_allclose(items[1].X, np.delete(expected[1::2, :, 1].T, 7, axis=0), rtol=1e-12)
    assert_array_equal(items[1].labels, np.delete(NAMES, 7))


def test_what_a_library_loaded_is_read_as_its_file_is(tmp_path):
    WRITERS["plain.npz"](tmp_path / "a.npz")
    WRITERS["cell.mat"](tmp_path / "a.mat")
    with np.load(tmp_path / "a.npz") as archive:
        found = [pg.io.read(archive)]
    found.append(pg.io.read(scipy.io.loadmat(tmp_path / "a.mat"), "stim"))
    found.append(pg.io.read({"X": torch.tensor(X), "labels": pd.Series(NAMES)}))
    for values, labels in found:
        assert_array_equal(values, X)
        assert_array_equal(labels, NAMES)


def test_hdf5_compound_labels(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["rates"] = X
        file["trials"] = np.rec.fromarrays([np.arange(12.0), np.char.encode(NAMES)], names="t,stim")
    assert_array_equal(pg.io.read(tmp_path / "a.h5", "stim")[1], NAMES)


def test_folder_with_one_file_for_each_class(tmp_path):
    np.save(tmp_path / "NA.npy", X[4:8])
    np.savetxt(tmp_path / "kiwi.csv", X[:4], delimiter=",")
    scipy.io.savemat(tmp_path / "écureuil.mat", {"r": X[8:11]})
    (tmp_path / "README.txt").write_text("Three classes.")
    (item,), notes = pg.io.read_all(tmp_path)
    order = [4, 5, 6, 7, 0, 1, 2, 3, 8, 9, 10]
    assert_array_equal(item.X, X[order])
    assert_array_equal(item.labels, NAMES[order])
    assert "README.txt" in notes[-1]


@pytest.mark.parametrize("features", [5, 40])
def test_saved_population(tmp_path, features):
    wide, _ = clouds(3, 4, features)
    pg.Population(wide).save(tmp_path / "layer.npz")
    values, labels = pg.io.read(tmp_path / "layer.npz", NAMES, rows=slice(2, None))
    assert values.shape == (10, features)
    assert isinstance(values, pg.Population) == (features > 12)
    assert_array_equal(labels, NAMES[2:])


def test_real_files(shared):
    data = shared / "data"
    path = data / "yu_reaching/original/ex1_spikecounts.mat"
    values, labels = pg.io.read(path, "condition", time_axis=2, window=400)
    with np.load(data / "yu_reaching/counts.npz") as counts:
        assert_array_equal(values, counts["X"])
        assert_array_equal(labels, counts["target"])
    with pytest.raises(ValueError, match="spike times of 3 units, but no table 'trials'"):
        pg.io.read(data / "format_samples/pynapple_A8604-211122.nwb")
    with pytest.raises(ValueError, match="single events, with no trials and no labels"):
        pg.io.read(data / "format_samples/brainio_assy_test_package_assembly_extras.nc")

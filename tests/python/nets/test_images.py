"""Listing and decoding image folders."""

import struct
import zlib

import numpy as np
import pytest
import torch
from PIL import Image

from popgeom import nets
from popgeom.nets.decoding import ImageReader
from popgeom.nets.feedback.preprocessing import Preprocessing
from popgeom.nets.images import split_folders
from popgeom.nets.stimuli.images import ImageClasses


def read_image(path):
    return ImageReader(lambda: [path])(path)


def put(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (4, 4)).save(root / name, "PNG")


def test_classes_are_the_top_folders_and_clutter_is_left_out(tmp_path):
    put(tmp_path, "dog/b.PNG", "dog/deep/a.JPEG", "cat/1.png", "cat/._1.png", "cat/notes.txt")
    put(tmp_path, ".ipynb_checkpoints/1.png", "__MACOSX/cat/1.png")
    folder = ImageClasses.under(tmp_path)
    assert [path.name for path in folder.paths] == ["1.png", "b.PNG", "a.JPEG"]
    assert folder.classes == ["cat", "dog"]
    assert folder.labels.tolist() == [0, 1, 1]
    assert ImageClasses.under(tmp_path, ["dog", "eel", "cat"]).labels.tolist() == [2, 0, 0]


def test_a_linked_class_counts_and_a_link_back_up_does_not(tmp_path):
    put(tmp_path, "all/cat/1.png", "some/dog/1.png")
    (tmp_path / "some/cat").symlink_to(tmp_path / "all/cat")
    (tmp_path / "some/dog/up").symlink_to(tmp_path / "some")
    assert ImageClasses.under(tmp_path / "some").labels.tolist() == [0, 1]


def test_bad_folders_are_named(tmp_path):
    with pytest.raises(ValueError, match="holds no images"):
        ImageClasses.under(tmp_path)
    with pytest.raises(ValueError, match="absent is not a folder"):
        ImageClasses.under(tmp_path / "absent")
    put(tmp_path, "cat/1.png")
    with pytest.raises(ValueError, match="class 'cat'"):
        ImageClasses.under(tmp_path, ["dog"])
    put(tmp_path, "loose.png")
    with pytest.raises(ValueError, match=r"loose\.png is in no class"):
        ImageClasses.under(tmp_path)


def test_a_class_called_train_is_not_a_split(tmp_path):
    put(tmp_path, "Train/train/1.png", "Train/test/1.png", "val/train/1.png", "test/1.png")
    assert split_folders(tmp_path) == (tmp_path / "Train", tmp_path / "val")
    assert split_folders(tmp_path / "Train") == (tmp_path / "Train", None)


@pytest.mark.parametrize("keep", [0, 20, 200])
def test_an_unreadable_image_is_named(tmp_path, keep):
    path = tmp_path / "broken.png"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(32, 32), dtype="u1")).save(path)
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(ValueError, match=r"broken\.png"):
        Preprocessing(8, 8).read([path])


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
def test_sixteen_bit_grey_is_rescaled(tmp_path, suffix):
    Image.fromarray(np.array([[0, 128 * 257, 65535]], np.uint16)).save(tmp_path / f"a{suffix}")
    assert np.asarray(read_image(tmp_path / f"a{suffix}"))[0, :, 1].tolist() == [0, 128, 255]


def save_16_bits(path, values):
    """Pillow writes 16 bits only in grey."""
    height, width = values.shape[:2]
    rows = values.astype(">u2")
    if values.ndim == 2:
        Image.fromarray(values.astype(np.uint16)).save(path)
    elif path.suffix == ".ppm":
        path.write_bytes(f"P6 {width} {height} 65535\n".encode() + rows.tobytes())
    else:
        header = struct.pack(">2I5B", width, height, 16, 2, 0, 0, 0)
        data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
        chunks = (
            struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
            for chunk in (b"IHDR" + header, b"IDAT" + data, b"IEND")
        )
        path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize(
    ("suffix", "colours"), [("tif", ()), ("png", ()), ("pgm", ()), ("png", (3,)), ("ppm", (3,))]
)
def test_16_bit_images_share_the_scale_of_their_whole_set(tmp_path, bits, suffix, colours):
    values = np.random.default_rng(0).integers(2**bits, size=(2, 4, 5, *colours))
    values[0] //= 20
    for name, image in zip(("dark", "light"), values, strict=True):
        save_16_bits(tmp_path / f"{name}.{suffix}", image)
    expected = np.broadcast_to((values >> (bits - 8)).reshape(2, 20, -1), (2, 20, 3))
    images = nets.Images.open(tmp_path)
    for rows in ([0, 1], [0]):
        got = nets.extract(torch.nn.Flatten(), images.subset(rows), "output", transform=as_floats)
        np.testing.assert_array_equal(got.features("output"), expected[rows].reshape(-1, 60))


def as_floats(image):
    return np.asarray(image, np.float32)


def test_training_and_held_out_images_share_a_scale(tmp_path):
    for split, value in [("train", 4095), ("val", 160)]:
        (tmp_path / split / "a").mkdir(parents=True)
        save_16_bits(tmp_path / split / "a/1.tif", np.full((4, 4), value))
    held_out = ImageClasses.under(tmp_path / "val").of_classes(["a"])
    assert Preprocessing(4, 4).read(held_out.paths, held_out.reader).unique().tolist() == [10]


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA", "CMYK"])
def test_every_mode_becomes_rgb(tmp_path, mode):
    Image.new("RGB", (2, 2), (102, 102, 102)).convert(mode).save(tmp_path / "a.tif")
    assert np.asarray(read_image(tmp_path / "a.tif"))[0, 0].tolist() == [102] * 3


def test_a_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (8, 4)).save(tmp_path / "a.jpg", exif=exif)
    assert read_image(tmp_path / "a.jpg").size == (4, 8)


def test_preprocessing_takes_the_centre_and_standardises(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(6, 10, 3), dtype="u1")
    Image.fromarray(pixels).save(tmp_path / "a.png")
    steps = Preprocessing(4, 6)
    expected = torch.tensor((pixels[1:5, 3:7] / 255 - steps.mean) / steps.std).permute(2, 0, 1)
    torch.testing.assert_close(steps(Image.fromarray(pixels)), expected.float())
    batch = steps.standardize(steps.read([tmp_path / "a.png"] * 3))
    torch.testing.assert_close(batch, expected.float().expand(3, -1, -1, -1))

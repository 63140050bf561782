"""Labels, samples, alignments and token columns."""

import lzma
import tarfile

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_networks import assert_rows
from torch import nn

from popgeom import nets


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def sets_of(stimuli):
    return {name: values.tolist() for name, values in stimuli.label_sets.items()}


@pytest.mark.parametrize("pattern", ["{object}-{view}", r"(?P<object>\w+)-(?P<view>[\d.]+)\."])
def test_labels_come_from_folders_and_names(tmp_path, pattern):
    touch(tmp_path, "all/cup/cup1-0.5.jpg", "all/cow/cow2-90.JPG", "all/cow/.cow2-90.JPG")
    assert sets_of(nets.open_stimuli(tmp_path, pattern=pattern)) == {
        "folder": ["cow", "cup"],
        "object": ["cow2", "cup1"],
        "view": ["90", "0.5"],
    }
    with pytest.raises(ValueError, match=r"cow2-90\.JPG does not match"):
        nets.open_stimuli(tmp_path, pattern="{a}_{b}")
    with pytest.raises(ValueError, match="segments is no option for images"):
        nets.open_stimuli(tmp_path, segments="word")


@pytest.mark.parametrize(
    "text",
    [
        "file,kind,side\nx/b.png,NA,\na.png,01,left\n",
        "\ufeffMy stimuli;;\r\n\r\nPath;kind;side\r\nx\\b.png; NA ;\r\n;;\r\na.png;01;left\r\n",
        'kind\tFile name\tside\t\nNA\tx/b.png\n"01"\ta.png\tleft\t',
    ],
)
def test_a_manifest_as_people_save_it(tmp_path, text):
    touch(tmp_path, "a.png", "x/b.png", "unlisted.png")
    (tmp_path / "list.csv").write_text(text, newline="")
    stimuli = nets.open_stimuli(tmp_path / "list.csv")
    assert stimuli.origin["file"].tolist() == ["x/b.png", "a.png"]
    assert sets_of(stimuli) == {"kind": ["NA", "01"], "side": [None, "left"]}
    (tmp_path / "a.png").unlink()
    with pytest.raises(ValueError, match=r"lists a\.png"):
        nets.open_stimuli(tmp_path, manifest=tmp_path / "list.csv")


SIZES = {"a": 9, "b": 2, "c": 7, "d": 5, "e": 6}
ITEMS = nets.Items.of(np.zeros(29), kind=np.repeat(list(SIZES), list(SIZES.values())))


@given(st.integers(2, 4), st.integers(3, 5), st.integers(0, 2**32))
def test_a_sample_has_p_classes_of_m(classes, per_class, seed):
    sample, again = (ITEMS.sample("kind", classes, per_class, seed=seed) for _ in range(2))
    assert list(sample.counts().values()) == [per_class] * classes
    assert sample.origin["index"].tolist() == sorted(set(again.origin["index"]))
    assert sets_of(sample) == sets_of(ITEMS.subset(sample.origin["index"]))


def test_choosing_classes():
    assert len({tuple(ITEMS.sample("kind", 2, 3, seed=s).counts()) for s in range(60)}) == 6
    assert ITEMS.sample("kind", 2, 3, commonest=True).counts() == {"a": 3, "c": 3}
    assert ITEMS.sample("kind", ["b", "d"], 4, at_least=1).counts() == {"d": 4, "b": 2}
    assert "1 of the 5 classes" in ITEMS.sample(per_class=3).notes[0]
    with pytest.raises(ValueError, match="2 classes with 7 examples or more, and 3 are needed"):
        ITEMS.sample("kind", 3, 7)


def test_several_label_sets_share_one_run():
    items = nets.Items.of(torch.arange(29.0)[:, None], odd=np.arange(29) % 2, **sets_of(ITEMS))
    got = nets.extract(nn.Identity(), items.sample(["kind", "odd"], 2, 4), "input")
    for name in ("kind", "odd"):
        alone = items.sample(name, 2, 4)
        assert got.by(name)["input"].features.ravel().tolist() == alone.origin["index"].tolist()
        assert got.by(name).labels.tolist() == sets_of(alone)[name]


CONLLU = """# text = Don't # go
1-2 Don't _ _ _ _ _ _ _ _
1 Do do AUX VB _ 4 aux _ _
2 n't not PART RB _ 1 advmod _ _
3 # # SYM _ _ 4 dep _ _
3.1 gone go VERB VB _ _ _ _ _
4 go go VERB VB _ 0 root _ _
""".replace(" ", "\t").replace("#\ttext", "# text")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_conllu_columns_and_depth(tmp_path, newline):
    path = tmp_path / "text.conllu"
    path.write_text(CONLLU, newline=newline)
    sets = sets_of(nets.open_stimuli(path))
    assert sets["word"] == ["Do", "n't", "#", "go"]
    assert sets["xpos"] == ["VB", "RB", None, "VB"]
    assert sets["depth"] == [1, 2, 1, 0]
    path.write_text(CONLLU.replace("0\troot", "2\troot"))
    with pytest.raises(ValueError, match="line 3: the heads do not lead to a root"):
        nets.open_stimuli(path)


def test_words_go_to_a_model_of_ones_own(tmp_path):
    (tmp_path / "t.txt").write_text("-DOCSTART- O\n\nNew B-LOC\nYork I-LOC\nis O\n\n\nAl B-PER")
    words = nets.open_stimuli(tmp_path / "t.txt")
    assert sets_of(words)["entity"] == ["LOC", "LOC", None, "PER"]
    model = nn.Sequential(nn.Embedding(5, 3), nn.GRU(3, 4, batch_first=True))
    got = nets.extract(model, words, transform=lambda sentence: list(map(len, sentence)))
    expected = [model(torch.tensor(tokens))[0] for tokens in ([3, 4, 2], [2])]
    assert_rows(got["1"], torch.cat(expected))
    with pytest.raises(ValueError, match="no mask token"):
        nets.extract(model, words.masked(), transform=len)


def test_the_public_corpora(shared, tmp_path):
    def opened(name, **options):
        path = tmp_path / name.split("/")[1]
        path.write_bytes(lzma.decompress((shared / "data" / f"{name}.xz").read_bytes()))
        return nets.Words.open(path, **options)

    trees = opened("ud_english_ewt/en_ewt-ud-dev.conllu")
    assert trees.counts("depth")[0] == trees.counts("deprel")["root"] == len(trees.sentences)
    assert len(trees.counts("upos")) == 17
    assert set(opened("uner_english_ewt/en_ewt-ud-dev.iob2").counts("entity")) == {
        "LOC",
        "ORG",
        "PER",
    }
    meanings = opened("pmb_semtags/train.conll", columns={"semtag": 4}, joiner="~")
    assert sets_of(meanings)["semtag"][:3] == ["DIS", "CON", "NOW"]
    assert any("Charles de Gaulle" in sentence for sentence in meanings.sentences)
    with tarfile.open(shared / "data/timit_sample/timit_sample.tar.xz") as archive:
        archive.extractall(tmp_path / "timit", filter="data")
    speech = nets.Sounds.open(tmp_path / "timit", segments=["word", "phone"])
    assert len(speech.counts("folder")) == 16
    assert sum(count >= 16 for count in speech.counts("word").values()) == 24


@pytest.fixture
def recordings(tmp_path):
    """Each sample's value is its own time in seconds."""
    for speaker, samples in [("ann", 800), ("bob", 400)]:
        (tmp_path / speaker).mkdir()
        soundfile.write(tmp_path / speaker / "s.wav", np.arange(samples) / 1000, 1000, "FLOAT")
        (tmp_path / speaker / "s.WRD").write_text(f"0 100 she\n\n100 {samples} had\n")
        (tmp_path / speaker / "s.phn").write_text("121 123 t\n200 230 iy\n")
    return tmp_path


def listener():
    """Frames of 10 samples, each with their mean; then the same with time before channels."""
    return nn.Sequential(
        nn.Unflatten(1, (1, -1)), nn.AvgPool1d(10), nn.Flatten(), nn.Unflatten(1, (-1, 1))
    )


@pytest.mark.parametrize(
    ("pool", "words", "phones"),
    [
        (None, [49.5, 449.5, 49.5, 249.5], [124.5, 214.5] * 2),
        ("middle", [54.5, 454.5, 54.5, 254.5], [124.5, 214.5] * 2),
        ("last", [94.5, 794.5, 94.5, 394.5], [124.5, 224.5] * 2),
    ],
)
def test_a_segment_has_its_own_frames(recordings, pool, words, phones):
    sounds = nets.Sounds.open(recordings, segments=["word", "phone"])
    got = nets.extract(listener(), sounds, ["1", "3"], pool=pool)
    assert got.by("word").labels.tolist() == ["she", "had"] * 2
    assert got.by("phone").label_sets["folder"].tolist() == ["ann", "ann", "bob", "bob"]
    for layer in got:
        assert_rows(got.by("word")[layer], np.array(words)[:, None] / 1000)
        assert_rows(got.by("phone")[layer], np.array(phones)[:, None] / 1000)


def test_resampling_keeps_segments_in_place(recordings):
    sounds = nets.Sounds.open(recordings, segments="word", rate=2000)
    got = nets.extract(listener(), sounds, "1", pool="middle")
    assert_rows(got["1"], np.array([[52.25], [452.25], [52.25], [252.25]]) / 1000, 5e-4)


def test_recordings_of_unequal_length_have_evenly_spaced_steps(recordings):
    got = nets.extract(listener(), recordings, "1", steps=2)
    assert_rows(got["1@1"], [[0.0045], [0.0045]])
    assert_rows(got["1@2"], [[0.7945], [0.3945]])


def test_what_is_wrong_with_sounds_is_named(recordings):
    words = nets.Sounds.open(recordings, segments="word")
    with pytest.raises(ValueError, match="pads or cuts recordings"):
        nets.extract(listener(), words, transform=lambda wave: wave[:200])
    (recordings / "bob/s.phn").write_text("500 600 t")
    with pytest.raises(ValueError, match=r"s\.phn, line 1: 500 to 600"):
        nets.Sounds.open(recordings, segments="phone")
    (recordings / "bob/s.wav").write_text("not a sound")
    with pytest.raises(ValueError, match=r"cannot read the sound .*bob/s\.wav"):
        nets.extract(listener(), recordings)
